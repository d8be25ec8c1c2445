"""A camera, and a frame as the point cloud that it saw."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from math import ceil, sqrt
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float, UInt8
from torch import Tensor

from ..geometry.pinhole import transform
from ..geometry.splat import Plane, grown, spread
from ..shot.cameras import Cameras
from ..shot.folder import Shot
from ..shot.images import read_colour, read_depth, read_mask
from .masks import above

Channels = UInt8[Tensor, "3 height width"]

MOVING_MARGIN = 2  # pixels: the outline of a moving thing is blurred into what is behind it
SAME_SURFACE = 1.12  # a ratio of depths: frames that are far apart agree only roughly
FRINGED = 1.15
STEP = 1.03  # a ratio of depths from one pixel to the next that is an edge, not a slope
COARSE_AREA = 160 * 120  # the points of a frame, and the cells of a view, on which frames are reconciled


@dataclass(frozen=True)
class Camera:
    intrinsics: Float[np.ndarray, "4"]
    world_from_camera: Float[np.ndarray, "4 4"]
    height: int
    width: int

    @property
    def centre(self) -> Float[np.ndarray, "3"]:
        return self.world_from_camera[:3, 3]

    @property
    def cell(self) -> int:
        """The side, in pixels, of a cell of its coarse grid."""
        return max(ceil(sqrt(self.height * self.width / COARSE_AREA)), 2)

    def lens(self, device: torch.device) -> Float[Tensor, "4"]:
        return torch.tensor(self.intrinsics, dtype=torch.float32, device=device)

    def transform_from(self, other: "Camera", device: torch.device) -> Float[Tensor, "4 4"]:
        return transform(self.world_from_camera, other.world_from_camera).to(device)

    def matches(self, other: "Camera") -> bool:
        """But for the digits that a file of poses drops."""
        same_lens = np.allclose(self.intrinsics, other.intrinsics, rtol=0, atol=1e-3)
        same_pose = np.allclose(self.world_from_camera, other.world_from_camera, rtol=0, atol=1e-6)
        return (self.height, self.width) == (other.height, other.width) and same_lens and same_pose

    def eye(self, offset: float, convergence: float) -> "Camera":
        """Moved to the right by the offset, and shifted so that things at the convergence depth stay in place."""
        pose = self.world_from_camera.copy()
        pose[:3, 3] += offset * pose[:3, 0]
        shift = np.array([0, 0, self.intrinsics[0] * offset / convergence, 0])
        return replace(self, intrinsics=self.intrinsics + shift, world_from_camera=pose)

    def strided(self, stride: int, first: float = 0) -> "Camera":
        """The camera of `image[first::stride, first::stride]`."""
        height, width = (ceil((side - first) / stride) for side in (self.height, self.width))
        return Camera((self.intrinsics - [0, 0, first, first]) / stride, self.world_from_camera, height, width)


def camera_at(cameras: Cameras, position: int) -> Camera:
    return Camera(cameras.intrinsics[position], cameras.world_from_camera[position], cameras.height, cameras.width)


@dataclass(frozen=True)
class Cloud:
    camera: Camera
    colour: Channels
    depth: Plane  # in half floats, and negative on things that move
    halvings: dict[tuple[int, int], Channels] = field(default_factory=dict)

    def halved(self, down: int, across: int) -> Channels:
        """The colour, without the detail that would alias in a view that shows it so many times half as large."""
        if not (down or across):
            return self.colour
        if (down, across) not in self.halvings:
            larger = self.halved(max(down - 1, 0), max(across - 1, 0))
            self.halvings[down, across] = as_bytes(shrunk(larger, (1 + bool(down), 1 + bool(across)), "bicubic"))
        return self.halvings[down, across]

    @cached_property
    def fringe(self) -> Plane:
        """1 on the background just beside a nearer thing, where a solved outline often leaves a trace of that thing."""
        depth = self.depth.abs().float()
        return above(depth, FRINGED * spread(depth, torch.minimum, self.camera.cell)).byte()

    @property
    def calm_depth(self) -> Plane:
        """Smoothed over a few cells, but never across an edge."""
        depth = self.depth.abs().float()
        for step, axis in product((1, self.camera.cell // 2, self.camera.cell, self.camera.cell + 1), (0, 1)):
            if (pairs := depth.shape[axis] - step) > 0:
                one, other = depth.narrow(axis, 0, pairs), depth.narrow(axis, step, pairs)
                flow = other - one
                flow *= flow.abs().lt_((SAME_SURFACE - 1) * one)
                one.add_(flow, alpha=1 / 3)
                other.sub_(flow, alpha=1 / 3)
        return depth

    @cached_property
    def thumbnail(self) -> Float[Tensor, "3 row column"]:
        return shrunk(self.colour, (self.camera.cell,) * 2, "bilinear")


def shrunk(colour: Channels, factors: tuple[int, int], mode: str) -> Float[Tensor, "3 row column"]:
    shape = [ceil(side / factor) for side, factor in zip(colour.shape[1:], factors, strict=True)]
    return torch.cat(
        [F.interpolate(plane[None, None].float(), shape, mode=mode, antialias=True)[0] for plane in colour]
    )


def as_bytes(levels: Tensor) -> Tensor:
    return levels.round_().clamp_(0, 255).byte()


def read_cloud(shot: Shot, look: str, position: int, device: torch.device) -> Cloud:
    camera = camera_at(shot.cameras, position)
    # An outline's pixels mix both sides. Growing the near side takes them along, so they leave no halo behind.
    depth = torch.from_numpy(read_depth(shot.depth_file(position))).to(device)
    nearest = spread(depth, torch.minimum)
    depth = torch.minimum(depth, nearest + (depth / nearest).lt_(STEP).mul_(depth))
    if (moving := read_mask(shot.moving_file(position))).any():
        depth *= 1 - 2 * grown(torch.from_numpy(moving).to(device), MOVING_MARGIN).float()
    return Cloud(camera, read_channels(shot.colour_file(position, look), device), depth.half())


def read_hidden_layer(shot: Shot, look: str, device: torch.device) -> Cloud | None:
    """What a photo's foreground hides, if that has been made for this look."""
    colour, depth = shot.behind_colour_file(look), shot.behind_depth_file()
    if not (colour.is_file() and depth.is_file()):
        return None
    behind = torch.from_numpy(read_depth(depth)).to(device)
    return Cloud(camera_at(shot.cameras, 0), read_channels(colour, device), behind.half())


def read_channels(path: Path, device: torch.device) -> Channels:
    return torch.from_numpy(read_colour(path)).to(device).permute(2, 0, 1).contiguous()
