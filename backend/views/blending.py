"""Laying the frames' colours on the view's surface, pixel by pixel."""

from dataclasses import dataclass
from math import ceil, floor, log2
from typing import NamedTuple

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from .clouds import Channels, Cloud
from .masks import TINY, above, ramp, where_set
from .matching import Match
from .sight import MISS, Sight, Witnesses, sight
from .tiles import Tiled, Tiles, Tiling, any_in_tile, tile_peaks

NEGLIGIBLE = 0.1  # of the greatest weight at a pixel. It is taken off every weight, so few frames are read there
MOVING_WORTH = 1e9  # moving things come from the moment's frame, however well others saw the place
SEEN_PAST = 0.01  # the worth of a frame that shows what is behind the point: better than a hole
HARMLESS = 1.0  # pixels of parallax by which a frame may miss the surface, whatever its depth
ALIASING = 1.25  # a frame that is shrunk by more than this starts to give way to its half
STRICT = 10
BANDS = 8  # PyTorch's sampler gives each thread an item of the batch


class Testimony(NamedTuple):
    source: int
    rows: Tiles  # of the tiles that were asked about
    seen: Sight
    worth: Tiled
    fit: Tiled  # from 0 to 1


@dataclass(frozen=True)
class Blender:
    witnesses: Witnesses
    tiling: Tiling
    match: Match

    def heard(self, tiles: Tiles, nearness: Tiled, own: Tiled, voting: bool) -> tuple[list[Testimony], Tiled]:
        """From each frame, on the tiles where it could count beside those before it. Also the greatest weight."""
        testimonies, top = [], torch.zeros_like(nearness)
        hopes = tile_peaks(self.match.worth * self.match.within).index_select(1, tiles)
        for source, hope in enumerate(hopes):
            if not len(rows := where_set(hope - NEGLIGIBLE * top.amin(1) if source else hope)):
                continue
            near, projection = nearness.index_select(0, rows), self.witnesses.projection[source]
            rays = torch.addmm(projection[:, 2:3], projection[:, :2], self.match.pixels[source].flatten(1))
            fields = torch.cat(
                [
                    rays.view(3, *self.match.worth.shape[1:]),
                    self.match.worth[source, None],
                    self.match.bias[source, None],
                ]
            )
            *rays, worth, bias = self.tiling.interpolated(fields, tiles[rows])
            projected = tuple(
                ray.addcmul_(near, shift)[None] for ray, shift in zip(rays, projection[:, 3], strict=True)
            )
            seen = Sight(*(plane[0] for plane in sight(projected, near, [self.witnesses.clouds[source]])))
            seen.miss.sub_(bias)
            if not source:
                mine = own.index_select(0, rows)
                seen.miss.mul_((near - mine).abs_().gt_(1e-5 * near).mul_(STRICT))
            fit = seen.agreement + seen.denial if voting else self.fit(source, seen, near)
            if source:
                fit *= 1 - seen.moving
            else:
                worth *= 1 + MOVING_WORTH * seen.moving * seen.agreement
            worth *= seen.margin.square().square_()
            top.index_copy_(0, rows, torch.maximum(top.index_select(0, rows), worth * fit))
            testimonies.append(Testimony(source, rows, seen, worth, fit))
        return testimonies, top

    def fit(self, source: int, seen: Sight, nearness: Tiled) -> Tiled:
        """A frame that was taken from close to the view is right even where the depth is wrong."""
        parallax = self.witnesses.centres[source].norm() * self.witnesses.clouds[source].camera.intrinsics[0]
        miss = (nearness * (parallax * MISS / HARMLESS)).clamp_(max=1).mul_(seen.miss)
        return torch.maximum(ramp(miss.abs(), MISS, MISS / 2), above(miss, 0).mul_(SEEN_PAST * (source > 0)))

    def denied(self, tiles: Tiles, nearness: Tiled, own: Tiled) -> Tiled:
        """1 where the frames that see through the point outweigh those that see it."""
        votes = torch.zeros_like(nearness)
        for _, rows, seen, worth, fit in self.heard(tiles, nearness, own, voting=True)[0]:
            votes.index_add_(0, rows, worth * fit * (2 * seen.denial - 1))
        return votes.ge_(0)

    def blended(self, tiles: Tiles, nearness: Tiled, own: Tiled) -> tuple[Float[Tensor, "3 tile pixel"], Tiled]:
        """The colour, and how surely some frame saw it."""
        testimonies, top = self.heard(tiles, nearness, own, voting=False)
        colour = nearness.new_zeros(3, *nearness.shape)
        total, alpha = torch.zeros_like(nearness), torch.zeros_like(nearness)
        for source, rows, seen, worth, fit in testimonies:
            weight = (worth * fit).sub_(top.index_select(0, rows), alpha=NEGLIGIBLE).clamp_(min=0)
            total.index_add_(0, rows, weight)
            alpha.index_add_(0, rows, above(worth * fit, 0).mul_(self.witnesses.sources[source].presence))
            cloud = self.witnesses.clouds[source]
            across, down = cloud.camera.intrinsics[:2] / self.tiling.view.intrinsics[:2]
            squeeze = round(log2(across / down))
            for level, share in detail_levels(min(across, down) / seen.ratio, weight):
                halvings = level + max(-squeeze, 0), level + max(squeeze, 0)
                if len(used := where_set(any_in_tile(share))):
                    x, y, share = (plane.index_select(0, used) for plane in (seen.x, seen.y, share))
                    for plane, found, gain in zip(
                        colour, sampled(cloud, halvings, x, y), self.match.gains[source], strict=True
                    ):
                        plane.index_add_(0, rows[used], found.mul_(share).mul_(gain))
        return colour.div_(total.add_(TINY)), alpha.clamp_(max=1)


def detail_levels(shrinking: Tiled, weight: Tiled) -> list[tuple[int, Tiled]]:
    """The weight, shared between the halvings of a frame that suit how much each pixel shrinks it."""
    most = min(float((shrinking * above(weight, 0)).amax()), 2**8)
    levels, left = [], weight
    for level in range(ceil(log2(max(most / ALIASING, 1)))):
        coarser = ramp(shrinking, ALIASING * 2**level, 2 ** (level + 1)).mul_(weight)
        levels.append((level, left - coarser))
        left = coarser
    return [*levels, (len(levels), left)]


def sampled(cloud: Cloud, halvings: tuple[int, int], x: Tiled, y: Tiled) -> Float[Tensor, "3 tile pixel"]:
    """Bicubically. Only the part of the frame that holds the points is turned into floats."""
    colour: Channels = cloud.halved(*halvings)
    places = x.new_zeros(BANDS * ceil(len(x) / BANDS), x.shape[1], 2)
    for axis, place in ((2, x), (1, y)):
        side, scale = colour.shape[axis], colour.shape[axis] / cloud.colour.shape[axis]
        low, high = (min(max((float(end) + 0.5) * scale, 0), side - 1) for end in place.aminmax())
        start, stop = max(floor(low) - 2, 0), min(ceil(high) + 3, side)
        colour = colour.narrow(axis, start, stop - start)
        places[: len(x), :, 2 - axis] = (
            (place * (2 * scale / (stop - start))).add_((scale - 2 * start) / (stop - start) - 1).clamp_(-1, 1)
        )
    planes = colour.float().expand(BANDS, -1, -1, -1)
    found = F.grid_sample(planes, places.unflatten(0, (BANDS, -1)), "bicubic", "border", align_corners=False)
    return found.transpose(0, 1).flatten(1, 2)[:, : len(x)]
