"""Choosing a source for each patch of the hidden layer's hole, by PatchMatch (Barnes et al. 2009)."""

import torch
from jaxtyping import Float, Int
from torch import Tensor

from ..looks.grain import bell
from .blending import STRIDE, Field, Material, belonging

Offsets = Int[Tensor, "patch 2"]  # down and across

SEARCH_RADII = (32, 12, 4, 1)
SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))
DEPTH_COST, DISTANCE_COST, TINT_COST = 0.1, 0.3, 0.3  # beside the mean squared error
MOST_TINT = 0.12  # by which a patch's colours may be shifted, to meet its surroundings
TRUST = 0.4  # in filled pixels, against those that they were matched to


class Patches:
    """Those that touch the hole. The material's planes are colour, texture, and the trust in a filled pixel."""

    def __init__(self, material: Material) -> None:
        self.material, self.shape, device = material, material.shape, material.planes.device
        self.sources = torch.cat([material.planes[:-1], material.front[None]]).flatten(1).T.contiguous()
        self.grid = tuple(-(-side // STRIDE) for side in self.shape)
        self.span = torch.arange(2 * STRIDE, device=device) - STRIDE // 2
        every = torch.cartesian_prod(*(torch.arange(side, device=device) for side in self.grid))
        self.places = every[material.hole.flatten()[self.pixels(every * STRIDE)].any(1)]
        self.own = self.pixels(self.places * STRIDE)
        planes = material.front, material.behind, material.tolerance, material.hole
        front, behind, tolerance, hole = (plane.flatten()[self.own] for plane in planes)
        # A patch belongs to the surface that is hidden nearest to its middle.
        taper = bell(2 * STRIDE).to(device)
        middle = (hole * taper.outer(taper).flatten()).argmax(1, keepdim=True)
        self.surface = behind.gather(1, middle), tolerance.gather(1, middle)
        self.visible = belonging(front, *self.surface)
        self.hidden = (1 - self.visible) * hole * belonging(behind, *self.surface)

    def pixels(self, corners: Offsets) -> Int[Tensor, "patch pixel"]:
        rows, columns = ((corners[:, axis, None] + self.span).clamp(0, self.shape[axis] - 1) for axis in (0, 1))
        return (rows[:, :, None] * self.shape[1] + columns[:, None]).flatten(1)

    def improved(self, field: Field | None, random: torch.Generator) -> Field:
        """One round, from the field of the round before, which may have been at a smaller size."""
        if field is None:
            return self.searched(torch.zeros_like(self.places), self.material.smear, random)
        factor = round(max(self.shape) / max(field.shape))
        offsets = factor * field.offsets[field.nearest(self.places // factor)]
        return self.searched(offsets, self.material.blended(field), random)

    def searched(self, offsets: Offsets, guess: Tensor, random: torch.Generator) -> Field:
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
        for radius, side in zip(2 * SEARCH_RADII, 2 * SIDES, strict=True):
            jump = torch.randint(-radius, radius + 1, offsets.shape, generator=random).to(offsets.device)
            for tried in (offsets + jump, self.on_grid(offsets).roll(side, (0, 1))[*self.places.T]):
                tried, tint, cost = judged(tried)
                better = (cost < costs)[:, None]
                offsets, tints, costs = tried.where(better, offsets), tint.where(better, tints), cost.minimum(costs)
        return Field(self.shape, self.on_grid(offsets), self.on_grid(torch.cat([tints, TRUST * weight.amax(1)], 1)))

    def on_grid(self, values: Tensor) -> Tensor:
        return values.new_zeros(*self.grid, values.shape[1]).index_put_(tuple(self.places.T), values)
