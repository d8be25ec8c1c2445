"""Gradient descent. torch.optim's classes import the compiler, which takes over a second; its functions do not."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(self, values: Sequence[Tensor], betas: tuple[float, float], eps: float = 1e-8) -> None:
        self.values, self.betas, self.eps = list(values), betas, eps
        self.means, self.squares = ([torch.zeros_like(value) for value in values] for _ in range(2))
        self.counts = [torch.tensor(0.0) for _ in values]

    def step(self, loss: Tensor, rate: float) -> None:
        gradients = list(torch.autograd.grad(loss, self.values))
        with torch.no_grad():
            adam(
                self.values, gradients, self.means, self.squares, [], self.counts, lr=rate, beta1=self.betas[0],
                beta2=self.betas[1], eps=self.eps, weight_decay=0.0, amsgrad=False, maximize=False,
            )  # fmt: skip
