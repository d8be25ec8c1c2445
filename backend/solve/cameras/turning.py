"""Reconstruction for a camera that stays in one place: a tripod, a pan or a zoom."""

import cv2
import numpy as np
from jaxtyping import Float

from .scene import Scene, Vectors, empty_scene, place, rays, unit
from .tracks import Sightings


def best_turn(a: Vectors, b: Vectors) -> Float[np.ndarray, "3 3"]:
    """The rotation b_from_a that most rays agree on."""
    a, b, weight, turn = unit(a), unit(b), np.ones(len(a)), np.eye(3)
    for _ in range(6):
        u, _, vt = np.linalg.svd((b * weight[:, None]).T @ a)
        turn = u * [1, 1, np.linalg.det(u @ vt)] @ vt
        miss = np.linalg.norm(a @ turn.T - b, axis=1)
        weight = 1 / (1 + (miss / (np.percentile(miss, 35) + 1e-6)) ** 2) ** 2
    return turn


def chained(seen: Sightings, views: int, focal: float, zooms: bool) -> Scene:
    """Each keyframe from the one before, with every point at infinity."""
    scene = empty_scene(views, seen.track.max(initial=0) + 1, focal)
    for view in range(views):
        if view:
            a, b = seen.shared(view - 1, view)
            enough = len(a) >= 6
            scene.focal[view] = scene.focal[view - 1] * (magnification(a, b) if zooms and enough else 1)
            turn = best_turn(rays(scene, a), rays(scene, b)) if enough else np.eye(3)
            scene.camera_from_world[view] = turn @ scene.camera_from_world[view - 1]
        here = seen.of(view)
        place(scene, here[~scene.is_placed(here.track)], 0.0)
    return scene


def magnification(a: Sightings, b: Sightings) -> float:
    similarity, _ = cv2.estimateAffinePartial2D(a.pixel, b.pixel, ransacReprojThreshold=2.0)
    return 1.0 if similarity is None else float(np.clip(np.hypot(*similarity[0, :2]), 0.7, 1.4))
