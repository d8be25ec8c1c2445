"""Finding the simplest camera that explains a take: still or travelling, with a fixed lens or a zoom."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from .bundle import Freedom, adjust
from .loops import including, revisits
from .scene import Scene, errors, rigid
from .tracker import Prepared
from .tracks import Sightings, repeated, thinned
from .travel import fit_points, reconstruct
from .turning import chained

TRIAL_SIGHTINGS = 12_000  # enough to compare models
FINAL_SIGHTINGS_A_VIEW = 350
NOISE_FLOOR = 0.25  # pixels: when a still camera explains the tracks this well, there is no parallax to find
REVEALING_TURN = np.radians(1.0)  # without a turn, every focal length explains the tracks equally
PLAUSIBLE_FOCAL = (0.3, 12.0)  # times the first guess
LEAST_ZOOM = 1.05
VISIBLE_DISTORTION = 1.0  # pixels, at the rim


@dataclass(frozen=True)
class Model:
    scene: Scene  # its views are keyframes
    free: Freedom


def best_model(seen: Sightings, views: int, focal: float, is_known: bool, step_done: Callable[[], None]) -> Model:
    trial = thinned(seen, max(TRIAL_SIGHTINGS, 60 * views))
    free = Freedom(travel=False, focal="fixed" if is_known else "shared", readout=True)
    still = fitted(chained(seen, views, focal, zooms=False), trial, free)
    if not len(trial) or typical_error(still, trial) < NOISE_FLOOR:
        return still
    zoomed = chained(seen, views, focal, zooms=True)
    if not is_known and np.ptp(np.log(zoomed.focal)) > np.log(LEAST_ZOOM):
        still = zoom_if_better(still, fitted(zoomed, trial, replace(free, focal="each")), trial)
    still = fitted(still.scene, trial, replace(still.free, distortion=turn_of(still.scene) > 3 * REVEALING_TURN))
    free = replace(free, travel=True)
    travelling = fitted(reconstruct(seen, views, focal, free, step_done), trial, replace(free, distortion=True))
    if not is_known:
        travelling = zoom_if_better(travelling, fitted(travelling.scene, trial, replace(free, focal="each")), trial)
    # A free camera always fits a little better, and can pass a moving subject off as parallax. So it must win
    # clearly on the best-explained tracks, or leave the still camera far behind on most.
    wins_best = typical_error(travelling, trial, 30) < 0.6 * typical_error(still, trial, 30)
    wins_most = typical_error(still, trial) > max(1.0, 2 * typical_error(travelling, trial))
    return travelling if wins_best or wins_most else still


def fitted(scene: Scene, seen: Sightings, free: Freedom) -> Model:
    scene = scene.copy()
    adjust(scene, seen, free, 6)
    return Model(scene, free)


def typical_error(model: Model, seen: Sightings, percentile: float = 50) -> float:
    return float(np.percentile(errors(model.scene, seen), percentile))


def zoom_if_better(fixed: Model, zoomed: Model, seen: Sightings) -> Model:
    reach = zoomed.scene.focal.max() / zoomed.scene.focal.min()
    return zoomed if reach > LEAST_ZOOM and typical_error(zoomed, seen) < 0.7 * typical_error(fixed, seen) else fixed


def turn_of(scene: Scene) -> float:
    turns = Rotation.from_matrix(scene.camera_from_world)
    return float(np.max((turns * turns[0].inv()).magnitude()))


def finished(
    model: Model, seen: Sightings, focal: float, image_of: Callable[[int], Prepared]
) -> tuple[Model, Sightings]:
    """Closes loops, settles the lens and adjusts everything. Also gives the sightings of the still world."""
    scene, free = model.scene.copy(), model.free
    fit_points(scene, seen, free.travel)
    good = rigid(scene, seen)
    if not len(good):
        return model, good
    working = thinned(good, max(4 * TRIAL_SIGHTINGS, FINAL_SIGHTINGS_A_VIEW * len(scene.focal)))
    if free.travel:
        scene, working = with_loops_closed(scene, working, free, image_of)
    adjust(scene, working, free, 6)
    if (plain := plainer_lens(scene, free, focal, float(np.hypot(*seen.pixel.T).max()))) != free:
        free = plain
        adjust(scene, working, free, 6, 2.0, leaps=1)
    fit_points(scene, seen[~np.isin(seen.track, working.track)], free.travel)
    return Model(scene, free), rigid(scene, seen)


def with_loops_closed(
    scene: Scene, seen: Sightings, free: Freedom, image_of: Callable[[int], Prepared]
) -> tuple[Scene, Sightings]:
    groups = revisits(scene, seen, image_of)
    if not groups:
        return scene, seen
    closed, linked = scene.copy(), including(seen, groups)
    adjust(closed, linked, free, 4, 20.0, leaps=2)
    # A place that only looks like another cannot be joined to it without tearing the rest.
    if np.median(errors(closed, seen)) > 1.3 * np.median(errors(scene, seen)):
        return scene, seen
    return closed, repeated(linked[errors(closed, linked) < 6])


def plainer_lens(scene: Scene, free: Freedom, focal: float, rim: float) -> Freedom:
    """Resets, in place, what the footage does not reveal about the lens, and says what is still free."""
    revealed = turn_of(scene) > REVEALING_TURN * (1 if free.travel else 3)
    ratio = scene.focal.min() / focal
    if free.focal == "shared" and not (revealed and PLAUSIBLE_FOCAL[0] < ratio < PLAUSIBLE_FOCAL[1]):
        scene.distortion /= ratio**2
        scene.focal[:], free = focal, replace(free, focal="fixed")
    if free.distortion and abs(scene.distortion[0]) * rim**3 / scene.focal.mean() ** 2 < VISIBLE_DISTORTION:
        scene.distortion[:], free = 0, replace(free, distortion=False)
    return free
