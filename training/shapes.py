"""Triangle meshes with surfaces, in metres, with z up."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

Numbers = Any  # whatever NumPy can broadcast: a number, nested sequences or an array


@dataclass(frozen=True, eq=False)
class Surface:
    texture: Path
    tint: np.ndarray  # linear RGB
    strength: float  # how much of the texture shows
    size: float  # the metres after which it repeats
    glossy: bool = False


@dataclass(frozen=True, eq=False)
class Part:
    vertices: np.ndarray
    triangles: np.ndarray
    surface: Surface
    unmoved: np.ndarray | None = None  # the vertices that the texture was projected on


Thing = list[Part]


def moved(thing: Thing, offset: Numbers = (0, 0, 0), yaw: float = 0, scale: Numbers = 1, roll: float = 0) -> Thing:
    (cy, cr), (sy, sr) = np.cos([yaw, roll]), np.sin([yaw, roll])
    turn = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]]) @ [[cr, 0, sr], [0, 1, 0], [-sr, 0, cr]]
    return [
        replace(
            part,
            vertices=(part.vertices * scale) @ turn.T + offset,
            unmoved=part.vertices if part.unmoved is None else part.unmoved,
        )
        for part in thing
    ]


def bounds(thing: Thing) -> np.ndarray:
    vertices = np.concatenate([part.vertices for part in thing])
    return np.stack([vertices.min(0), vertices.max(0)])


def texture_coordinates(part: Part) -> np.ndarray:
    """Each triangle takes the texture from the axis that it faces most."""
    corners = (part.vertices if part.unmoved is None else part.unmoved)[part.triangles]
    facing = abs(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])).argmax(1)
    return np.take_along_axis(corners, np.array([[1, 2], [0, 2], [0, 1]])[facing][:, None], 2) / part.surface.size


def sheets(points: np.ndarray, surface: Surface) -> Part:
    """Grids of points, as (..., rows, columns, 3), each joined into a smooth sheet."""
    index = np.arange(points.size // 3).reshape(points.shape[:-1])
    quads = np.stack([index[..., :-1, :-1], index[..., :-1, 1:], index[..., 1:, 1:], index[..., 1:, :-1]], -1)
    return Part(points.reshape(-1, 3), quads[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3), surface)


def box(low: Numbers, high: Numbers, surface: Surface) -> Part:
    corners = np.where(np.moveaxis(np.indices((2, 2, 2)), 0, -1), high, low).astype(float)
    return sheets(np.concatenate([np.moveaxis(corners, axis, 0) for axis in range(3)]), surface)


def lathe(radii: Numbers, heights: Numbers, surface: Surface, sides: int = 20) -> Part:
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    x, y = np.outer(radii, np.cos(angles)), np.outer(radii, np.sin(angles))
    return sheets(np.stack([x, y, np.outer(heights, np.ones(sides + 1))], -1), surface)


def ball(centre: Numbers, radii: Numbers, surface: Surface) -> Part:
    angles = np.linspace(0, np.pi, 11)
    unit = lathe(np.sin(angles), -np.cos(angles), surface, 16)
    return replace(unit, vertices=unit.vertices * radii + centre)


def rods(ends: Numbers, radii: Numbers, surface: Surface, sides: int = 6) -> Part:
    """Tubes between pairs of points, as (rod, 2, 3), with one radius or one for each end."""
    ends = np.reshape(ends, (-1, 2, 1, 3))
    along = ends[:, 1:] - ends[:, :1]
    across = np.cross(along, [0.31, 0.57, 0.76])
    first, second = (v / np.linalg.norm(v, axis=-1, keepdims=True) for v in (across, np.cross(along, across)))
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    return sheets(ends + np.reshape(radii, (-1, 1, 1)) * (first * np.cos(angles) + second * np.sin(angles)), surface)
