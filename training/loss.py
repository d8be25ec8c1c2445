"""What the head is trained to predict, and how its errors are weighed."""

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

Map = Float[Tensor, "height width"]

HORIZON = 0.15  # the value of the farthest solid thing, which keeps it apart from the sky's 0
SKY_MARGIN = 0.1  # how far below 0 the sky is pushed, so that the ReLU makes it exactly 0
LEAST_SPREAD = 0.08  # keeps the normalisation from blowing up a flat view's noise


def depth_loss(signed: Map, disparity: Map) -> Tensor:
    """Scale-and-shift-invariant error with gradient matching, and a weak pull to one scale and shift."""
    solid = (disparity > 0).float()

    def mean(values: Map) -> Tensor:
        return (values * solid).sum() / solid.sum()

    target = disparity / mean(disparity) + HORIZON * solid
    predicted = torch.where(disparity > 0, signed, signed.relu())
    centred, true_centred = predicted - mean(predicted), target - mean(target)
    spread, true_spread = (mean(values.abs()) + LEAST_SPREAD for values in (centred, true_centred))
    error = centred / spread - true_centred / true_spread
    # Depth is the inverse, so an error matters more where disparity is small.
    weight = 1.5 / (target + 0.5)
    anchor = mean((signed - target).abs() * weight)
    sky = ((signed + SKY_MARGIN).relu() * (1 - solid)).mean() + mean((0.7 * HORIZON - signed).relu())
    return mean(error.abs() * weight) + gradient_loss(error, weight) + 0.5 * anchor + 3 * sky


def gradient_loss(error: Map, weight: Map) -> Tensor:
    total, maps = error.new_zeros(()), (error[None], weight[None])
    for _ in range(4):
        error, weight = maps
        total = (
            total
            + (error.diff(dim=1).abs() * weight[:, 1:]).mean()
            + (error.diff(dim=2).abs() * weight[..., 1:]).mean()
        )
        maps = [F.avg_pool2d(values, 2) for values in maps]
    return total
