"""Cameras for the generated scene."""

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from ..shot.cameras import Cameras

EYE = (0.0, -5.0, 1.55)  # a good place to stand
TARGET = (0.0, 1.0, 1.05)  # and to look


def look_at(eye: ArrayLike = EYE, target: ArrayLike = TARGET, roll: float = 0.0) -> Float[np.ndarray, "4 4"]:
    """The `world_from_camera` of an upright camera, turned by `roll` radians about its view."""
    forward = np.subtract(target, eye, dtype=np.float64)
    right = np.cross(forward, [0, 0, 1])
    axes = np.stack([right, np.cross(forward, right), forward], 1)
    cosine, sine = np.cos(roll), np.sin(roll)
    world_from_camera = np.eye(4)
    world_from_camera[:3, :3] = axes / np.linalg.norm(axes, axis=0) @ [[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]]
    world_from_camera[:3, 3] = eye
    return world_from_camera


def cameras_at(world_from_camera: ArrayLike, width: int, height: int, focal: ArrayLike = 0.85) -> Cameras:
    """Centred cameras, numbered from 0. `focal` is in lengths of the longer side: one value, or one for each frame."""
    poses = np.array(world_from_camera, np.float64).reshape(-1, 4, 4)
    intrinsics = np.tile([0, 0, (width - 1) / 2, (height - 1) / 2], (len(poses), 1))
    intrinsics[:, :2] = np.reshape(focal, (-1, 1)) * max(width, height)
    return Cameras(np.arange(len(poses)), poses, intrinsics, width, height)


def handheld_path(
    count: int, width: int, height: int, travel: float = 1.6, focal: ArrayLike = 0.85, seed: int = 0
) -> Cameras:
    """A walk of `travel` metres to the right and a little forward, with the sway of a hand, facing the yard."""
    random = np.random.default_rng(seed)
    along = np.linspace(-0.5, 0.5, count)[:, None]
    speeds, phases = random.uniform(0.1, 0.45, (3, 7)), random.uniform(0, 2 * np.pi, (3, 7))
    sway = np.sin(np.arange(count)[:, None, None] * speeds + phases).mean(1)
    eyes = EYE + travel * (along * [0.94, 0.33, 0.0] + along**2 * [0.0, 0.2, -0.15] + 0.01 * sway[:, :3])
    targets = TARGET + 0.05 * sway[:, 3:6]
    poses = [look_at(eye, target, roll) for eye, target, roll in zip(eyes, targets, 0.01 * sway[:, 6], strict=True)]
    return cameras_at(poses, width, height, focal)
