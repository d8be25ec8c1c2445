"""The backend's drawings as Blender's render passes."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from mathutils import Color
from numpy.typing import NDArray

from .drawing import Drawing

NOTHING = 1e10  # the depth that Cycles gives to the background


@dataclass(frozen=True)
class Passes:
    combined: NDArray[np.floating]  # (view, height, width, 4): scene linear, premultiplied
    depth: NDArray[np.floating]  # (view, height, width), in the scene's units


def scene_linear(colour: NDArray[np.uint8]) -> NDArray[np.floating]:
    """By Blender's own conversion, so that the Standard view gives each level back, whatever the working space."""
    primaries = np.array([Color(primary).from_srgb_to_scene_linear()[:] for primary in np.eye(3).tolist()], np.float32)
    levels = np.array([Color([level / 255] * 3).from_srgb_to_scene_linear().g for level in range(256)], np.float32)
    return levels[colour] @ primaries


def as_passes(drawing: Drawing, scale: float) -> Passes:
    alpha = drawing.seen[..., None] / np.float32(255)
    combined = np.concatenate([scene_linear(drawing.colour) * alpha, alpha], -1)
    return Passes(combined, np.where(drawing.seen, drawing.depth * np.float32(scale), np.float32(NOTHING)))


def over(front: NDArray[np.floating], back: NDArray[np.floating]) -> NDArray[np.floating]:
    return front + (1 - front[..., 3:]) * back


def by_depth(layers: list[Passes]) -> Passes:
    """At each pixel, the nearer layer goes over the farther."""

    def both(a: Passes, b: Passes) -> Passes:
        is_nearer = (a.depth <= b.depth)[..., None]
        combined = np.where(is_nearer, over(a.combined, b.combined), over(b.combined, a.combined))
        return Passes(combined, np.minimum(a.depth, b.depth))

    return reduce(both, layers)


def backed(front: Passes, back: Passes) -> Passes:
    """`back` shows only where `front` is clear, however near it is."""
    return Passes(over(front.combined, back.combined), np.where(front.depth < NOTHING, front.depth, back.depth))
