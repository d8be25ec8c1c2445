"""The kinds of scene, and which of them each seed makes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from . import things
from .figures import animal, person
from .scene import Scene, heading
from .shapes import Numbers, Thing, bounds, box, moved, sheets
from .stock import Stock


def model(kind: str) -> Callable[[Stock], Thing]:
    return lambda stock: stock.model(kind)


def enclosure(stock: Stock, x: float, y: float) -> Scene:
    """Floor, ceiling and four walls with doorways to further walls."""
    height, wall = stock.uniform(2.4, 3.2) + 0.15 * min(x, y) * stock.uniform(), stock.surface("wall")
    scene = Scene(stock, np.array([[0.2 - x, 0.2 - y, 0.7], [x - 0.2, y - 0.2, 1.8]]), indoors=True)
    scene.parts.append(box([-x - 3, -y - 3, -0.1], [x + 3, y + 3, 0], stock.surface("floor")))
    scene.shell.append(box([-x - 3, -y - 3, -1], [x + 3, y + 3, height], stock.surface("wall")))
    for side, (half, away) in enumerate([(x, y), (y, x)] * 2):
        wall, door = stock.surface("wall") if stock.chance(0.25) else wall, stock.uniform(-half, half - 1)
        gap = stock.uniform(0.8, 1.8) * stock.chance(0.55)
        spans = [(-half, door, 0), (door, door + gap, 2.05), (door + gap, half, 0)]
        parts = [box([a, away, z], [b, away + 0.15, height], wall) for a, b, z in spans if b > a]
        trim = stock.surface("plain")
        parts += [box([a, away - 0.015, 0], [b, away, 0.09], trim) for a, b, _ in spans[::2] if b > a]
        for spot in stock.uniform(-half, half, stock.integer(int(2 + half))):
            if abs(spot - door - gap / 2) > 0.5 + gap / 2:
                parts += moved(things.picture(stock, stock.uniform(0.3, 1)), [spot, away, stock.uniform(1, 1.6)])
        if stock.chance(0.3):
            parts.append(box([door - 0.6, away - stock.uniform(0.2, 0.8), 0], [door, away, height], wall))
        scene.parts += moved(parts, yaw=side * np.pi / 2)
    return scene


def line_walls(scene: Scene, x: float, y: float, density: float) -> None:
    stock = scene.stock
    for side, (half, away) in enumerate([(x, y), (y, x)] * 2):
        for spot in stock.uniform(-half, half, stock.rng.poisson(density * half)):
            make = [things.shelves, things.cabinets, things.table, *[model("furniture")] * 4][stock.integer(7)]
            thing, yaw = make(stock), side * np.pi / 2
            at = spot * heading(yaw, 0) + (away - bounds(thing)[1, 1]) * heading(yaw + np.pi / 2, 0)
            scene.clutter(scene.place(thing, at, yaw), 5 if make is things.table else 0)


def room(stock: Stock) -> Scene:
    x, y = stock.spread(1.7, 6), stock.spread(2, 6)
    scene = enclosure(stock, x, y)
    line_walls(scene, x, y, stock.uniform(0.2, 1.2))
    for _ in range(stock.integer(3)):
        spot = stock.uniform(-0.6, 0.6, 2) * [x, y]
        scene.clutter(scene.place(things.table(stock), spot, stock.integer(2) * np.pi / 2, interest=2), 9)
    scene.scatter(model("furniture"), int(2 + x * y / 2), [x, y], interest=1)
    scene.scatter(person, stock.rng.choice([0, 2, 4, 12]), [0.8 * x, 0.8 * y], interest=3)
    scene.scatter(animal, 1, [0.6 * x, 0.6 * y], interest=4)
    return scene


def corridor(stock: Stock) -> Scene:
    x, y = stock.uniform(0.8, 2), stock.uniform(4, 14)
    scene = enclosure(stock, x, y)
    line_walls(scene, x, y, stock.uniform(0, 0.3))
    scene.scatter(person, 2, [0.6 * x, y], interest=1)
    scene.scatter(things.stairs, 1, [0, y])
    scene.portraits = 0.15
    return scene


def still_life(stock: Stock) -> Scene:
    """Small things, or an animal, seen from close by."""
    x, y = stock.uniform(1.5, 3, 2)
    scene = enclosure(stock, x, y)
    line_walls(scene, x, y, stock.uniform(0, 1))
    area, top = stock.uniform(0.35, 1, 2), stock.surface("wall" if stock.chance(0.5) else "floor")
    scene.place([box([*-area, 0.7], [*area, 0.75], replace(top, size=top.size / 2))], [0, 0], 0)
    if stock.chance(0.4):
        scene.place([box([-x, area[1], 0], [x, area[1] + 0.1, 2.4], stock.surface("wall"))], [0, 0], 0)
    if stock.chance(0.35):
        pet = animal(stock)
        scene.place(moved(pet, scale=0.6 / np.ptp(bounds(pet), axis=0).max()), [0, 0, 0.75], interest=30)
    for _ in range(int(stock.spread(4, 90))):
        thing = moved(things.trinket(stock), scale=stock.spread(0.7, 1.5))
        scene.place(thing, [*stock.uniform(-0.8, 0.8, 2) * area, 0.75], interest=1)
    scene.portraits = 1
    return scene


def hall(stock: Stock) -> Scene:
    """Laid tables with chairs round them, and often a crowd."""
    x, y = stock.uniform(2, 5.5, 2)
    scene, table, chair = enclosure(stock, x, y), things.table(stock), things.chair(stock)
    for yaw, away in [(0, y), (np.pi / 2, x)]:
        scene.parts += moved(moved(things.window(stock), [0, away, 0]), yaw=yaw)
    line_walls(scene, x, y, stock.uniform(0.8, 2))
    for spot in stock.uniform(-0.7, 0.7, (int(1 + x * y / 4), 2)) * [x, y]:
        extent = scene.place(table, spot, 0, interest=3)
        scene.clutter(extent, 10)
        for yaw in stock.rng.integers(4, size=0 if extent is None else 5) * np.pi / 2:
            seat = spot + heading(yaw + np.pi / 2, 0)[:2] * (bounds(table)[1, :2] + 0.15) + stock.normal(0, 0.1, 2)
            scene.place(chair, seat, yaw + stock.normal(0, 0.3))
    scene.scatter(person, stock.rng.choice([0, 8, 20]), [0.9 * x, 0.9 * y], interest=2)
    return scene


def display(stock: Stock) -> Scene:
    """Things packed one behind another, on a table or on tiers, and seen together."""
    scene, rise, surface = enclosure(stock, 2.5, 2.5), stock.uniform(0, 0.12) * stock.chance(0.6), stock.surface("wall")
    line_walls(scene, 2.5, 2.5, 0.7)
    favourite = things.trinket(stock)
    for tier in range(-2, 3):
        y, z = 0.22 * tier, 0.75 + rise * (tier + 2)
        scene.parts.append(box([-0.9, y - 0.11, 0], [0.9, y + 0.11, z], surface))
        for x in stock.uniform(-0.8, 0.8, stock.integer(4, 14)):
            thing = moved(favourite if stock.chance(0.3) else things.trinket(stock), scale=stock.uniform(0.6, 1.2))
            scene.place(thing, [x, y + stock.normal(0, 0.04), z])
    if stock.chance(0.6):
        scene.place([box([-1.5, 0.6, 0], [1.5, 0.7, 2.2], stock.surface("clothes"))], [0, 0], 0)
    scene.subjects = [np.array([[-0.35, -0.35, 0.6 + 2 * rise], [0.35, 0.35, 0.95 + 2 * rise]])]
    scene.reach[1, 1], scene.portraits = -0.5, 1
    return scene


def open_air(stock: Stock, x: float, y: float, relief: float) -> Scene:
    """Ground out to the horizon, on a grid that is finest in the middle."""
    waves = stock.normal(size=(14, 2)) * np.geomspace(0.002, 0.4, 14)[:, None]
    phases, heights = stock.uniform(0, 6.3, 14), relief / np.geomspace(0.002, 0.4, 14)

    def ground(x: Numbers, y: Numbers) -> np.ndarray:
        return np.sin(np.stack([x, y], -1) @ waves.T + phases) @ heights

    scene = Scene(stock, np.array([[-x, -y, 0.6], [x, y, stock.rng.choice([2, 2, 3, 12])]]), ground=ground)
    grid = np.meshgrid(*[np.sinh(np.linspace(-6, 6, 130 if relief else 2)) * 5] * 2)
    surface = stock.surface("land", stock.green() if stock.chance(0.6) else None) if relief else stock.surface("floor")
    scene.parts.append(sheets(np.stack([*grid, ground(*grid)], -1), replace(surface, size=1.5 * surface.size)))
    return scene


def skyline(scene: Scene, make: Callable[[Stock], Thing], count: int, nearest: float) -> None:
    stock = scene.stock
    kinds = [make(stock) for _ in range(4)]
    for index in range(count):
        thing = moved(kinds[index % 4], scale=stock.uniform(0.8, 1.6))
        scene.place(thing, heading(stock.angle(), 0) * nearest * stock.spread(1, 3.5))


def furnish_outdoors(scene: Scene, area: Numbers) -> None:
    for make, most in [(things.pole, 8), (things.bush, 5), (things.fence, 3), (model("furniture"), 3)]:
        scene.scatter(make, most, area)
    scene.scatter(person, scene.stock.rng.choice([2, 6, 16]), np.minimum(area, 9), interest=3)
    scene.scatter(animal, 1, np.minimum(area, 9), interest=3)


def street(stock: Stock) -> Scene:
    half, kerb = stock.uniform(3, 10), stock.surface("floor")
    scene = open_air(stock, half, 30, 0)
    asphalt = stock.surface("plain", np.full(3, stock.uniform(0.05, 0.3)))
    scene.parts.append(box([-half, -300, 0], [half, 300, 0.01], replace(asphalt, size=3, strength=0.4)))
    paint = stock.surface("plain", np.full(3, 0.8))
    scene.parts += [box([-0.07, y, 0], [0.07, y + 2.5, 0.015], paint) for y in range(-90, 90, stock.integer(3, 9))]
    for side in (-1, 1):
        scene.parts += moved([box([half - 1, -300, 0], [half + 1.5, 300, 0.12], kerb)], yaw=(1 - side) * np.pi / 2)
        built, setback = stock.uniform(0.3, 1.2), half + stock.spread(1, 8)
        for y in range(-90, 90, 13):
            if stock.chance(built):
                house = things.building(stock)
                scene.place(house, [side * (setback - bounds(house)[0, 1]), y], -side * np.pi / 2)
            if stock.chance(1.1 - built):
                scene.place(things.tree(stock), [side * (half + stock.uniform(0, 3)), y + stock.normal(0, 3)])
        for y in stock.uniform(-35, 35, stock.integer(8)):
            scene.place(stock.model("vehicle"), [side * (half - 2), y], stock.integer(2) * np.pi, interest=2)
    furnish_outdoors(scene, [half + 1, 25])
    skyline(scene, things.building, 10, 120)
    return scene


def plaza(stock: Stock) -> Scene:
    half = stock.spread(8, 30)
    scene = open_air(stock, half, half, 0)
    skyline(scene, things.building, stock.integer(3, 30), half + 14)
    skyline(scene, things.tree, stock.integer(16), half)
    for make, most in [(things.lattice, 3), (things.stairs, 2), (model("structure"), 3), (model("vehicle"), 4)]:
        scene.scatter(make, most, [half, half], interest=2)
    scene.scatter(things.tree, 4, [half, half])
    furnish_outdoors(scene, [half, half])
    return scene


def landscape(stock: Stock) -> Scene:
    scene = open_air(stock, 25, 25, stock.spread(0.01, 0.09))
    skyline(scene, things.tree, stock.integer(45), stock.spread(8, 50))
    for make, most in [(things.rock, 14), (things.bush, 12), (things.building, 1)]:
        scene.scatter(make, most, [30, 30])
    scene.scatter(things.lattice, stock.rng.choice([0, 7]), [20, 20], interest=3)
    scene.scatter(animal, 3, [12, 12], interest=2)
    scene.scatter(person, 3, [12, 12], interest=2)
    return scene


def courtyard(stock: Stock) -> Scene:
    """Closed in by buildings, and full of plants, furniture, vehicles and people."""
    half = stock.uniform(5, 14)
    scene = open_air(stock, half, half, 0)
    for yaw in np.arange(4) * np.pi / 2:
        for along in (-0.7 * half, 0.7 * half):
            house = things.building(stock)
            at = along * heading(yaw, 0) + (half + 1 - bounds(house)[0, 1]) * heading(yaw + np.pi / 2, 0)
            scene.place(house, at, yaw)
    for make, most in [(things.tree, 6), (things.bush, 14), (things.stairs, 3), (things.table, 3), (things.chair, 8)]:
        scene.scatter(make, most, [half, half])
    scene.scatter(model("vehicle"), 7, [half, half], interest=3)
    furnish_outdoors(scene, [half, half])
    return scene


COMMON = (room, street, still_life, plaza, room, landscape, corridor, room, still_life, plaza, street)
CROWDED = (hall, display, courtyard, hall, display, courtyard, hall)
LAYOUTS = COMMON * 10 + (CROWDED + COMMON) * 21
