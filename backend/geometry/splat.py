"""Forward splatting of a depth map into another camera, through a z-buffer. A depth of 0 means unknown."""

from collections.abc import Callable

import torch
from jaxtyping import Bool, Float
from torch import Tensor

from .pinhole import NEAREST_DEPTH, Intrinsics, Pixels, Transform, reproject

Plane = Float[Tensor, "height width"]

CLOSED_SPACING = 2.0  # points this many pixels apart, on a grid turned any way, leave only cracks that closing mends
WIDEST_RADIUS = 32


def splat_depth(
    depth: Plane, source: Intrinsics, target: Intrinsics, target_from_source: Transform, height: int, width: int
) -> Plane:
    """The depth that the target camera sees of the source's points, and 0 where it sees none."""
    pixels, landed = reproject(depth, source, target, target_from_source)
    nearness = torch.where(torch.minimum(depth, landed) > NEAREST_DEPTH, landed, torch.inf).reciprocal_()
    spacing = depth * nearness * (target[:2] / source[:2]).max()
    buffer = z_buffer(pixels, nearness, height, width)
    # Magnified points are drawn again as squares, in classes that double in size.
    radius, covered, widest = 1, CLOSED_SPACING, float(spacing.max())
    while covered < widest and radius <= WIDEST_RADIUS:
        squares = z_buffer(pixels, nearness * (spacing > covered), height, width, margin=radius)
        buffer = torch.maximum(buffer, spread(squares, torch.maximum, radius)[radius:-radius, radius:-radius])
        radius, covered = 2 * radius, CLOSED_SPACING + 1.4 * radius
    closed = spread(spread(buffer, torch.maximum), torch.minimum)
    return closed.reciprocal_().nan_to_num_(posinf=0.0)


def z_buffer(pixels: Pixels, nearness: Plane, height: int, width: int, margin: int = 0) -> Plane:
    """The greatest inverse depth to land on each pixel of a frame that is larger by the margin on every side."""
    rim = margin + 1  # the outermost pixels catch every point that misses
    rows, columns = height + 2 * rim, width + 2 * rim
    x = (pixels[..., 0] + (rim + 0.5)).clamp_(0, columns - 1).int()
    y = (pixels[..., 1] + (rim + 0.5)).clamp_(0, rows - 1).int()
    buffer = nearness.new_zeros(rows * columns)
    buffer.scatter_reduce_(0, x.add_(y, alpha=columns).flatten().long(), nearness.flatten(), "amax")
    return buffer.view(rows, columns)[1:-1, 1:-1]


def spread(plane: Tensor, pick: Callable[[Tensor, Tensor], Tensor], radius: int = 1) -> Tensor:
    """The maximum or minimum over a square around each pixel. Shifted slices are far faster than pooling."""
    for axis in (-1, -2) * radius:
        if (pairs := plane.shape[axis] - 1) > 0:
            paired = pick(plane.narrow(axis, 0, pairs), plane.narrow(axis, 1, pairs))
            middle = pick(paired.narrow(axis, 0, pairs - 1), paired.narrow(axis, 1, pairs - 1))
            plane = torch.cat([paired.narrow(axis, 0, 1), middle, paired.narrow(axis, -1, 1)], axis)
    return plane


def grown(mask: Bool[Tensor, "height width"], radius: int = 1) -> Bool[Tensor, "height width"]:
    return spread(mask, torch.logical_or, radius)
