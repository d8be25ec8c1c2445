"""A scene being filled, and where cameras may stand in it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from . import things
from .shapes import Numbers, Thing, bounds, moved
from .stock import Stock


@dataclass
class Scene:
    stock: Stock
    reach: np.ndarray  # the lowest and highest corner of where a camera may be
    indoors: bool = False
    parts: Thing = field(default_factory=list)
    shell: Thing = field(default_factory=list)  # seen, but lets the sky's light in
    obstacles: list[np.ndarray] = field(default_factory=list)
    subjects: list[np.ndarray] = field(default_factory=list)
    portraits: float = 0.35  # the share of views that frame a subject
    ground: Callable[[Numbers, Numbers], np.ndarray] = lambda x, y: np.zeros(np.shape(x))

    def place(self, thing: Thing, at: Numbers, yaw: float | None = None, interest: int = 0) -> np.ndarray | None:
        """Adds a thing, unless its middle is in another. Cameras frame it in proportion to its interest."""
        x, y, z = [*at, 0][:3]
        thing = moved(thing, [x, y, z + self.ground(x, y)], self.stock.angle() if yaw is None else yaw)
        extent = bounds(thing)
        if self.blocked(extent.mean(0), 0):
            return None
        self.parts += thing
        if np.ptp(extent, axis=0).max() < 6 or len(thing[0].triangles) == 12:  # the rest is mostly air
            self.obstacles.append(extent)
        self.subjects += [extent] * interest
        return extent

    def blocked(self, point: np.ndarray, margin: float) -> bool:
        low, high = np.reshape(self.obstacles, (-1, 2, 3)).transpose(1, 0, 2)
        return bool(((point > low - margin) & (point < high + margin)).all(1).any())

    def scatter(self, make: Callable[[Stock], Thing], most: int, area: Numbers, interest: int = 0) -> None:
        for _ in range(self.stock.integer(most + 1)):
            self.place(make(self.stock), self.stock.uniform(-1, 1, 2) * area, interest=interest)

    def clutter(self, extent: np.ndarray | None, most: int) -> None:
        """Puts small things on top of a larger one."""
        if extent is None:
            return
        for _ in range(self.stock.integer(most + 1)):
            spot = extent.mean(0) + self.stock.uniform(-0.36, 0.36, 3) * np.ptp(extent, axis=0)
            self.place(things.trinket(self.stock), [*spot[:2], extent[1, 2]])

    def camera(self) -> tuple[np.ndarray, np.ndarray, float]:
        """A position, the direction it looks in, and the tangent of half the view's longer side."""
        stock, portrait = self.stock, bool(self.subjects) and self.stock.chance(self.portraits)
        attempts = 200
        while True:
            attempts -= 1
            tangent = stock.spread(0.4, 0.9) if stock.chance(0.75) else stock.spread(0.18, 1.2)
            eye, target = self.framing(tangent) if portrait else self.wandering()
            height = eye - [0, 0, self.ground(*eye[:2])]
            near = 0.2 * float(np.linalg.norm(target - eye))
            sight = [eye + (target - eye) * share for share in (0.15, 0.3)]
            free = not self.blocked(eye, min(near, 0.4)) and not any(self.blocked(point, 0) for point in sight)
            inside = (height > self.reach[0] * [1, 1, 0.1]).all() and (height < self.reach[1] * [1, 1, 1.3]).all()
            if (free and inside) or not attempts:  # samples.py drops the views that show nothing
                return eye, target - eye, tangent

    def framing(self, tangent: float) -> tuple[np.ndarray, np.ndarray]:
        stock = self.stock
        low, high = self.subjects[stock.integer(len(self.subjects))]
        size, share = max((high - low).max(), 0.25), stock.spread(0.35, 2.4)
        target = low + (high - low) * [0.5, 0.5, stock.uniform(0.55, 0.95)] + stock.normal(0, 0.12 * size * share, 3)
        pitch = stock.normal(0.08, 0.15) if size > 1.4 else stock.rng.triangular(-0.1, 0.2, 0.9)
        return target - heading(stock.angle(), -pitch) * size * (0.2 + 0.7 * share / tangent), target

    def wandering(self) -> tuple[np.ndarray, np.ndarray]:
        stock = self.stock
        eye, target = stock.uniform(*self.reach), stock.uniform(*self.reach) * 0.6
        if stock.chance(0.7):
            eye[2] = min(eye[2], stock.uniform(1.2, 1.9))
        eye[2] += self.ground(*eye[:2])
        pitch = stock.normal(-0.2, 0.22) if self.indoors else stock.normal(-0.02, 0.16)
        yaw = np.arctan2(*(target - eye)[1::-1])
        return eye, eye + heading(yaw, pitch) * (3 if self.indoors else 8)


def heading(yaw: float, pitch: float) -> np.ndarray:
    return np.array([np.cos(yaw) * np.cos(pitch), np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
