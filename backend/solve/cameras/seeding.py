"""Where a travelling camera's reconstruction starts.

A mostly flat scene, or one with little parallax, fits two quite different motions almost equally well, and
adjustment never gets from one to the other. So several starts are tried over a long run of views.
"""

from dataclasses import replace

import numpy as np

from .bundle import Freedom, adjust, robust_cost
from .scene import Scene, misses, place, rays, unit
from .tracks import Sightings, repeated, thinned
from .travel import FEWEST_POINTS, PULL, add_view, fit_points, relative_pose, triangulate
from .turning import best_turn, chained

SPANS = (3, 5, 9, 17, 33)  # keyframes
ENOUGH_PARALLAX = 0.04  # radians
TRIAL_SIGHTINGS = 4000


def seeded(seen: Sightings, span: range, scene: Scene, free: Freedom) -> Scene:
    """The empty scene, with the span's views solved."""
    seen = seen.between(span.start, span.stop)
    trial = thinned(repeated(seen), TRIAL_SIGHTINGS)
    starts = [from_two_views(scene.copy(), trial, span, other) for other in {span[-1], span[len(span) // 2]}]
    starts.append(from_least_turn(scene, trial, span))

    def cost(start: Scene) -> float:
        adjust(start, trial, Freedom(readout=True), 6, 2.0)
        with_lens = start.copy()
        adjust(with_lens, trial, replace(free, distortion=True), 6)
        return robust_cost(misses(with_lens, trial))

    best = min(starts, key=cost)
    best.readout[:] = best.readout[span.start]
    fit_points(best, seen, True, float(np.median(best.nearness[trial.track])) + 1e-3 if len(trial) else 1.0)
    return best


def best_span(scene: Scene, seen: Sightings) -> range:
    """The run of keyframes whose ends share many tracks that no mere turn of the camera explains."""

    def merit(span: range) -> float:
        a, b = seen.shared(span[0], span[-1])
        if len(a) < FEWEST_POINTS:
            return 0.0
        turned = unit(rays(scene, a)) @ best_turn(rays(scene, a), rays(scene, b)).T
        angle = np.median(np.linalg.norm(turned - unit(rays(scene, b)), axis=1))
        return min(angle, ENOUGH_PARALLAX) * len(a) * (0.5 if len(span) == 2 else 1)

    views = len(scene.focal)
    starts = range(0, views - 1, max(views // 25, 1))
    return max((range(start, min(start + length, views)) for start in starts for length in SPANS), key=merit)


def from_two_views(scene: Scene, seen: Sightings, span: range, other: int) -> Scene:
    """Solves the span from the relative pose of its first view and another."""
    first, (a, b) = seen.of(span.start), seen.shared(span.start, other)
    place(scene, first, 1.0)
    if len(a) >= FEWEST_POINTS:
        pose = relative_pose(scene, a, b)
        scene.camera_from_world[other], scene.centre[other] = pose.R, pose.center()
        triangulate(scene, b)
        scene.centre[other] *= max(np.median(scene.nearness[b.track]), 1e-3)  # so that the usual nearness is 1
        triangulate(scene, b)
    for view in span[1:]:
        add_view(scene, seen[(seen.view <= view) | (seen.view == other)], view, view - 1)
    return scene


def from_least_turn(scene: Scene, seen: Sightings, span: range) -> Scene:
    """Turns the camera no more than it must, and guesses, as over a floor, that low in the picture is near."""
    start = chained(seen, span.stop, scene.focal[0], zooms=False)
    scene.camera_from_world[: span.stop] = start.camera_from_world
    first = seen[np.unique(seen.track, return_index=True)[1]]
    place(scene, first, 1 + 0.8 * first.pixel[:, 1] / np.abs(first.pixel[:, 1]).max(initial=1))
    adjust(scene, seen, Freedom(points=False), 3, 10.0)
    adjust(scene, seen, Freedom(pull=PULL), 3, 4.0)
    return scene
