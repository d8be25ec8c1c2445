"""Procedural surfaces. Detail fades out as it nears a pixel's size, so nothing aliases from any distance."""

from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float

Values = Float[np.ndarray, "ray"]
Colours = Float[np.ndarray, "3 ray"]  # RGB, about 0 to 1
Places = Float[np.ndarray, "2 ray"]  # on a surface

LATTICE = 251  # cells to a side. Octaves are turned against each other, so their sum never repeats
OCTAVES = (0.9, 0.37, 0.15, 0.061, 0.025, 0.011)  # cell sizes, in metres
ROW = 1024


@dataclass(frozen=True)
class Material:
    """Tiles, each of its own tint, set in a ground. With wide margins they are a wall's windows."""

    tile: tuple[float, float, float]
    ground: tuple[float, float, float]
    pitch: tuple[float, float]  # metres from one tile to the next
    margin: float  # the ground's share of the pitch
    variety: float  # how much the tiles' tints differ


def random_lattice(random: np.random.Generator) -> Float[np.ndarray, "row column 3"]:
    """Mostly light and dark, with a little hue."""
    shade, hue = random.uniform(-1, 1, (LATTICE, LATTICE, 1)), random.uniform(-1, 1, (LATTICE, LATTICE, 3))
    return (0.8 * shade + 0.35 * hue).astype(np.float32)


def looked_up(table: np.ndarray, places: Places) -> Float[np.ndarray, "channel ray"]:
    """Bilinear samples of a table that wraps around."""
    count = places.shape[1]
    # OpenCV takes only two-dimensional maps, with short sides.
    x, y = np.pad(places.astype(np.float32), ((0, 0), (0, ROW - count % ROW))).reshape(2, -1, ROW)
    return cv2.remap(table, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP).reshape(x.size, -1)[:count].T


def grain(lattice: np.ndarray, places: Places, footprint: Values) -> Colours:
    """Fractal noise around zero. `footprint` is a pixel's size on the surface."""
    total = np.zeros((3, places.shape[1]), np.float32)
    for octave, cell in enumerate(OCTAVES):
        strength = (cell / footprint - 1.2).clip(0, 1)
        if strength.any():
            cosine, sine = np.cos(1 + octave) / cell, np.sin(1 + octave) / cell
            total += strength * looked_up(lattice, np.array([[cosine, -sine], [sine, cosine]], np.float32) @ places)
    return total


def tile_cover(cells: Places, width: Places, margin: float) -> Values:
    """The share of a pixel, `width` cells across, that lies on tiles: the difference of the pattern's integral."""

    def integral(at: Places) -> Places:
        whole = np.floor(at)
        return whole * (1 - margin) + (at - whole - margin / 2).clip(0, 1 - margin)

    return ((integral(cells + width / 2) - integral(cells - width / 2)) / width).prod(0)


def surface_colour(material: Material, lattice: np.ndarray, places: Places, footprint: Values) -> Colours:
    tile, ground, pitch = (np.array(v, np.float32)[:, None] for v in (material.tile, material.ground, material.pitch))
    cells, width = places / pitch, 1.3 * footprint / pitch
    edge = np.rint(cells)
    tint = looked_up(lattice, edge - 0.5 + ((cells - edge) / width).clip(-0.5, 0.5))
    tint = tint * (material.variety * (2 - 2 * width.max(0)).clip(0, 1))
    colour = ground + tile_cover(cells, width, material.margin) * (tile * (1 + tint) - ground)
    return colour * (1 + 0.13 * grain(lattice, places, footprint))


def sky_colour(lattice: np.ndarray, directions: Float[np.ndarray, "3 ray"], spread: float) -> Colours:
    """`spread` is a pixel's angle."""
    height = directions[2].clip(0, 1)
    zenith, horizon = np.array([[[0.16], [0.42], [0.85]], [[0.62], [0.80], [0.95]]], np.float32)
    clear = horizon + np.sqrt(height) * (zenith - horizon)
    clouds = grain(lattice, directions[:2] / (height + 0.3), 0.02 + 2 * spread / (height + 0.3) ** 2)[0]
    return clear + (0.7 * clouds).clip(0, 0.9) * (1 - clear)
