"""Dense matches between keyframes. Each is found after warping by the depth so far, so the flow has little to do."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from jaxtyping import Float

from ...geometry.flow import Flow, consistent, optical_flow, pulled
from ...geometry.pinhole import intrinsic_matrix, pixel_grid, transform
from .keyframes import Flags, Keyframe, Plane, Planes


@dataclass(frozen=True, eq=False)
class Pair:
    """In the target's pinhole, a source pixel of some disparity lands at `infinity + disparity * epipole`."""

    source: Keyframe
    target: Keyframe
    infinity: Planes  # homogeneous
    epipole: Float[np.ndarray, " 3"]
    match: Planes  # where the flow puts it, also in the pinhole
    unbend: Planes  # from there back to the target's real pixels
    valid: Flags

    def landing(self, disparity: Plane) -> tuple[Planes, Planes]:
        """Where each pixel lands, and how that changes with the disparity."""
        landed = self.infinity + self.epipole[:, None, None] * disparity
        shrink = 1 / np.maximum(landed[2], 1e-3)
        pixel = landed[:2] * shrink
        return pixel, (self.epipole[:2, None, None] - pixel * self.epipole[2]) * shrink


def planes(flow: Flow) -> Planes:
    return np.stack(cv2.split(flow))


def epipolar_geometry(source: Keyframe, target: Keyframe, grid: Planes) -> tuple[Planes, np.ndarray]:
    projection = intrinsic_matrix(target.intrinsics) @ transform(target.world_from_camera, source.world_from_camera)[:3]
    turn = (projection[:, :3] @ intrinsic_matrix(source.intrinsics).inverse()).numpy()[..., None, None]
    x, y = grid + planes(source.bend)
    return turn[:, 0] * x + turn[:, 1] * y + turn[:, 2], projection[:, 3].numpy()


def matched_both_ways(a: Keyframe, b: Keyframe) -> list[Pair]:
    grid = planes(pixel_grid(a.grey.shape[0], a.grey.shape[1], torch.device("cpu")).numpy())
    ways = [(a, b), (b, a)]
    lines = [epipolar_geometry(source, target, grid) for source, target in ways]
    flows = [guided_flow(grid, *way, *line) for way, line in zip(ways, lines, strict=True)]
    pairs = []
    for (source, target), (infinity, epipole), forward, backward in zip(ways, lines, flows, flows[::-1], strict=True):
        ends, bend = grid + planes(forward), planes(pulled(target.bend, forward))
        within = (ends > 1).all(0) & (ends[0] < grid.shape[2] - 2) & (ends[1] < grid.shape[1] - 2)
        pairs.append(
            Pair(source, target, infinity, epipole, ends + bend, -bend, within & consistent(forward, backward))
        )
    return pairs


def guided_flow(grid: Planes, source: Keyframe, target: Keyframe, infinity: Planes, epipole: np.ndarray) -> Flow:
    # Blurred, so that an edge in the wrong place stretches the image and does not tear it.
    landed = infinity + epipole[:, None, None] * cv2.blur(source.disparity, (9, 9))
    guess = cv2.merge(list((landed[:2] / np.maximum(landed[2], 1e-3) - grid).clip(-1e4, 1e4)))
    guess -= pulled(target.bend, guess)
    rest = optical_flow(source.grey, pulled(target.grey, guess), finest_scale=0, smoothing=2, quick=True)
    return rest + pulled(guess, rest)


def product(matrix: Planes, a: Planes, b: Planes) -> Plane:
    return (matrix[0] * a[0] + matrix[1] * a[1]) * b[0] + (matrix[1] * a[0] + matrix[2] * a[1]) * b[1]
