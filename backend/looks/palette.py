"""One smooth mapping from the colours of some pictures to those of others."""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from .pictures import Picture

Colours = Float[Tensor, "sample 3"]
Table = Float[Tensor, "3 blue green red"]

SAMPLES = 4096
NODES = 17  # along each side of the colour cube
LEAST_VARIANCE = 2e-4  # of a colour axis: grey footage must not have its noise stretched into colour
REACH = 0.09  # colours this close move together
ROUNDS = 24


def sampled_colours(pictures: list[Picture], random: torch.Generator) -> Colours:
    colours = torch.cat([picture.flatten(1).T.cpu() for picture in pictures])
    return colours[torch.randint(len(colours), (SAMPLES,), generator=random)]


def colour_table(source: Colours, target: Colours, random: torch.Generator) -> Table:
    """Matches the mean and covariance, then bends the result smoothly towards the target's own colours."""
    steps = torch.linspace(0, 1, NODES)
    nodes = torch.cartesian_prod(steps, steps, steps).flip(-1)
    stretch = matching_stretch(source, target)
    table, moved = ((colours - source.mean(0)) @ stretch + target.mean(0) for colours in (nodes, source))
    shift = transported(moved, target, random) - moved
    closeness = (torch.cdist(nodes, source).square_() / (-2 * REACH**2)).softmax(1)
    return (table + closeness @ shift).T.reshape(3, NODES, NODES, NODES)


def matching_stretch(source: Colours, target: Colours) -> Float[Tensor, "3 3"]:
    """The linear map between two covariances that moves colours least (Monge-Kantorovich)."""
    ours, theirs = (colours.T.cov() + LEAST_VARIANCE * torch.eye(3) for colours in (source, target))
    root, inverse_root = matrix_power(ours, 0.5), matrix_power(ours, -0.5)
    return inverse_root @ matrix_power(root @ theirs @ root, 0.5) @ inverse_root


def matrix_power(symmetric: Tensor, power: float) -> Tensor:
    values, axes = torch.linalg.eigh(symmetric)
    return axes * values.clamp(min=LEAST_VARIANCE**2) ** power @ axes.T


def transported(colours: Colours, target: Colours, random: torch.Generator) -> Colours:
    """Sliced optimal transport: each round matches the histograms along three random axes."""
    for _ in range(ROUNDS):
        axes = torch.linalg.qr(torch.randn(3, 3, generator=random)).Q
        along = colours @ axes
        colours = colours.lerp(along.scatter(0, along.argsort(0), (target @ axes).sort(0).values) @ axes.T, 0.5)
    return colours


def recoloured(picture: Picture, table: Table) -> Picture:
    places = (2 * picture - 1).permute(1, 2, 0)[None, None]
    return F.grid_sample(table.to(picture)[None], places, padding_mode="border", align_corners=True)[0, :, 0].clamp(
        0, 1
    )
