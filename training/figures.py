"""People and animals: prepared meshes, bent at random, and jointed figures in any pose. They face -y."""

from dataclasses import replace

import numpy as np

from .shapes import Surface, Thing, ball, bounds, moved, rods
from .stock import Stock


def person(stock: Stock) -> Thing:
    figure = bent(stock, stock.model("person")) if stock.chance(0.7) else jointed_person(stock)
    return moved(figure, scale=stock.uniform([0.9, 0.9, 0.92], [1.25, 1.25, 1.08]))


def animal(stock: Stock) -> Thing:
    figure = bent(stock, stock.model("animal")) if stock.chance(0.65) else jointed_animal(stock)
    return furred(stock, figure) if stock.chance(0.5) else figure


def bent(stock: Stock, figure: Thing) -> Thing:
    """Smooth waves lean the body, and swing its two sides against each other as in a stride."""
    height = bounds(figure)[1, 2]
    waves, phases = stock.normal(0, 2.5 / height, (3, 3)), stock.uniform(0, 6.3, 3)
    stride = stock.normal(0, 0.12)

    def bend(points: np.ndarray) -> np.ndarray:
        swing = stride * np.tanh(points[:, 0] * 25) * np.maximum(0, 1 - 2.2 * points[:, 2] / height) * height
        return points + np.sin(points @ waves + phases) * [0.04, 0.05, 0] * height + np.outer(swing, [0, 1, 0])

    return [replace(part, vertices=bend(part.vertices)) for part in figure]


def furred(stock: Stock, figure: Thing) -> Thing:
    part = max(figure, key=lambda part: len(part.triangles))
    length = bounds(figure)[1, 2] * stock.uniform(0.01, 0.03)
    corners = part.vertices[stock.rng.choice(part.triangles, 5000)]
    roots = (corners * stock.rng.dirichlet([1, 1, 1], 5000)[..., None]).sum(1)
    hairs = np.stack([roots, roots + stock.normal([0, 0.7, -0.7], 1, roots.shape) * length], 1)
    return [*figure, rods(hairs, [length / 7, 0], part.surface, 3)]


def limb(stock: Stock, root: np.ndarray, length: float, radius: float, swing: float, *surfaces: Surface) -> Thing:
    """A chain that hangs from its root, with one segment for each surface."""
    parts, direction = [], np.array([0.0, 0, -1])
    for surface in surfaces:
        direction = direction + stock.normal(0, swing, 3) * [0.5, 1, 0.6]
        tip = root + length * direction / np.linalg.norm(direction)
        parts += [ball(root, radius, surface), rods([root, tip], [radius, 0.75 * radius], surface, 10)]
        root, radius = tip, 0.75 * radius
    return [*parts, ball(root - [0, radius / 2, 0], radius * np.array([1, 2, 1]), surfaces[-1])]


def jointed_person(stock: Stock) -> Thing:
    skin, top, trousers = stock.skin(), stock.surface("clothes"), stock.surface("clothes")
    lean, swing = stock.normal(0, 0.07, 3) * [1, 1.5, 0], stock.uniform(0.1, 0.6)
    hair = stock.surface("fur", np.array([0.3, 0.17, 0.08]) * stock.spread(0.05, 1.3))
    parts = [
        ball([0, 0, 0.97], [0.18, 0.13, 0.18], trousers),
        ball(lean * 0.5 + [0, 0, 1.18], [0.17, 0.125, 0.3], top),
        ball(lean + np.array([0, 0, 1.35]), [0.2, 0.12, 0.15], top),
        ball(lean + np.array([0, 0, 1.52]), [0.05, 0.05, 0.1], skin),
        ball(lean + np.array([0, -0.02, 1.64]), [0.08, 0.095, 0.115], skin),
        ball(lean + np.array([0, 0.02, 1.67]), [0.092, 0.1, stock.uniform(0.1, 0.14)], hair),
    ]
    sleeve, shin = (skin if stock.chance(0.4) else cloth for cloth in (top, trousers))
    for side in (-1, 1):
        parts += limb(stock, lean + np.array([side * 0.2, 0, 1.41]), 0.3, 0.058, 1.6 * swing, top, sleeve)
        parts += limb(stock, np.array([side * 0.09, 0, 0.92]), 0.45, 0.092, 0.7 * swing, trousers, shin)
    if stock.chance(0.3):
        parts.append(rods([[0, 0, 1.1], [0, 0, stock.uniform(0.3, 0.7)]], [0.16, stock.uniform(0.22, 0.35)], top, 14))
    return parts


def jointed_animal(stock: Stock) -> Thing:
    fur, legs, girth = stock.surface("fur"), stock.uniform(0.1, 0.35), stock.uniform(0.15, 0.28)
    head, skull = np.array([stock.normal(0, 0.1), -0.55, 2 * legs + stock.uniform(0.1, 0.45)]), stock.uniform(0.12, 0.2)
    dark = stock.surface("plain", np.full(3, 0.02))
    parts = [
        ball([0, 0, 2 * legs], [girth, 0.55, girth * 1.1], fur),
        rods([[0, -0.3, 2 * legs], head], [0.8 * girth, 0.7 * skull], fur, 10),
        ball(head, skull, fur),
        ball(head - skull * np.array([0, 0.8, 0.3]), skull * np.array([0.5, stock.uniform(0.4, 1), 0.4]), fur),
        *limb(stock, np.array([0, 0.52, 2 * legs + 0.05]), 0.2, 0.04, 1.5, fur, fur),
    ]
    for side in (-1, 1):
        parts.append(rods(head + skull * np.array([[side * 0.5, 0, 0.6], [side * 0.9, 0, 1.6]]), [0.4 * skull, 0], fur))
        parts.append(ball(head + skull * np.array([side * 0.4, -0.8, 0.25]), 0.16 * skull, dark))
        for end in (-0.33, 0.33):
            parts += limb(stock, np.array([side * girth / 2, end, 2 * legs]), legs, 0.09, 0.3, fur, fur)
    return moved(parts, scale=stock.spread(0.4, 1.5))
