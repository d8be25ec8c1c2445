"""A photo's front layer, which has a hidden layer behind it."""

from functools import reduce

from .frames import Frame
from .graph import Value

FRINGE = 1 / 280  # of the longer side: how far an outline's colour is blurred into the background
OUTLINE = 1.08  # the least ratio of the depths on its two sides


class Front(Frame):
    """Near things take their fringes along, which would else stay on the background as ghostly outlines."""

    def depth(self, pixel: Value) -> Value:
        reach, own = max(round(FRINGE * max(self.images.width, self.images.height)), 1), super().depth(pixel)
        steps = ((x * reach, y * reach, 0) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y)
        nearest = reduce(lambda a, b: a.math("MINIMUM", b), [Frame.depth(self, pixel + step) for step in steps])
        return own + (nearest - own) * (nearest * OUTLINE < own)
