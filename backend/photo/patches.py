"""The hidden layer's colour, from patches of the background at the same depth.

The search is PatchMatch (Barnes et al. 2009), coarse to fine, on a grid of overlapping patches.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int
from torch import Tensor

from ..looks.pictures import Picture, Shape, blurred, ramp, resized, shape_of, with_area
from .continuing import working_shape
from .layers import UNUSABLE, Layers

Planes = Float[Tensor, "channel height width"]
Offsets = Int[Tensor, "patch 2"]  # down and across, from a patch to its source

STRIDE = 4  # pixels between patches, which are twice as wide
ROUNDS = {2: 5, 1: 2}  # of searching and blending, at each fraction of the working size
SEARCH_RADII = (32, 12, 4, 1)
TEXTURE = 3.0  # the weight of local contrast beside colour. Without it, smooth patches win and the fill is a smear
DEPTH_COST, DISTANCE_COST, TINT_COST = 0.1, 0.3, 0.3
MOST_TINT = 0.12  # by which a patch's colours may be shifted, to meet its surroundings
TRUST = 0.4  # in filled pixels, against those that they were matched to
SMEAR_TRUST = 0.1  # in the nearest background's colour: the first guess, and the last resort
LAST_RESORT = 1e-4  # its weight beside that of patches
AT_ONCE = 1 << 19  # pixels


class Field(NamedTuple):
    """For each patch of the grid."""

    offsets: Int[Tensor, "rows columns 2"]
    additions: Float[Tensor, "rows columns channel"]  # to the source's values


def filled(picture: Picture, layers: Layers) -> Picture:
    """The picture, with the background continued into the hole."""
    if not layers.hole.any():
        return picture
    working, random = working_shape(shape_of(picture)), torch.Generator().manual_seed(0)
    small = layers.shrunk(working)
    described = with_texture(resized(picture, working, "bilinear"), small)
    smear = described.flatten(1)[:, torch.from_numpy(small.nearest_sources()).to(picture.device)]
    smear[-1] = SMEAR_TRUST
    field, searched = None, working
    for fraction, rounds in ROUNDS.items():
        shape = with_area(working, working[0] * working[1] / fraction**2)
        level = Level(*(resized(planes, shape, "bilinear") for planes in (described, smear)), layers.shrunk(shape))
        field, searched = level.solved(field, searched, rounds, random), shape
    assert field
    return blended(
        picture, resized(smear[:3], shape_of(picture), "bilinear"), layers.planes(picture.device), field, searched
    ).clamp(0, 1)


def with_texture(picture: Picture, layers: Layers) -> Planes:
    """Colour, local contrast apart from that of depth edges, and a plane of zeros that will hold the trust."""
    usable = torch.from_numpy(layers.front < UNUSABLE).to(picture)[None]
    usable = -F.max_pool2d(-usable, 5, 1, 2)
    contrast = (picture - blurred(picture, 2)).abs().mean(0, keepdim=True)
    texture = blurred(contrast * usable, 3) / (blurred(usable, 3) + 0.01)
    return torch.cat([picture, TEXTURE * texture, torch.zeros_like(texture)])


def belonging(disparity: Tensor, wanted: Tensor, tolerance: Tensor) -> Tensor:
    """1 on the wanted surface, and 0 from the tolerance in front of it. What is behind it does less harm."""
    miss = (disparity - wanted) / tolerance
    return ramp(miss.maximum(-miss / 2), 1, 0.5)


class Level:
    """The patches that touch the hole, at one size."""

    def __init__(self, planes: Planes, smear: Planes, layers: Layers) -> None:
        self.planes, self.smear, self.shape, device = planes, smear, shape_of(planes), planes.device
        self.layers = front, behind, tolerance, hole = layers.planes(device)
        self.sources = torch.cat([planes[:-1], front[None]]).flatten(1).T.contiguous()
        self.grid = tuple(-(-side // STRIDE) for side in self.shape)
        self.span = torch.arange(2 * STRIDE, device=device) - STRIDE // 2
        every = torch.cartesian_prod(*(torch.arange(side, device=device) for side in self.grid))
        self.places = every[hole.flatten()[self.pixels(every * STRIDE)].any(1)]
        self.own = self.pixels(self.places * STRIDE)
        # A patch belongs to the surface that is hidden nearest to its middle.
        taper = torch.hann_window(2 * STRIDE + 2, periodic=False, device=device)[1:-1]
        middle = self.own.gather(1, (hole.flatten()[self.own] * taper.outer(taper).flatten()).argmax(1, keepdim=True))
        self.surface = behind.flatten()[middle], tolerance.flatten()[middle]
        self.visible = belonging(front.flatten()[self.own], *self.surface)
        self.hidden = (
            (1 - self.visible) * hole.flatten()[self.own] * belonging(behind.flatten()[self.own], *self.surface)
        )

    def pixels(self, corners: Offsets) -> Int[Tensor, "patch pixel"]:
        rows, columns = ((corners[:, axis, None] + self.span).clamp(0, self.shape[axis] - 1) for axis in (0, 1))
        return (rows[:, :, None] * self.shape[1] + columns[:, None]).flatten(1)

    def solved(self, coarse: Field | None, coarse_shape: Shape, rounds: int, random: torch.Generator) -> Field:
        if coarse:
            rows, columns = (self.places // 2).minimum(self.places.new_tensor(coarse.offsets.shape[:2]) - 1).T
            offsets, guess = (
                2 * coarse.offsets[rows, columns],
                blended(self.planes, self.smear, self.layers, coarse, coarse_shape),
            )
        else:
            offsets, guess = torch.zeros_like(self.places), self.smear
        for _ in range(rounds - 1):
            field = self.searched(offsets, guess, random)
            offsets, guess = (
                field.offsets[*self.places.T],
                blended(self.planes, self.smear, self.layers, field, self.shape),
            )
        return self.searched(offsets, guess, random)

    def searched(self, offsets: Offsets, guess: Planes, random: torch.Generator) -> Field:
        """Each patch tries random sources and those of its neighbours, against what is seen or guessed around it."""
        guessed = guess.flatten(1).T[self.own]
        weight = (self.visible + self.hidden * guessed[..., -1])[..., None]
        wanted = guessed[..., :-1].lerp(self.sources[self.own, :-1], self.visible[..., None] / (weight + 1e-12))
        share = weight / (weight.sum(1, keepdim=True) + 1e-3)
        corners = self.places * STRIDE
        last = corners.new_tensor(self.shape) - 3 * STRIDE // 2

        def judged(tried: Offsets) -> tuple[Offsets, Float[Tensor, "patch 4"], Float[Tensor, " patch"]]:
            tried = (corners + tried).minimum(last).clamp(min=STRIDE // 2) - corners
            source = self.sources[self.pixels(corners + tried)]
            miss = wanted - source[..., :-1]
            mean = (share * miss).sum(1)
            tint = mean.clamp(-MOST_TINT, MOST_TINT) * mean.new_tensor([1, 1, 1, 0])
            cost = (share * miss.square()).sum((1, 2)) - (tint * (2 * mean - (1 + TINT_COST) * tint)).sum(1)
            astray = 1 - belonging(source[..., -1], *self.surface).mean(1)
            distance = tried.float().norm(dim=1) / max(self.shape)
            return tried, tint, (cost + DISTANCE_COST * distance**2) * (1 + 4 * astray) + DEPTH_COST * astray

        offsets, tints, costs = judged(offsets)
        for radius, side in zip(2 * SEARCH_RADII, 2 * [(1, 0), (0, 1), (-1, 0), (0, -1)], strict=True):
            jump = torch.randint(-radius, radius + 1, offsets.shape, generator=random).to(offsets.device)
            for tried in (offsets + jump, self.on_grid(offsets).roll(side, (0, 1))[*self.places.T]):
                tried, tint, cost = judged(tried)
                better = (cost < costs)[:, None]
                offsets, tints, costs = tried.where(better, offsets), tint.where(better, tints), cost.minimum(costs)
        return Field(self.on_grid(offsets), self.on_grid(torch.cat([tints, TRUST * weight.amax(1)], 1)))

    def on_grid(self, values: Tensor) -> Tensor:
        return values.new_zeros(*self.grid, values.shape[1]).index_put_(tuple(self.places.T), values)


def blended(planes: Planes, smear: Planes, layers: list[Tensor], field: Field, searched: Shape) -> Planes:
    """Fills the hole at any size. Each pixel mixes the sources of its four patches, but none of another surface."""
    front, behind, tolerance, hole = layers
    result, last = planes.clone(), torch.tensor(hole.shape, device=hole.device) - 1
    scale = (last + 1) / last.new_tensor(searched)
    for pixels in hole.nonzero().split(AT_ONCE):
        place = (pixels + 0.5) / (scale * STRIDE) - 0.5
        total, weights = LAST_RESORT * smear[:, *pixels.T], LAST_RESORT
        for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
            patch = place.floor().long() + last.new_tensor(corner)
            # A steep window leaves most pixels to one patch, since a mean of several has less texture.
            window = (1 - (place - patch).abs()).prod(1) ** 3 + 1e-3
            rows, columns = patch.minimum(last.new_tensor(field.offsets.shape[:2]) - 1).clamp(min=0).T
            y, x = (pixels + (field.offsets[rows, columns] * scale).round().long()).minimum(last).clamp(min=0).T
            weight = window * belonging(front[y, x], behind[*pixels.T], tolerance[*pixels.T])
            total = total + weight * (planes[:, y, x] + field.additions[rows, columns, : len(planes)].T)
            weights = weights + weight
        result[:, *pixels.T] = total / weights
    return result
