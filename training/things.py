"""Procedural objects, each standing on the origin and facing -y."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from .shapes import Part, Thing, ball, box, lathe, moved, rods, sheets
from .stock import Stock


def trinket(stock: Stock) -> Thing:
    """Something that a hand could hold."""
    surface, size = stock.surface("object"), stock.uniform([0.03, 0.02, 0.05], [0.12, 0.1, 0.3])
    surface = replace(surface, size=surface.size / 2)
    match stock.integer(8):
        case 0:
            return [box(size * [-1, -1, 0], size, surface)]
        case 1:
            radii = size[0] * stock.uniform(0.8, 1.2, 3)
            return [ball([0, 0, radii[2]], radii, surface)]
        case 2 | 3:
            heights = np.linspace(0, 1, 14)
            radii = np.interp(heights, [0, 0.5, 0.75, 1], stock.uniform([0.5, 0.4, 0.1, 0], 1)) * size[1] * 0.7
            return [lathe([*radii, 0], np.append(heights, 1) * size[2], surface)]
        case 4:
            return [
                lathe([size[1], size[1] * stock.rng.choice([0, 0.6, 1]), 0], np.array([0, 1, 1]) * size[2], surface)
            ]
    return stock.model("trinket")


def picture(stock: Stock, width: float) -> Thing:
    """Flat, whatever it shows. Its lower edge is on the origin."""
    face = replace(stock.surface("picture", np.full(3, 0.6)), strength=1, size=1)
    frame = box([-0.04, 0.004, -0.04], [1.04, 0.02, 1.04], stock.surface("plain"))
    parts = moved([box([0, 0, 0], [1, 0.01, 1], face), frame], [-0.5, -0.02, 0])
    return moved(parts, scale=[width, 1, width * stock.uniform(0.6, 1.3)])


def table(stock: Stock) -> Thing:
    (x, y), top, leg = stock.uniform([0.4, 0.3], [1.1, 0.6]), stock.surface("floor"), stock.surface("plain")
    legs = [[[i * (x - 0.06), j * (y - 0.06), z] for z in (0, 0.72)] for i in (-1, 1) for j in (-1, 1)]
    return [box([-x, -y, 0.71], [x, y, 0.75], replace(top, size=top.size / 2)), rods(legs, 0.03, leg)]


def chair(stock: Stock) -> Thing:
    frame, seat, top = stock.surface("plain"), stock.surface("object"), stock.uniform(0.75, 1)
    legs = [[[x, y, 0], [x, y, z]] for x in (-0.2, 0.2) for y, z in [(-0.2, 0.45), (0.2, top)]]
    back = box([-0.22, 0.17, stock.uniform(0.45, top - 0.08)], [0.22, 0.21, top], seat)
    return [rods(legs, stock.uniform(0.012, 0.03), frame), box([-0.23, -0.23, 0.4], [0.23, 0.23, 0.46], seat), back]


def window(stock: Stock) -> Thing:
    """Bright panes, as daylight looks from indoors."""
    half, pane = stock.uniform(0.5, 2), stock.surface("land", np.full(3, stock.uniform(0.7, 3)))
    bars = [[[x, -0.06, 0.9], [x, -0.06, 2.2]] for x in np.linspace(-half, half, stock.integer(2, 6))]
    rails = [[[-half, -0.06, z], [half, -0.06, z]] for z in (0.9, 2.2)]
    return [box([-half, -0.05, 0.9], [half, 0, 2.2], pane), rods(bars + rails, 0.035, stock.surface("plain"))]


def shelves(stock: Stock) -> Thing:
    half, wood, levels = stock.uniform(0.4, 1), stock.surface("object"), np.arange(stock.integer(3, 7)) * 0.38
    parts = [box([x - 0.01, -0.16, 0], [x + 0.01, 0.16, levels[-1]], wood) for x in (-half, half)]
    covers = [stock.surface("object") for _ in range(5)]
    for z in levels:
        parts.append(box([-half, -0.16, z], [half, 0.16, z + 0.025], wood))
        for left, right in pairwise(np.sort(stock.uniform(-half, half, 12))):
            if stock.chance(0.6):
                corner = [left, stock.uniform(-0.15, 0), z]
                parts.append(box(corner, [right, 0.15, z + stock.uniform(0.1, 0.3)], covers[stock.integer(5)]))
    return parts


def cabinets(stock: Stock) -> Thing:
    door, count = stock.surface("object"), stock.integer(2, 6)
    rows = [(-0.3, 0.08, 0.86), (0, 1.45, 2.15)][: stock.integer(1, 3)]
    edges = (np.arange(count + 1) - count / 2) * 0.55
    doors = [box([a + 0.006, y, low], [b, 0.3, high], door) for a, b in pairwise(edges) for y, low, high in rows]
    return [*doors, box([edges[0], -0.33, 0.86], [edges[-1], 0.3, 0.9], stock.surface("object"))]


def stairs(stock: Stock) -> Thing:
    half, surface = stock.uniform(0.5, 2), stock.surface("floor")
    return [
        box([-half, 0.3 * i, 0], [half, 0.3 * i + 0.3, 0.17 * (i + 1)], surface) for i in range(stock.integer(3, 12))
    ]


def foliage(stock: Stock, centres: np.ndarray, radius: float, count: int) -> list[Part]:
    tint, leaf = stock.green(), radius * stock.uniform(0.07, 0.16)
    parts = []
    for shade in (0.6, 1.4):
        offsets = stock.normal(size=(count, 3))
        offsets *= radius * stock.uniform(0.5, 1, (count, 1)) / np.linalg.norm(offsets, axis=1, keepdims=True)
        corners = (stock.rng.choice(centres, count) + offsets)[:, None] + stock.normal(0, leaf, (count, 3, 3))
        parts.append(
            Part(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3), stock.surface("land", tint * shade))
        )
    return parts


def tree(stock: Stock) -> Thing:
    height, bark = stock.uniform(4, 12), stock.surface("fur", np.array([0.12, 0.09, 0.06]) * stock.uniform(0.4, 2))
    fork = np.array([*stock.normal(0, 0.2, 2), height * stock.uniform(0.25, 0.5)])
    tips = stock.normal([0, 0, 0.7 * height], height * np.array([0.13, 0.13, 0.14]), (12, 3))
    twigs = np.repeat(tips, 5, 0)
    parts = [
        rods([[0, 0, -1], fork], height * np.array([0.028, 0.02]), bark, 8),
        rods([[fork, tip] for tip in tips], height * np.array([0.012, 0.005]), bark),
        rods(np.stack([twigs, twigs + stock.normal(0, height / 10, twigs.shape)], 1), [0.03, 0.01], bark, 3),
    ]
    return parts + (foliage(stock, tips, height / 6, stock.integer(800, 3000)) if stock.chance(0.88) else [])


def bush(stock: Stock) -> Thing:
    return foliage(stock, stock.normal([0, 0, 0.4], [stock.uniform(0.2, 1), 0.25, 0.2], (6, 3)), 0.45, 1200)


def rock(stock: Stock) -> Thing:
    part = ball([0, 0, 0], stock.uniform(0.5, 1.2, 3), stock.surface("land"))
    lumps = 0.15 * np.sin(part.vertices @ stock.normal(0, 3, (3, 3)))
    return moved([replace(part, vertices=part.vertices + lumps)], scale=stock.spread(0.3, 2.5))


def lattice(stock: Stock) -> Thing:
    """A truss: a mast, a crane, an arch or a raised track."""
    steps, width, surface = stock.integer(6, 22), stock.uniform(0.4, 1.3), stock.surface("plain")
    lean = stock.uniform(0, 1.3) * stock.chance(0.7) + np.arange(steps) * stock.uniform(0, 0.16) * stock.chance(0.6)
    spine = np.cumsum(np.stack([np.sin(lean), 0 * lean, np.cos(lean)], 1), 0) * 1.6 - [0, 0, 1.6]
    across = np.stack([np.cos(lean), 0 * lean, -np.sin(lean)], 1)
    rails = np.stack([spine + width * (i * across + [0, j, 0]) for i, j in [(-1, -1), (-1, 1), (1, 1), (1, -1)]])
    beside, radius = np.roll(rails, 1, 0), stock.uniform(0.04, 0.14)
    posts = [[point, point * [1, 1, 0] + [0, stock.normal(), -2]] for point in spine[2::3]]
    return [
        rods(np.stack([rails[:, :-1], rails[:, 1:]], 2), 1.5 * radius, surface),
        rods(np.stack([rails, beside], 2), radius, surface),
        rods(np.stack([rails[:, :-1], beside[:, 1:]], 2), 0.7 * radius, surface),
        rods(posts, 2 * radius, surface),
    ]


def fence(stock: Stock) -> Thing:
    half, height, surface = stock.uniform(1, 5), stock.uniform(0.8, 2), stock.surface("plain")
    bars = [[[x, 0, 0], [x, 0, height]] for x in np.arange(-half, half, stock.spread(0.12, 1))]
    rails = [[[-half, 0, z], [half, 0, z]] for z in np.linspace(0.15, height, stock.integer(2, 6))]
    return [rods(bars + rails, stock.uniform(0.012, 0.04), surface)]


def pole(stock: Stock) -> Thing:
    height, surface = stock.uniform(1, 7), stock.surface("plain")
    top = (
        moved(picture(stock, 0.7), [0, -0.08, height - 0.3])
        if stock.chance(0.4)
        else [ball([0, 0, height], 0.17, surface)]
    )
    return [rods([[0, 0, 0], [0, 0, height]], stock.spread(0.035, 0.2), surface, 10), *top]


def building(stock: Stock) -> Thing:
    (x, y), height = stock.uniform(3, 10, 2), stock.spread(3.5, 30)
    wall, trim = stock.surface("facade"), stock.surface("wall")
    parts = [box([-x, -y, -2], [x, y, height], replace(wall, strength=stock.uniform(0.8, 1)))]
    if stock.chance(0.5):
        parts += [box([-x - 0.2, -y - 0.3, z], [x + 0.2, y + 0.2, z + 0.3], trim) for z in np.arange(3, height, 3)]
    if stock.chance(0.3):
        parts += [box([i - 0.25, -y - 0.5, 0], [i + 0.25, -y, height], trim) for i in np.linspace(-x, x, 5)]
    if stock.chance(0.4):
        parts += moved(
            picture(stock, stock.uniform(1.5, 3)), [stock.uniform(-x, x) / 2, -y - 0.05, stock.uniform(0, 2)]
        )
    if height < 14 and stock.chance(0.6):
        eaves = [(-y - 0.5, 0), (0, 0.6 * y), (y + 0.5, 0)]
        roof = np.array([[[i, j, height + z] for j, z in eaves] for i in (-x - 0.4, x + 0.4)])
        parts.append(sheets(roof, stock.surface("floor")))
    return parts
