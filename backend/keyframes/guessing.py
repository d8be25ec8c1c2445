"""The two guesses at each pixel's place in a keyframe: anchored, through depth, and carried, through chained flow."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from ..looks.tracking import length, steps_between, stretch
from ..shot.images import Depth, Mask
from .fields import Places, Plane, Window, at, chosen, closed, grown, mask_at, opened, own_places, smoothed, within
from .sights import ALIKE, UNLIKE, Sight, aligned, mismatch, rigid_places

SAME_DEPTH, ROUGHLY_SAME_DEPTH = 0.12, 0.3  # as logarithms of ratios
TORN, ANOTHER_POINT = 1.5, 16.0  # pixels: between neighbours' places, and between two guesses at one
STIFFNESS = 0.15  # of a place's difference from its surroundings' is given up at each step
FOLDS, BODY = 8, 32  # pixels: the sizes of those surroundings on a moving thing
MOST_STRETCH = 0.9  # doublings
REGROWTH = 8  # pixels a frame
LEAST_PIXELS = 30  # that tell how a surface moves


class Trace(NamedTuple):
    """What one frame knows of the keyframe."""

    sight: Sight
    places: Places
    anchored: Mask
    carried: Mask
    error: Float[np.ndarray, "height width 3"]  # smooth: how far the solve is out, in x, y and the logarithm of depth

    @property
    def seen(self) -> Mask:
        return self.anchored | self.carried


class Guess(NamedTuple):
    places: Places
    sure: Mask  # accepted unless colour is clearly against it
    possible: Mask  # accepted if colour is for it

    def accepted(self, cost: Plane) -> Mask:
        agrees = (self.sure & (cv2.blur(cost, (7, 7)) < UNLIKE)) | (self.possible & (cv2.blur(cost, (5, 5)) < ALIKE))
        return closed(opened(agrees, 1), 1)


def depth_error(key: Sight, places: Places, depth: Depth) -> Plane:
    return np.log(at(key.frame.depth, places, cv2.INTER_NEAREST) / depth.clip(1e-9))


def inherited(before: Trace, back: Places) -> Places:
    """Between two surfaces there is nothing to interpolate."""
    nearest, between = at(before.places, back, cv2.INTER_NEAREST), at(before.places, back)
    return chosen(length(between - nearest) < TORN, between, nearest)


def anchored_guess(
    key: Sight, before: Trace | None, sight: Sight, window: Window, rigid: Places, depth: Depth
) -> Guess:
    """`rigid` and `depth` are where the solve puts the window's pixels in the keyframe."""
    places, expected = rigid, 0
    if before:
        back = np.ascontiguousarray(rigid_places(sight.frame, before.sight.frame)[0][window])
        error = at(before.error, back)
        places, expected = rigid + error[..., :2], error[..., 2]
        # The way through the frame before is short, so it does not shake with the depth as the direct way does.
        old = inherited(before, back)
        pull = (length(old - places) / ANOTHER_POINT).clip(STIFFNESS, 1)[..., None]
        places = chosen(mask_at(before.anchored, back), old + pull * (places - old), places)
    miss, free = np.abs(depth_error(key, places, depth) - expected), ~sight.frame.moving[window]
    still, flat = (mask_at(~mask, places) & (depth > 0) for mask in (key.frame.moving, key.solid))
    same = free & (miss < SAME_DEPTH)
    return Guess(places, still & same, (still & (miss < ROUGHLY_SAME_DEPTH)) | (flat & same))


def step_back(sight: Sight, before: Sight) -> tuple[Places, Mask]:
    """The background holds back the flow on a fast thing's rim, so the thing is also matched alone, as one piece."""
    link, own = steps_between(sight.frame, before.frame)[0], own_places(sight.solid.shape)
    places, found = own + link.shift, link.found > 0.5
    if (found & sight.solid).sum() < LEAST_PIXELS:
        return places, found
    alone = aligned(sight, before.colour, own + smoothed(link.shift, found & sight.solid, 2 * BODY), sight.solid, 1.0)
    cost, alone_cost = (cv2.blur(mismatch(sight.colour, before.colour, each), (7, 7)) for each in (places, alone))
    better = sight.solid & (alone_cost < cost)
    return chosen(better, alone, places), found | (better & (alone_cost < ALIKE))


def carried_guess(before: Trace, part: Sight, window: Window) -> tuple[Guess, Mask]:
    """Also gives the pixels that go on from what was carried before."""
    (back, found), depth = step_back(part, before.sight.cropped(window)), np.log(part.frame.depth)
    back += np.array([window[1].start, window[0].start], np.float32)
    places, was_carried = inherited(before, back), mask_at(before.carried, back)
    found &= mask_at(before.seen, back)
    approach = np.log(at(before.sight.frame.depth, back, cv2.INTER_NEAREST)) - depth
    if (found & was_carried).sum() < LEAST_PIXELS:
        found &= np.abs(approach) < SAME_DEPTH
        return Guess(places, found, found), np.zeros_like(found)
    found &= np.abs(approach - np.quantile(approach[found & was_carried], 0.5, method="nearest")) < SAME_DEPTH
    core = found & was_carried
    trend, scale = affine_trend(places, core)
    bend = chosen(core, places - trend, smoothed(places - trend, core, FOLDS))
    core &= stretch((trend + bend) / scale - own_places(core.shape)) < MOST_STRETCH
    # What flow has lost or smeared, or what comes out of hiding, continues the surface beside it.
    around = smoothed(np.dstack([bend, depth]), core, FOLDS)
    smooth = trend + around[..., :2] + STIFFNESS * (smoothed(bend, core, BODY) - around[..., :2])
    near = grown(core, REGROWTH) | (part.solid & grown(core, 3 * REGROWTH))
    beside = near & ~core & (np.abs(depth - around[..., 2]) < SAME_DEPTH) & within(smooth, before.places.shape)
    places = chosen(core, places + 3 * STIFFNESS * (smooth - places), chosen(beside, smooth, places))
    sure = core | (beside & (closed(core, REGROWTH) | (part.solid & grown(core, REGROWTH))))
    return Guess(places, sure, beside | (found & ~was_carried)), core | beside


def affine_trend(places: Places, known: Mask) -> tuple[Places, float]:
    """The affine map that fits the known places best, and its scale."""
    own = own_places(known.shape)
    sampled = np.flatnonzero(known)[:: max(known.sum() // 2000, 1)]
    points, shifts = own.reshape(-1, 2)[sampled], (places - own).reshape(-1, 2)[sampled]
    fit = np.linalg.lstsq(np.c_[points - points.mean(0), np.ones(len(points))], shifts)[0]
    scale = max(abs(float(np.linalg.det(fit[:2] + np.eye(2)))) ** 0.5, 0.01)
    return own + cv2.transform(own - points.mean(0), fit.T), scale
