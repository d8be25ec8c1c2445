"""A generated oil painting: a whirling sky over fields, in thick strokes that follow its currents."""

import cv2
import numpy as np
from jaxtyping import Float

from ..shot.images import Colour

Plane = Float[np.ndarray, "height width"]

# From dark to light.
SKY = ((14, 24, 78), (24, 58, 140), (44, 108, 184), (104, 170, 208), (206, 228, 214))
GLOW = ((96, 160, 176), (214, 214, 130), (250, 214, 70), (255, 240, 170))
HILLS = ((16, 34, 48), (26, 78, 84), (62, 128, 96), (150, 182, 104))
FIELD = ((110, 44, 26), (190, 92, 30), (228, 156, 40), (248, 212, 96))
WHIRLS = ((0.16, 0.2), (0.44, 0.33), (0.66, 0.13), (0.86, 0.32), (0.34, 0.07))  # in widths and heights
LAYERS = ((5.0, 9), (3.4, 8), (2.2, 6))  # each layer's brush radius, in pixels, and its strokes' length, in radii
BRISTLES = 4
SUBPIXEL_BITS = 4


def make_painting(width: int = 768, height: int = 576, seed: int = 0) -> Colour:
    random = np.random.default_rng(seed)
    sketch, currents = composition(width, height, random)
    canvas = np.dstack([sketch, np.zeros((height, width))]).astype(np.uint8)  # the fourth channel is thickness
    for radius, length in LAYERS:
        count = int(0.3 * width * height / (radius**2 * length))
        paths = followed(currents, random.uniform(0, (width - 1, height - 1), (count, 2)), radius, length)
        x, y = paths[:, length // 2].T.astype(int)
        colours = sketch[y, x] * random.lognormal(0, 0.17, (count, 1)) + random.normal(0, 9, (count, 3))
        for path, colour in zip(paths, colours, strict=True):
            brush(canvas, path, colour, radius, random)
    thickness = cv2.GaussianBlur(canvas[..., 3].astype(np.float32), (0, 0), 0.8)
    raking_light = 1 + 0.004 * sum(np.gradient(thickness))
    return (canvas[..., :3] * np.atleast_3d(raking_light)).clip(0, 255).astype(np.uint8)


def ramp(palette: tuple[tuple[int, int, int], ...], level: Plane) -> Float[np.ndarray, "height width 3"]:
    stops = np.linspace(0, 1, len(palette))
    return np.dstack([np.interp(level, stops, channel) for channel in np.transpose(palette)])


def composition(width: int, height: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The colour at each pixel, and the direction of the brush. Both follow the contours of one smooth function."""
    y, x = np.indices((height, width)) / height
    phase = random.uniform(0, 2 * np.pi, 4)
    stream, glow = y + 0.04 * np.sin(7 * x + phase[0]), np.zeros_like(x)
    for index, (across, down) in enumerate(WHIRLS + random.uniform(-0.04, 0.04, (len(WHIRLS), 2))):
        distance = np.hypot(x - across * width / height, y - down)
        stream += (-1) ** index * 0.3 * np.exp(-((distance / 0.14) ** 2))
        glow = np.maximum(glow, (index % 2 == 0) * (1 - distance / 0.09))
    sketch = ramp(SKY, 0.45 + 0.3 * np.sin(30 * stream) + 0.17 * np.sin(73 * stream))
    sketch[glow > 0] = ramp(GLOW, 1.3 * glow)[glow > 0]
    for palette, top, shift in ((HILLS, 0.58, phase[1]), (FIELD, 0.76, phase[2])):
        depth = y - top + 0.05 * np.sin(4.5 * x + shift) + 0.02 * np.sin(13 * x + phase[3])
        ripple = depth + 0.25 * depth * np.sin(19 * x + 9 * y)
        land = depth > 0
        stream[land] = ripple[land]
        sketch[land] = ramp(palette, (14 * depth).clip(0, 1) * (0.6 + 0.35 * np.sin(60 * ripple)))[land]
    down, across = np.gradient(stream)
    return sketch, np.dstack([down, -across]) / (np.hypot(down, across)[..., None] + 1e-12)


def followed(
    currents: np.ndarray, starts: Float[np.ndarray, "stroke 2"], step: float, steps: int
) -> Float[np.ndarray, "stroke step 2"]:
    corner = np.array(currents.shape[1::-1]) - 1
    points = [starts]
    for _ in range(steps - 1):
        x, y = points[-1].T.astype(int)
        points.append((points[-1] + step * currents[y, x]).clip(0, corner))
    return np.stack(points, 1)


def brush(
    canvas: np.ndarray,
    path: Float[np.ndarray, "step 2"],
    colour: np.ndarray,
    radius: float,
    random: np.random.Generator,
) -> None:
    """A body of paint, then the ridges that bristles leave in it, which close in towards the ends."""

    def line(points: np.ndarray, paint: np.ndarray, thickness: float, breadth: int) -> None:
        fixed = (points * 2**SUBPIXEL_BITS).astype(np.int32)
        cv2.polylines(canvas, [fixed], False, [*paint.tolist(), thickness], breadth, cv2.LINE_AA, SUBPIXEL_BITS)

    thickness = random.uniform(60, 170)
    line(path, colour, thickness, round(1.5 * radius))
    sideways = np.gradient(path, axis=0)[:, ::-1] * (1, -1) * np.sin(np.linspace(0.6, 2.7, len(path)))[:, None]
    for offset, load in zip(np.linspace(-0.8, 0.8, BRISTLES), random.uniform(-1, 1, BRISTLES), strict=True):
        line(path + offset * sideways, colour * (1 + 0.16 * load), thickness + 55 * load, 1)
