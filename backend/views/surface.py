"""One surface for the view, which all the frames' colours are then laid on, so that nothing is seen twice.

Depth here is inverse, as `nearness`, and 0 where there is none.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from ..geometry.fill import fill_depth
from ..geometry.splat import Plane, splat_nearness, spread
from .clouds import SAME_SURFACE, Camera, Cloud
from .masks import TINY, above, ramp, where_set
from .sight import MISS, Sight, Witnesses
from .tiles import Nodes, Tiled, Tiles, Tiling, tile_peaks, windowed

PEELS = 3
ONE_LAYER = (0.3, 0.2)  # of their depth: frames that put a surface this far apart may still mean the same one
DEPTH_SHARPNESS = 2  # lower than colour's: the more frames, the steadier the surface


class Backdrop(NamedTuple):
    """The still surfaces, on the tiles' corners."""

    nearness: Nodes
    known: Nodes
    bias: Float[Tensor, "source node_row node_column"]  # how far beyond it each frame has it, as a `Sight.miss`
    own_scale: Nodes  # takes the own frame's nearness to this one
    own_share: Nodes


def splatted(clouds: list[Cloud], depths: list[Tensor], stride: int, camera: Camera) -> Tensor:
    device, first = depths[0].device, (min(stride, *depths[0].shape) - 1) // 2
    depth = torch.stack([depth[first::stride, first::stride] for depth in depths]).float()
    lenses = torch.stack([cloud.camera.strided(stride, first).lens(device) for cloud in clouds])
    transforms = torch.stack([camera.transform_from(cloud.camera, device) for cloud in clouds])
    return splat_nearness(depth, lenses, camera.lens(device), transforms, camera.height, camera.width)


def own_surface(cloud: Cloud, camera: Camera) -> Plane:
    """Pixel by pixel, with its moving things."""
    stride = max(int((cloud.camera.intrinsics / camera.intrinsics.clip(TINY))[:2].min()), 1)
    return splatted([cloud], [cloud.depth.abs()], stride, camera)[0]


def backdrop(witnesses: Witnesses, tiling: Tiling, usual_depth: float) -> Backdrop:
    clouds, pixels = witnesses.clouds, tiling.node_pixels.flatten(1)
    layers = splatted(clouds, [cloud.depth for cloud in clouds], clouds[0].camera.cell, tiling.nodes)
    shape = layers.shape
    layers, seen = settled(layers.flatten(1), witnesses, pixels)
    costs = witnesses.costs(pixels, layers.amax(0))
    front = undenied(layers, witnesses.worth(costs), witnesses, pixels)
    belonging = (
        ramp((1 - layers / (front + TINY)).abs_().div_(seen.ratio.clamp(min=1)), *ONE_LAYER)
        * above(layers, 0)
        * above(front, 0)
    )
    weights = belonging * (seen.margin**3 + 1e-6) * witnesses.presence / costs**DEPTH_SHARPNESS
    shares = weights.div_(weights.sum(0) + TINY)
    nearness = (shares * layers).sum(0)
    excess = belonging * (nearness / (layers + TINY) - 1)
    smooth = windowed(torch.cat([excess / seen.ratio, belonging, excess[:1], shares[:1]]).view(-1, *shape[1:]))
    bias, own = smooth[: len(layers)], smooth[-2:] / (smooth[len(layers)] + 1e-3)
    bias /= smooth[len(layers) : -2] + 1e-3
    nearness = median_of_nine(nearness.view(shape[1:]))
    known = above(nearness, 0)
    if not known.any():
        nearness.fill_(1 / usual_depth)
    nearness = fill_depth(nearness.reciprocal().nan_to_num_(posinf=0.0)).reciprocal_()
    return Backdrop(nearness, known, bias, 1 + own[0], own[1])


def settled(layers: Tensor, witnesses: Witnesses, pixels: Tensor) -> tuple[Tensor, Sight]:
    """Each frame's splat, which is flat across a node or a square, slid along the rays onto the frame's surface."""
    seen = witnesses.look(pixels, layers)
    slope = (seen.ratio - witnesses.projection[:, 2, 3:] * layers).clamp_(min=0.5)
    step = seen.miss * ramp(seen.miss.abs(), 2 * MISS, MISS) * seen.ratio / slope
    return layers / (1 + step).clamp_(min=0.5), seen


def undenied(layers: Tensor, worth: Tensor, witnesses: Witnesses, pixels: Tensor) -> Tensor:
    """The nearest layer at each node, less those that better frames see through."""
    nearness = layers.amax(0)
    nodes = where_set(nearness)
    for _ in range(PEELS):
        seen = witnesses.look(pixels[:, nodes], nearness[nodes])
        verdict = above(seen.miss, ONE_LAYER[1]) - (1 - seen.moving) * seen.miss.abs().lt_(ONE_LAYER[1])
        nodes = nodes[where_set((worth[:, nodes] * seen.margin * verdict).sum(0))]
        left = layers[:, nodes]
        following = (left * (left * 1.05).lt_(nearness[nodes])).amax(0)
        nearness[nodes] = following
        nodes = nodes[where_set(following)]
    return nearness


def median_of_nine(plane: Plane) -> Plane:
    """The median of each row of three, and then of each column of three. It takes out specks and keeps outlines."""
    plane = F.pad(plane[None], (1, 1, 1, 1), "replicate")[0]
    for axis in (1, 0):
        a, b, c = (plane.narrow(axis, start, plane.shape[axis] - 2) for start in range(3))
        plane = c.clamp(torch.minimum(a, b), torch.maximum(a, b))
    return plane


def sides(nearness: Nodes, tiling: Tiling, tiles: Tiles) -> tuple[Tiled, Tiled]:
    """The nearer and the farther surface that each pixel may show. Away from outlines they are the same."""
    near, far = spread(nearness, torch.maximum), spread(nearness, torch.minimum, 2)
    near = nearness.lerp(near, above(near, SAME_SURFACE * nearness))
    far = nearness.lerp(far, above(nearness, SAME_SURFACE * far))
    both = torch.stack([near, -far])
    # A tile that an outline crosses must not slope from one side to the other.
    peak, trough = (sign * tile_peaks(sign * both).index_select(1, tiles)[..., None] for sign in (1, -1))
    crossed = above(peak - trough, (SAME_SURFACE - 1) * torch.minimum(peak.abs(), trough.abs()))
    near, far = tiling.interpolated(both, tiles).lerp_(peak, crossed)
    # The near side ends along a contour of the blurred depth, which has no stairs.
    blurred = tiling.interpolated(windowed(nearness, 2), tiles)
    return near.lerp_(far.neg_(), above(far.lerp(near, 0.3), blurred)), far


def front_and_back(own: Tiled, still: Backdrop, tiling: Tiling, tiles: Tiles) -> tuple[Tiled, Tiled]:
    """The two depths that each pixel may have. The own frame gives the detail, as far as it gives the surface."""
    near, far = sides(still.nearness, tiling, tiles)
    scale, share = tiling.interpolated(torch.stack([still.own_scale, still.own_share]), tiles)
    own = own * scale
    match = far.lerp(near, above(own.square(), near * far))
    own.lerp_(match, ramp((own / match - 1).abs_(), MISS, MISS / 2).mul_(ramp(share, 0.9, 0.3)))
    hidden = above(near, SAME_SURFACE * own)
    return own.lerp(near, hidden), far.lerp(own, hidden * above(own, 0)), own
