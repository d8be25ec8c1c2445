"""What stands in the generated scene: houses round a paved yard, with crates and balls between them."""

import colorsys

import numpy as np

from .solids import Box, Solid, Sphere
from .textures import Material

HALF_WIDTH = 7.0  # the yard spans this far from the origin, along x and y
CEILING = 3.4
# Where things stand, give or take a little. Everything at y < -2.5 is left clear for cameras.
SPOTS = ((-1.3, -1.4), (1.2, -1.0), (-0.1, 0.7), (2.9, 0.8), (-2.9, 0.6), (1.4, 2.9), (-1.6, 3.2), (4.4, 3.6),
         (-4.6, 3.9), (0.1, 5.2), (4.6, -1.4), (-4.8, -1.3))  # fmt: skip
GOLDEN_TURN = 0.382  # hues this far apart differ from all their neighbours


def hsv(hue: float, saturation: float, value: float) -> tuple[float, float, float]:
    return colorsys.hsv_to_rgb(hue % 1, saturation, value)


def slab(height: float, material: Material) -> Box:
    """Its middle is at that height, and it is a metre thick."""
    return Box(np.array([0, 0, height]), np.array([HALF_WIDTH + 4, HALF_WIDTH + 4, 0.5]), 0.0, material)


def paving(random: np.random.Generator) -> Box:
    return slab(-0.5, Material(hsv(random.uniform(0.06, 0.12), 0.36, 0.78), (0.4, 0.36, 0.3), (0.42, 0.42), 0.08, 0.24))


def ceiling(random: np.random.Generator) -> Box:
    return slab(CEILING + 0.5, Material(hsv(random.random(), 0.15, 1.0), (0.5, 0.35, 0.2), (0.9, 0.9), 0.14, 0.2))


def houses(random: np.random.Generator) -> list[Solid]:
    """Four to a side, each set back by its own amount."""
    solids: list[Solid] = []
    for side in range(4):
        yaw = side * np.pi / 2
        forward, right = np.array([-np.sin(yaw), np.cos(yaw), 0]), np.array([np.cos(yaw), np.sin(yaw), 0])
        for house in range(4):
            height, hue = random.uniform(CEILING + 0.1, 5.2), (0.11, 0.02, 0.14, 0.52, 0.95)[(side + house) % 5]
            plaster = hsv(hue + random.uniform(-0.025, 0.025), random.uniform(0.3, 0.55), 0.92)
            pitch = (4 / random.integers(3, 6), height / 3)
            windows = Material(hsv(random.uniform(0.45, 0.62), 0.6, 0.42), plaster, pitch, 0.5, 0.6)
            centre = (HALF_WIDTH + 1.5 + random.uniform(0, 0.9)) * forward + (4 * house - 6) * right
            solids.append(Box(centre + np.array([0, 0, height / 2]), np.array([2, 1.5, height / 2]), yaw, windows))
    return solids


def mosaic(hue: float, pitch: float) -> Material:
    return Material(hsv(hue, 0.66, 0.84), hsv(hue, 0.22, 0.92), (pitch, pitch), 0.12, 0.42)


def furniture(random: np.random.Generator) -> list[Solid]:
    """Balls, crates, and pillars that carry a ball. The far ones are the larger."""
    solids: list[Solid] = []
    first_hue, first_kind = random.random(), random.integers(3)
    for index, spot in enumerate(SPOTS):
        x, y = spot + random.uniform(-0.25, 0.25, 2)
        size, hue = float(random.uniform(0.36, 0.48) + 0.04 * y), first_hue + GOLDEN_TURN * index
        material, yaw = mosaic(hue, size / 2), random.uniform(0, np.pi / 2)
        match (first_kind + index) % 3:
            case 0:
                solids.append(Sphere(np.array([x, y, 1.2 * size]), 1.2 * size, material))
            case 1:
                solids.append(Box(np.array([x, y, size]), np.full(3, size), yaw, material))
            case _:
                solids.append(Box(np.array([x, y, 1.5 * size]), size * np.array([0.5, 0.5, 1.5]), yaw, material))
                solids.append(Sphere(np.array([x, y, 3.7 * size]), 0.7 * size, mosaic(hue + 0.5, size / 3)))
    return solids


def flying_ball(number: int) -> Sphere:
    """Where the one moving thing is at that frame. It bobs up and down, which no camera's travel can explain."""
    centre = np.array([0.9 * np.sin(0.05 * number - 0.5), -1.9, 1.35 + 0.3 * np.sin(0.16 * number)])
    return Sphere(centre, 0.3, mosaic(0.0, 0.13))
