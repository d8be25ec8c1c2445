"""Random draws: numbers, colours, surfaces, and the prepared meshes with new surfaces."""

import colorsys
import re
from pathlib import Path

import numpy as np

from .shapes import Part, Surface, Thing

MOST_TRIANGLES = 40_000
# What each kind of surface may be: (texture, odds, greatest strength, usual size in metres).
FINISHES = {
    "wall": [("grain", 9, 0.12, 2), ("grain", 2, 1, 2), ("tiles", 2, 1, 1.3), ("cloth", 0.6, 0.8, 1),
             ("detail", 0.5, 0.8, 3)],
    "floor": [("grain", 4, 0.8, 1.5), ("tiles", 4, 1, 2), ("cloth", 0.5, 1, 1.5), ("detail", 1.5, 1, 2.5)],
    "land": [("grain", 3, 1, 4), ("detail", 3, 1, 5)],
    "facade": [("facade", 7, 1, 12), ("tiles", 1.5, 1, 2.5), ("grain", 1, 0.8, 5), ("detail", 1, 1, 14)],
    "object": [("grain", 5, 0.5, 0.8), ("grain", 1, 1, 0.4), ("cloth", 0.8, 1, 0.4), ("detail", 1.5, 1, 0.8),
               ("poster", 0.7, 1, 0.4)],
    "clothes": [("grain", 4, 0.7, 0.6), ("cloth", 2, 1, 0.4), ("detail", 2, 1, 1), ("poster", 0.5, 1, 0.5)],
    "fur": [("grain", 3, 1, 0.4), ("detail", 3, 1, 0.8)],
    "plain": [("grain", 1, 0.25, 0.5)],
    "picture": [("photo", 1, 1, 1), ("poster", 1, 1, 1)],
}  # fmt: skip


class Stock:
    def __init__(self, folder: Path, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.uniform, self.normal = self.rng.uniform, self.rng.normal
        self.files: dict[str, list[Path]] = {}
        for path in sorted(folder.iterdir()):
            self.files.setdefault(path.name.partition("-")[0], []).append(path)

    def integer(self, low: int, high: int | None = None) -> int:
        """As `range` takes its bounds."""
        return int(self.rng.integers(low, high))

    def chance(self, odds: float) -> bool:
        return self.rng.random() < odds

    def spread(self, low: float, high: float) -> float:
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def angle(self) -> float:
        return self.uniform(0, 2 * np.pi)

    def file(self, kind: str) -> Path:
        return self.files[kind][self.integer(len(self.files[kind]))]

    def colour(self, vivid: float = 0.3) -> np.ndarray:
        """Mostly the greys and browns that the world has."""
        if self.chance(vivid):
            hue, saturation = self.uniform(), self.uniform(0.3, 0.9)
        else:
            hue, saturation = self.normal(0.09, 0.03) % 1, self.uniform() ** 2 * 0.6
        return np.array(colorsys.hsv_to_rgb(hue, saturation, self.rng.triangular(0.08, 0.8, 0.95))) ** 2.2

    def skin(self) -> Surface:
        return self.surface("plain", np.array([0.75, 0.45, 0.33]) ** self.spread(0.8, 2) * self.uniform(0.4, 1))

    def green(self) -> np.ndarray:
        return (
            np.array(colorsys.hsv_to_rgb(self.normal(0.24, 0.06) % 1, self.uniform(0.3, 0.8), self.uniform(0.3, 0.65)))
            ** 2.2
        )

    def surface(self, finish: str, tint: np.ndarray | None = None) -> Surface:
        options = FINISHES[finish]
        odds = np.array([option[1] for option in options])
        texture, _, strength, size = options[self.rng.choice(len(options), p=odds / odds.sum())]
        if tint is None:
            tint = self.colour(0.4 if finish in ("object", "clothes", "plain") else 0.1)
            if finish in ("wall", "facade") or texture in ("detail", "poster"):
                tint = 0.75 * tint**0.5
        glossy = finish in ("floor", "object", "plain") and self.chance(0.25)
        return Surface(self.file(texture), tint, strength * self.uniform(0.4, 1), size * self.spread(0.6, 1.7), glossy)

    def model(self, kind: str) -> Thing:
        mesh = dict(np.load(self.file(kind)))
        while len(mesh["triangles"]) > MOST_TRIANGLES:
            mesh = dict(np.load(self.file(kind)))
        parts, main = [], self.surface({"animal": "fur", "vehicle": "plain"}.get(kind, "object"))
        for group in np.unique(mesh["groups"]):
            used, triangles = np.unique(mesh["triangles"][mesh["groups"] == group], return_inverse=True)
            vertices = mesh["vertices"][used]
            surface = self.named_surface(str(mesh["names"][group]).lower(), kind, main)
            parts.append(Part(vertices, triangles.reshape(-1, 3), surface))
        return parts

    def named_surface(self, name: str, kind: str, main: Surface) -> Surface:
        if re.search("glass|cristal|tire|tyre|neumat|black|iris|window|yeux", name):
            return self.surface("plain", np.full(3, self.uniform(0.01, 0.06)))
        if kind != "person":
            return main if self.chance(0.5) else self.surface("plain" if kind == "vehicle" else "object")
        if "hair" in name:
            return self.surface("fur", np.array([0.3, 0.17, 0.08]) * self.spread(0.05, 1.3))
        return self.skin() if re.search("skin|h.ad|hand|face|lips|^2$|^02", name) else self.surface("clothes")
