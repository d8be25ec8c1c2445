"""A shot's point clouds: one for each frame, as images, and the set that is drawn for each moment."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import torch
from jaxtyping import Bool, Float, UInt8
from torch import Tensor

from ..geometry.pinhole import transform
from ..geometry.splat import Plane, grown, spread
from ..shot.cameras import Cameras
from ..shot.folder import Shot
from ..shot.images import read_colour, read_depth, read_mask

WINDOW = 16  # frames to each side
STRIDE = 4  # the same few frames fill a hole for a while, which keeps it steady
MOVING_MARGIN = 2  # pixels: the outline of a moving thing is blurred into what is behind it


@dataclass(frozen=True)
class Camera:
    intrinsics: Float[np.ndarray, "4"]
    world_from_camera: Float[np.ndarray, "4 4"]
    height: int
    width: int

    def lens(self, device: torch.device) -> Float[Tensor, "4"]:
        return torch.tensor(self.intrinsics, dtype=torch.float32, device=device)

    def transform_from(self, other: "Camera", device: torch.device) -> Float[Tensor, "4 4"]:
        return transform(self.world_from_camera, other.world_from_camera).to(device)

    def eye(self, offset: float, convergence: float) -> "Camera":
        """Moved to the right by the offset, and shifted so that things at the convergence depth stay in place."""
        pose = self.world_from_camera.copy()
        pose[:3, 3] += offset * pose[:3, 0]
        shift = np.array([0, 0, self.intrinsics[0] * offset / convergence, 0])
        return replace(self, intrinsics=self.intrinsics + shift, world_from_camera=pose)


def camera_at(cameras: Cameras, position: int) -> Camera:
    return Camera(cameras.intrinsics[position], cameras.world_from_camera[position], cameras.height, cameras.width)


@dataclass(frozen=True)
class Cloud:
    camera: Camera
    colour: UInt8[Tensor, "height width 3"]
    depth: Plane
    still: Bool[Tensor, "height width"]


class CloudSets:
    """Reads frames on demand, and keeps the few that the next moments share."""

    def __init__(self, shot: Shot, look: str, device: torch.device) -> None:
        self.shot, self.look, self.device = shot, look, device
        self.cloud = lru_cache(2 * WINDOW // STRIDE + 5)(self.read)

    def read(self, position: int) -> Cloud:
        shot = self.shot
        images = (
            read_colour(shot.colour_file(position, self.look)),
            read_depth(shot.depth_file(position)),
            read_mask(shot.moving_file(position)),
        )
        colour, depth, moving = (torch.from_numpy(image).to(self.device) for image in images)
        # An outline's pixels mix both sides. Growing the near side takes them along, so they leave no halo behind.
        depth = spread(depth, torch.minimum)
        return Cloud(camera_at(shot.cameras, position), colour, depth, ~grown(moving, MOVING_MARGIN))

    def at(self, position: int) -> list[Cloud]:
        """The frame's own cloud, then its neighbours in the take, nearest first."""
        take = self.shot.manifest.take_at(position)
        window = range(max(position - WINDOW, take.start), min(position + WINDOW + 1, take.stop))
        chosen = [other for other in window if other % STRIDE == 0 or abs(other - position) <= 1]
        return [self.cloud(other) for other in sorted(chosen, key=lambda other: abs(other - position))]
