"""Boxes and spheres, and where rays meet them. Rays share one origin and have unit directions."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from .textures import Material, Places, Values

Point = Float[np.ndarray, "3"]
Vectors = Float[np.ndarray, "3 ray"]


def facing(centre: Point, radius: float, origin: Point, directions: Vectors) -> Int[np.ndarray, "hit"]:
    """The rays that meet a ball. From inside it, all do."""
    towards = (centre - origin).astype(np.float32)
    clearance = float(towards @ towards) - radius**2
    if clearance <= 0:
        return np.arange(directions.shape[1])
    return np.flatnonzero(towards @ directions > clearance**0.5)


@dataclass(frozen=True)
class Sphere:
    centre: Point
    radius: float
    material: Material

    def distance(self, origin: Point, directions: Vectors) -> Values:
        """Along each ray, and infinite for a miss."""
        towards = self.centre - origin
        along = towards @ directions
        inside = self.radius**2 - towards @ towards + along**2
        entry = along - np.sqrt(inside.clip(0))
        return np.where((inside > 0) & (entry > 0), entry, np.inf)

    def surface(self, points: Vectors) -> tuple[Vectors, Places]:
        """Normals, and places in metres. The map's only seam is the lowest point."""
        normals = (points - self.centre[:, None].astype(np.float32)) / self.radius
        return normals, normals[:2] * (2 * self.radius) / np.sqrt(2.001 + 2 * normals[2].clip(-1))

    def outline(self) -> Vectors:
        turn, tilt = np.mgrid[0 : 2 * np.pi : 17j, 0 : np.pi : 9j].reshape(2, -1)
        unit = np.stack([np.cos(turn) * np.sin(tilt), np.sin(turn) * np.sin(tilt), np.cos(tilt)])
        return self.centre[:, None] + self.radius * unit


@dataclass(frozen=True)
class Box:
    centre: Point
    half_size: Point
    yaw: float
    material: Material

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.half_size))

    @property
    def world_from_box(self) -> Float[np.ndarray, "3 3"]:
        cosine, sine = np.cos(self.yaw), np.sin(self.yaw)
        return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]], np.float32)

    def distance(self, origin: Point, directions: Vectors) -> Values:
        """Along each ray, and infinite for a miss."""
        start, steps = self.world_from_box.T @ (origin - self.centre), self.world_from_box.T @ directions
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = ((side * self.half_size - start).astype(np.float32)[:, None] / steps for side in (-1, 1))
        entry, leaving = np.minimum(low, high).max(0), np.maximum(low, high).min(0)
        return np.where((entry > 0) & (entry <= leaving), entry, np.inf)

    def surface(self, points: Vectors) -> tuple[Vectors, Places]:
        """Normals, and places in metres from a corner of each face."""
        half_size = self.half_size.astype(np.float32)[:, None]
        local = self.world_from_box.T @ (points - self.centre.astype(np.float32)[:, None])
        beyond = np.abs(local) - half_size
        face = beyond == beyond.max(0)
        x, y, z = local + half_size
        places = np.stack([np.where(face[0], y, x), np.where(face[2], y, z)])
        return self.world_from_box @ (face * np.sign(local)), places

    def outline(self) -> Vectors:
        corners = np.mgrid[-1:2:2, -1:2:2, -1:2:2].reshape(3, -1)
        return self.centre[:, None] + self.world_from_box @ (corners * self.half_size[:, None])


Solid = Box | Sphere
