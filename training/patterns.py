"""Procedural textures: square, repeating, with values from 0 to 1."""

import cv2
import numpy as np
from jaxtyping import Float
from numpy.random import Generator

Pattern = Float[np.ndarray, "side side 3"]

SIDE = 256
ROWS, COLUMNS = np.mgrid[:SIDE, :SIDE] / SIDE


def noise(rng: Generator, falloff: float, stretch: float = 1.0, side: int = SIDE) -> Float[np.ndarray, "side side"]:
    """Fractal noise of unit deviation. A greater falloff is smoother."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], stretch * np.fft.rfftfreq(side)) * side
    field = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(side, side))) / np.maximum(frequency, 1.5) ** falloff)
    return (field - field.mean()) / field.std()


def grain(rng: Generator) -> Pattern:
    """Plaster, asphalt, grass, fur or wood."""
    field = noise(rng, rng.uniform(0.4, 1.5), rng.choice([1, 1, 1, 6, 15]))
    if rng.random() < 0.3:
        field = np.sin(field * rng.uniform(1, 4)) + 0.5 * noise(rng, 0.5)
    return 0.5 + 0.16 * field[..., None] + rng.normal(0, 0.02, 3) * noise(rng, 1.3)[..., None]


def tiles(rng: Generator) -> Pattern:
    """Bricks, planks, paving or ceiling panels."""
    down, across = [(4, 4), (8, 8), (16, 6), (12, 2), (10, 1), (2, 2)][rng.integers(6)]
    y = ROWS * down
    x = COLUMNS * across + rng.choice([0, 0.5]) * np.floor(y)
    shades = rng.normal(0.5, rng.uniform(0, 0.12), (down, across, 1)) + rng.normal(0, 0.01, (down, across, 3))
    if rng.random() < 0.15:
        shades += 0.3 * (-1.0) ** np.indices((down, across, 1)).sum(0)
    image = shades[y.astype(int), x.astype(int) % across] + rng.uniform(0.1, 0.5) * (grain(rng) - 0.5)
    gap = rng.uniform(0.004, 0.012)
    image[(y % 1 < gap * down) | (x % 1 < gap * across)] = rng.choice([0.15, 0.3, 0.75])
    return image


def cloth(rng: Generator) -> Pattern:
    """Stripes, checks, dots or blotches."""
    across, down = (np.sin(axis * 2 * np.pi * rng.integers(2, 12)) for axis in (COLUMNS, ROWS))
    field = [across, down, np.sign(across) + np.sign(down), across * down, noise(rng, 2), noise(rng, 1.4)][
        rng.integers(6)
    ]
    palette = rng.uniform(0.1, 0.9, (3, rng.choice([1, 3]))) * np.ones(3)
    return palette[np.digitize(field, np.sort(rng.uniform(-0.8, 0.8, 2)))] + 0.3 * (grain(rng) - 0.5)


def poster(rng: Generator) -> Pattern:
    """Signs, labels and packaging."""

    def ink() -> list[float]:
        return (rng.random(rng.choice([1, 3])) * np.ones(3) * 255).tolist()

    image = np.full((SIDE, SIDE, 3), ink(), np.uint8)
    for _ in range(rng.integers(5)):
        first, second = rng.integers(0, SIDE, (2, 2)).tolist()
        cv2.rectangle(image, first, second, ink(), -1)
        cv2.circle(image, second, int(rng.integers(50)), ink(), -1)
    for _ in range(rng.integers(2, 9)):
        word = "".join(rng.choice(list("ABCDEGHKMNORSTaeilnorstu 0123"), 9))
        cv2.putText(
            image, word, rng.integers(0, [80, SIDE]).tolist(), int(rng.integers(4)), rng.uniform(0.5, 2), ink(), 2
        )
    return image / 255


def facade(rng: Generator) -> Pattern:
    """Four storeys of windows."""
    across = rng.integers(3, 8)
    x, y = COLUMNS * across, ROWS * 4
    outside = np.maximum(abs(x % 1 - 0.5) - rng.uniform(0.15, 0.45), abs(y % 1 - 0.5) - rng.uniform(0.2, 0.4))
    image = 0.55 + 0.25 * (grain(rng) - 0.5)
    image[outside < 0.04] = rng.uniform(0.2, 0.9)
    glass = rng.uniform(0.05, 0.35, (4, across, 1))[y.astype(int), x.astype(int)] * [0.9, 1, 1.15]
    return np.where(((outside < 0) & (abs(x % 1 - 0.5) > 0.015))[..., None], glass, image)


def clouds(rng: Generator) -> Pattern:
    cover = rng.uniform(0.3, 1.2) * (noise(rng, rng.uniform(1.5, 2), side=2 * SIDE) + rng.normal(0, 1))
    return np.stack([cover, 0.8 + 0.12 * noise(rng, 1.8, side=2 * SIDE), cover], -1)


PATTERNS = {maker.__name__: maker for maker in (grain, tiles, cloth, poster, facade, clouds)}
