"""Filling holes. A depth of 0 means unknown, and what a hole hides is taken to be the background beside it."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float, Int
from torch import Tensor

from .splat import Plane

Indices = Int[Tensor, " hole"]  # into a flattened plane

ENDLESS = 2**30
SAME_SURFACE = 0.8  # a ratio of depths


class Crossing(NamedTuple):
    """The background end of the run of unknown pixels, along a row or a column, that each hole lies in."""

    holes: Indices
    edge: Indices  # the known pixel at that end
    mirror: Indices  # as far beyond the edge as the hole is short of it
    length: Indices  # of the run, and ENDLESS where neither end is known


def fill_depth(depth: Plane) -> Plane:
    """Gives each unknown pixel the depth of the background beside it. Some pixel must be known."""
    for _ in range(2):  # the first pass completes every row and column that has a known pixel
        if depth.amin() <= 0:
            holes, edge, _, _ = shortest_crossing(depth)
            depth = depth.flatten().index_put((holes,), depth.flatten()[edge]).view_as(depth)
    return depth


def mirror_background(values: Tensor, depth: Plane) -> Tensor:
    """Mirrors the background's values into holes of any width. Channels come last."""
    crossing, flat = shortest_crossing(depth), values.flatten(0, 1)
    return flat.index_put((crossing.holes,), flat[mirror_sources(depth, crossing)]).view(values.shape)


def mirror_sources(depth: Plane, crossing: Crossing) -> Indices:
    """Where the mirror image would be of something else, the edge stands in for it."""
    flat = depth.flatten()
    return torch.where(flat[crossing.mirror] > SAME_SURFACE * flat[crossing.edge], crossing.mirror, crossing.edge)


def shortest_crossing(depth: Plane) -> Crossing:
    height, width = depth.shape
    across, down = row_crossing(depth), row_crossing(depth.T.contiguous())
    holes, edge, mirror = (index % height * width + index // height for index in down[:3])
    order = holes.argsort()
    shorter = down.length[order] < across.length
    return Crossing(
        *(torch.where(shorter, b[order], a) for a, b in zip(across, (holes, edge, mirror, down.length), strict=True))
    )


def row_crossing(depth: Plane) -> Crossing:
    """Works on the list of holes, so the cost follows their number."""
    width, flat = depth.shape[1], depth.flatten()
    holes = (flat <= 0).nonzero()[:, 0]
    row_start = holes // width * width
    row_end = row_start + width - 1
    opens = (holes == row_start) | (holes != holes.roll(1) + 1)
    run = opens.cumsum(0) - 1
    first, last = holes[opens][run], holes[opens.roll(-1)][run]
    left, right = torch.maximum(first - 1, row_start), torch.minimum(last + 1, row_end)
    edge = torch.where(flat[left] > flat[right], left, right)
    mirror = (2 * edge - holes).clamp(row_start, row_end)
    return Crossing(holes, edge, mirror, torch.where(flat[edge] > 0, last - first + 1, ENDLESS))


def fill_smoothly(
    values: Float[Tensor, "channel height width"], known: Bool[Tensor, "height width"]
) -> Float[Tensor, "channel height width"]:
    """Blends the known values across the rest, coarse to fine. With nothing known, the result is 0."""
    if max(known.shape) == 1 or known.all():
        return values * known
    halving = (min(known.shape[0], 2), min(known.shape[1], 2))
    pooled = F.avg_pool2d(torch.cat([values * known, known[None]]), halving, ceil_mode=True)
    coarse = fill_smoothly(pooled[:-1] / pooled[-1].clamp(min=1e-6), pooled[-1] > 0)
    relaxed = torch.where(pooled[-1] > 0, coarse, F.avg_pool2d(F.pad(coarse, (1,) * 4, "replicate"), 3, 1))
    return torch.where(known, values, F.interpolate(relaxed[None], known.shape, mode="bilinear")[0])
