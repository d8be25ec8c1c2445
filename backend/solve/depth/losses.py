"""Deep3D's three losses, flow, photometric and geometric, on random pixels of a snippet's pairs."""

from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor

from .network import Atlas

PATCH = torch.tensor([(x, y) for y in (-1, 0, 1) for x in (-1, 0, 1)]).T.float()
SSIM_FLOORS = 0.01**2, 0.03**2

Each = Float[Tensor, "pair sample"]


class Samples(NamedTuple):
    """Source pixels of every pair, with what does not change during the fit. See Pair for the geometry."""

    pixel: Float[Tensor, "2 pair sample"]
    prior: Float[Tensor, "2 pair sample"]
    infinity: Float[Tensor, "3 pair sample"]
    match: Float[Tensor, "2 pair sample"]
    unbend: Float[Tensor, "2 pair sample"]
    sharpness: Float[Tensor, "3 pair sample"]
    usable: Each  # matched both ways, and not sky
    still: Each

    def part(self, columns: slice) -> "Samples":
        return Samples(*(values[..., columns] for values in self))


def flow_loss(samples: Samples, landed: Float[Tensor, "2 pair sample"]) -> Tensor:
    (x, y), (xx, xy, yy) = landed - samples.match, samples.sharpness
    distance = ((xx * x + 2 * xy * y) * x + yy * y * y + 0.04).sqrt()
    return (torch.log1p(distance) * samples.usable * samples.still).mean()


def photometric_loss(
    samples: Samples, landed: Float[Tensor, "2 pair sample"], greys: Atlas, source: Int[Tensor, "pair 1"],
    target: Int[Tensor, "pair 1"],
) -> Tensor:  # fmt: skip
    patch = PATCH.to(landed.device)[..., None, None]
    a = greys(source, samples.pixel[:, None] + patch)[0]
    b = greys(target, (landed + samples.unbend)[:, None] + patch)[0]
    mean_a, mean_b = a.mean(0), b.mean(0)
    own_a, own_b = a - mean_a, b - mean_b
    brightness = (2 * mean_a * mean_b + SSIM_FLOORS[0]) / (mean_a**2 + mean_b**2 + SSIM_FLOORS[0])
    structure = (2 * (own_a * own_b).mean(0) + SSIM_FLOORS[1]) / ((own_a**2 + own_b**2).mean(0) + SSIM_FLOORS[1])
    difference = 0.5 * (a[4] - b[4]).abs() + 0.25 * (1 - brightness * structure)
    return (difference * samples.usable * samples.still).mean()


def geometric_loss(samples: Samples, arriving: Each, found: Each) -> Tensor:
    """Between a point's log disparity in the target camera and the target's own there. It is |a - b| / (a + b)."""
    return (torch.tanh((arriving - found).abs() / 2) * samples.usable).mean()
