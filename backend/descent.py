"""The optimiser loop of every method, its two update rules, and the loss that holds paint to what is already there."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import torch
from jaxtyping import Float
from torch import Tensor
from torch.optim.adam import adam

Loss = Float[Tensor, ""]


class Optimiser(Protocol):
    values: list[Tensor]

    def update(self, loss: Loss, rate: float) -> None:
        """Moves the values, whose `grad` holds the gradient of this loss."""


def descend(optimiser: Optimiser, terms: Callable[[], Iterable[Loss]], rates: Iterable[float]) -> None:
    """One step for each rate, down the sum of the terms. Each term's graph is freed before the next is built."""
    for rate in rates:
        parts = []
        for term in terms():
            term.backward(inputs=optimiser.values)
            parts.append(term.detach())
        with torch.no_grad():
            optimiser.update(torch.stack(parts).sum(), rate)
        for value in optimiser.values:
            value.grad = None


def consistency_loss(
    picture: Float[Tensor, "3 height width"], other: Float[Tensor, "3 height width"], mask: Float[Tensor, "1 h w"]
) -> Loss:
    """ArtNV's (Tseng et al. 2022). `other` is another view warped onto this one. `mask` is 0 at occlusions."""
    return (mask * (picture - other).square()).mean()


class Adam:
    """torch.optim's classes import the compiler, which takes over a second; its functions do not."""

    def __init__(self, values: Sequence[Tensor], betas: tuple[float, float], eps: float = 1e-8) -> None:
        self.values, self.betas, self.eps = list(values), betas, eps
        self.means, self.squares = ([torch.zeros_like(value) for value in values] for _ in range(2))
        self.counts = [torch.tensor(0.0) for _ in values]

    def update(self, loss: Loss, rate: float) -> None:
        gradients = [value.grad for value in self.values]
        adam(
            self.values, gradients, self.means, self.squares, [], self.counts, lr=rate, beta1=self.betas[0],  # pyright: ignore[reportArgumentType]
            beta2=self.betas[1], eps=self.eps, weight_decay=0.0, amsgrad=False, maximize=False,
        )  # fmt: skip

    def step(self, loss: Loss, rate: float) -> None:
        descend(self, lambda: [loss], [rate])


class Lbfgs:
    """L-BFGS on values from 0 to 1, with one evaluation a step and no line search."""

    def __init__(self, values: Sequence[Tensor], history: int) -> None:
        self.values = list(values)
        self.rule = torch.optim.LBFGS(self.values, max_iter=1, history_size=history)

    def update(self, loss: Loss, rate: float) -> None:
        self.rule.param_groups[0]["lr"] = rate
        self.rule.step(lambda: loss)
        for value in self.values:
            value.clamp_(0, 1)
