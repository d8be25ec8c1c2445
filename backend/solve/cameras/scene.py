"""The unknowns of a sparse reconstruction, and how they project."""

from dataclasses import dataclass, fields

import numpy as np
from jaxtyping import Float, Int

from .tracks import Sightings, repeated

Vectors = Float[np.ndarray, "row 3"]
Pixels = Float[np.ndarray, "row 2"]
Values = Float[np.ndarray, " row"]

VIEW_FIELDS = 5
OUTLIER_PIXELS = 2.5


@dataclass
class Scene:
    """A point lies at anchor + direction / nearness. So a point at infinity, as in a pan, is nothing special."""

    camera_from_world: Float[np.ndarray, "view 3 3"]
    centre: Float[np.ndarray, "view 3"]
    focal: Float[np.ndarray, " view"]
    distortion: Float[np.ndarray, " view"]  # radius seen = r (1 + distortion r^2)
    readout: Float[np.ndarray, " view"]  # the share of a frame's time that the rolling shutter takes
    anchor: Float[np.ndarray, "point 3"]
    direction: Float[np.ndarray, "point 3"]  # zero until the point is placed
    nearness: Float[np.ndarray, " point"]
    guess: Float[np.ndarray, " point"]  # the nearness that it was placed with, taken from its neighbours

    def copy(self) -> "Scene":
        return Scene(*(getattr(self, field.name).copy() for field in fields(self)))

    def part(self, views: np.ndarray | slice, points: np.ndarray | slice) -> "Scene":
        values = [getattr(self, field.name) for field in fields(self)]
        return Scene(
            *(value[views] for value in values[:VIEW_FIELDS]), *(value[points] for value in values[VIEW_FIELDS:])
        )

    def update(self, views: np.ndarray, points: np.ndarray, part: "Scene") -> None:
        for index, field in enumerate(fields(self)):
            getattr(self, field.name)[views if index < VIEW_FIELDS else points] = getattr(part, field.name)

    def is_placed(self, points: Int[np.ndarray, " row"]) -> np.ndarray:
        return np.abs(self.direction[points]).sum(1) > 0


def empty_scene(views: int, points: int, focal: float) -> Scene:
    turns, lens = np.tile(np.eye(3), (views, 1, 1)), np.full(views, focal)
    cameras = turns, np.zeros((views, 3)), lens, np.zeros(views), np.zeros(views)
    return Scene(*cameras, np.zeros((points, 3)), np.zeros((points, 3)), np.zeros(points), np.zeros(points))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]


def in_camera(scene: Scene, seen: Sightings) -> Vectors:
    """Each sighted point in its view's frame, times the point's nearness."""
    # take() gathers rows several times faster than indexing does.
    offset = scene.anchor.take(seen.track, 0) - scene.centre.take(seen.view, 0)
    towards = scene.direction.take(seen.track, 0) + scene.nearness[seen.track, None] * offset
    return np.einsum("nij,nj->ni", scene.camera_from_world.take(seen.view, 0), towards)


def misses(scene: Scene, seen: Sightings) -> Pixels:
    points = in_camera(scene, seen)
    flat = points[:, :2] / np.maximum(points[:, 2:], 1e-2)
    scale = scene.focal[seen.view] * (1 + scene.distortion[seen.view] * np.einsum("ni,ni->n", flat, flat))
    return np.einsum("nij,nj->ni", seen.trust, flat * scale[:, None] - steadied(scene, seen))


def steadied(scene: Scene, seen: Sightings) -> Pixels:
    """Where each sighting would be, had its row been exposed with the middle row."""
    return seen.pixel - scene.readout[seen.view, None] * seen.skew


def errors(scene: Scene, seen: Sightings) -> Values:
    return np.hypot(*misses(scene, seen).T)


def rigid(scene: Scene, seen: Sightings) -> Sightings:
    """The sightings that a still world explains. A track that is often wrong is on something that moves."""
    wrong = errors(scene, seen) > OUTLIER_PIXELS
    share_wrong = np.bincount(seen.track, wrong) / np.bincount(seen.track).clip(1)
    return repeated(seen[~wrong & (share_wrong[seen.track] < 0.4)])


def inverse_depths(scene: Scene, seen: Sightings) -> Values:
    return scene.nearness[seen.track] / np.maximum(in_camera(scene, seen)[:, 2], 1e-2)


def undistorted(flat: Pixels, distortion: Values | float) -> Pixels:
    ideal = flat
    for _ in range(5):
        ideal = flat / (1 + distortion * (ideal**2).sum(-1))[..., None]
    return ideal


def rays(scene: Scene, seen: Sightings) -> Vectors:
    """Each sighting's direction in its camera's frame, with z = 1."""
    flat = undistorted(steadied(scene, seen) / scene.focal[seen.view, None], scene.distortion[seen.view])
    return np.column_stack([flat, np.ones(len(flat))])


def world_rays(scene: Scene, seen: Sightings) -> Vectors:
    return np.einsum("nji,nj->ni", scene.camera_from_world[seen.view], unit(rays(scene, seen)))


def place(scene: Scene, seen: Sightings, nearness: Values | float) -> None:
    scene.anchor[seen.track] = scene.centre[seen.view]
    scene.direction[seen.track] = world_rays(scene, seen)
    scene.nearness[seen.track] = scene.guess[seen.track] = nearness


def parallax(scene: Scene, seen: Sightings) -> Float[np.ndarray, " point"]:
    """For each point, the most pixels by which it is seen to differ from a point at infinity."""
    offset = scene.anchor[seen.track] - scene.centre[seen.view]
    baseline = np.linalg.norm(np.cross(offset, scene.direction[seen.track]), axis=1)
    most = np.zeros(len(scene.nearness))
    np.maximum.at(most, seen.track, baseline * inverse_depths(scene, seen) * scene.focal[seen.view])
    return most
