"""A ray-cast courtyard with exact colour and depth for any camera. Z is up, the floor is at 0, units are metres."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from jaxtyping import Float, Int

from ..shot.cameras import Cameras
from ..shot.images import Colour, Depth, Mask
from . import courtyard
from .solids import Point, Solid, Vectors, facing
from .textures import Colours, Places, Values, looked_up, random_lattice, sky_colour, surface_colour

SKY_DISTANCE = 1000.0
SKY = -1  # in place of a solid's index
SUN = np.array([-0.45, -0.5, 0.74], np.float32)
SHADOW_MAP, SHADOW_CELL = 480, 0.05  # its side in cells, and a cell's side in metres
EDGE_SAMPLES = np.array([[-3, -1, 1, 3], [1, -3, 3, -1]]) / 8  # in pixels


@dataclass(frozen=True)
class View:
    colour: Colour
    depth: Depth  # z at each pixel's centre
    moving: Mask


@dataclass(frozen=True)
class Scene:
    solids: list[Solid]  # the floor is first
    lattice: Float[np.ndarray, "row column 3"]
    shadows: Float[np.ndarray, "row column"]  # on the floor
    mover: bool

    def views(self, cameras: Cameras, k1: float = 0.0) -> Iterator[View]:
        return (self.view(cameras, position, k1) for position in range(len(cameras)))

    def view(self, cameras: Cameras, position: int = 0, k1: float = 0.0) -> View:
        """The frame's number is the time. A lens with `k1` shows the ray (x, y, 1) at (x, y) (1 + k1 r^2)."""
        solids = self.solids + [courtyard.flying_ball(int(cameras.numbers[position]))] * self.mover
        world_from_camera, intrinsics = cameras.world_from_camera[position], cameras.intrinsics[position]
        turn, origin = world_from_camera[:3, :3].astype(np.float32), world_from_camera[:3, 3]

        def cast(pixels: Places) -> tuple[Colours, Values, Int[np.ndarray, "ray"]]:
            rays = camera_rays(pixels, intrinsics, k1)
            directions = turn @ rays
            distance, hit = nearest_hits(solids, origin, directions)
            colours = self.shaded(solids, hit, origin, directions, distance, float(1 / intrinsics[0]))
            return colours, distance * rays[2], hit

        shape = cameras.height, cameras.width
        pixels = np.indices(shape, np.float32)[::-1].reshape(2, -1)
        colours, depth, hit = cast(pixels)
        # Textures filter themselves, so only outlines need more than one ray.
        labels = hit.reshape(shape).astype(np.int16)
        edges = np.flatnonzero(cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
        samples = (pixels[:, None, edges] + EDGE_SAMPLES[..., None]).reshape(2, -1)
        colours[:, edges] = cast(samples)[0].reshape(3, EDGE_SAMPLES.shape[1], len(edges)).mean(1)
        colour = np.rint(255 * colours.clip(0, 1)).astype(np.uint8).T.reshape(*shape, 3)
        return View(np.ascontiguousarray(colour), depth.reshape(shape), labels == len(self.solids))

    def shaded(
        self,
        solids: list[Solid],
        hit: Int[np.ndarray, "ray"],
        origin: Point,
        directions: Vectors,
        distance: Values,
        spread: float,
    ) -> Colours:
        """Matt surfaces, so a point has one colour from every side. `spread` is a pixel's angle."""
        colours = np.empty_like(directions)
        for index in np.flatnonzero(np.bincount(hit - SKY)) + SKY:
            rays = np.flatnonzero(hit == index)
            towards, reach = directions.take(rays, 1), distance[rays]
            if index == SKY:
                colours[:, rays] = sky_colour(self.lattice, towards, spread)
                continue
            points = origin.astype(np.float32)[:, None] + towards * reach
            normals, places = solids[index].surface(points)
            slant = np.abs((normals * towards).sum(0)).clip(0.02)
            own_patch = np.float32(index * 7) * np.array(solids[index].material.pitch, np.float32)[:, None]
            albedo = surface_colour(
                solids[index].material, self.lattice, places + own_patch, spread * reach / slant**0.8
            )
            sunlight = (SUN @ normals).clip(0)
            if index == 0:
                sunlight *= 1 - looked_up(self.shadows, points[:2] / SHADOW_CELL + SHADOW_MAP / 2)[0]
            colours[:, rays] = albedo * (0.66 + 0.46 * sunlight)
        return colours


def make_scene(seed: int = 0, sky: bool = True, mover: bool = False) -> Scene:
    """Without `sky`, the yard has a ceiling. With `mover`, a ball flies about in front of everything else."""
    random = np.random.default_rng(seed)
    floor, standing = courtyard.paving(random), courtyard.houses(random) + courtyard.furniture(random)
    lattice = random_lattice(random)
    overhead = [] if sky else [courtyard.ceiling(random)]
    return Scene([floor, *standing, *overhead], lattice, floor_shadows(standing), mover)


def floor_shadows(solids: list[Solid]) -> Float[np.ndarray, "row column"]:
    shadows = np.zeros((SHADOW_MAP, SHADOW_MAP), np.float32)
    for solid in solids:
        points = solid.outline()
        cells = (points[:2] - SUN[:2, None] * points[2] / SUN[2]) / SHADOW_CELL + SHADOW_MAP / 2
        cv2.fillConvexPoly(shadows, cv2.convexHull(np.ascontiguousarray(cells.T.round(), np.int32)), (1.0,))
    return cv2.GaussianBlur(shadows, (0, 0), 1.5)


def camera_rays(pixels: Places, intrinsics: Float[np.ndarray, "4"], k1: float) -> Vectors:
    """Unit directions, in the camera's frame."""
    seen = ((pixels - intrinsics[2:, None]) / intrinsics[:2, None]).astype(np.float32)
    ideal = seen
    for _ in range(20 if k1 else 0):
        ideal = seen / (1 + np.float32(k1) * (ideal**2).sum(0))
    rays = np.concatenate([ideal, np.ones_like(ideal[:1])])
    return rays / np.sqrt((rays**2).sum(0))


def nearest_hits(solids: list[Solid], origin: Point, directions: Vectors) -> tuple[Values, Int[np.ndarray, "ray"]]:
    nearest, hit = np.full(directions.shape[1], SKY_DISTANCE, np.float32), np.full(directions.shape[1], SKY)
    for index, solid in enumerate(solids):
        rays = facing(solid.centre, solid.radius, origin, directions)
        distance = solid.distance(origin, directions.take(rays, 1))
        closer = distance < nearest[rays]
        nearest[rays[closer]], hit[rays[closer]] = distance[closer], index
    return nearest, hit
