"""Rectangles that cover the part of a picture that needs paint. They bound memory, and skip what is finished."""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

from .pictures import Layer
from .vgg import CELL, HALO

TILE = 32
MOST_TILES = 10  # along a side: activations that fit the processor's cache are a third faster
LEAST_NEED = 0.04  # the mean over a tile


class Window(NamedTuple):
    """In pixels. The far sides may pass the picture's."""

    top: int
    bottom: int
    left: int
    right: int

    @property
    def cells(self) -> tuple[slice, slice]:
        return slice(self.top // CELL, self.bottom // CELL), slice(self.left // CELL, self.right // CELL)

    def with_halo(self, padded: Tensor) -> Tensor:
        """The window and its halo, in a picture that has been padded by the halo."""
        return padded[:, self.top : self.bottom + 2 * HALO, self.left : self.right + 2 * HALO]


def windows(need: Layer) -> list[Window]:
    """Greedy: from the first tile that is left, as far right and then as far down as tiles need paint."""
    left_over = (F.avg_pool2d(need, TILE, ceil_mode=True)[0] > LEAST_NEED).cpu().numpy()
    found = []
    while left_over.any():
        top, left = divmod(int(left_over.argmax()), left_over.shape[1])
        right = left + int(left_over[top, left : left + MOST_TILES].cumprod().sum())
        bottom = top + int(left_over[top : top + MOST_TILES, left:right].all(1).cumprod().sum())
        left_over[top:bottom, left:right] = False
        found.append(Window(top * TILE, bottom * TILE, left * TILE, right * TILE))
    return found
