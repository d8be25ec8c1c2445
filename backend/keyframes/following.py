"""Finding a keyframe's surfaces in the next frame.

Each pixel has two guesses at its place in the keyframe: anchored, through depth, and carried, through chained flow.
Colour decides between them, and both are aligned with the keyframe itself, so that errors do not gather.
"""

from typing import NamedTuple

import cv2
import numpy as np

from ..looks.tracking import length, steps_between, stretch
from ..shot.images import Mask
from .fields import (
    Places,
    Window,
    at,
    chosen,
    closed,
    grown,
    marked,
    mask_at,
    opened,
    own_places,
    shares,
    smoothed,
    within,
)
from .sights import ALIKE, UNLIKE, Sight, aligned, mismatch, relit, rigid_places

SAME_DEPTH, ROUGHLY_SAME_DEPTH = 0.12, 0.3  # as logarithms of ratios
TORN, ANOTHER_POINT = 1.5, 16.0  # pixels: between neighbours' places, and between two guesses at one
STIFFNESS = 0.15  # of a place's difference from its surroundings' is given up at each step
TRUST, FORGETTING = 0.5, 0.2
ERROR_CELL, BENDING_CELL = 16, 8  # pixels
LEAST_PIXELS = 30  # that tell how a surface moves
MOST_STRETCH = 0.9  # doublings
CRUMB = 400  # pixels: a smaller piece that breaks off is left behind on something else
REGROWTH = 8  # pixels a frame


class Trace(NamedTuple):
    """What one frame knows of the keyframe."""

    sight: Sight
    places: Places
    anchored: Mask
    carried: Mask
    error: np.ndarray  # smooth: how far the solve is out, in x, y and the logarithm of depth

    @property
    def seen(self) -> Mask:
        return self.anchored | self.carried


class Guess(NamedTuple):
    places: Places
    sure: Mask  # accepted unless colour is clearly against it
    possible: Mask  # accepted if colour is for it


def own_trace(key: Sight) -> Trace:
    moving = key.frame.moving
    return Trace(key, own_places(moving.shape), ~moving, moving, np.zeros((*moving.shape, 3), np.float32))


def blank_trace(sight: Sight) -> Trace:
    nothing = np.zeros_like(sight.solid)
    return own_trace(sight)._replace(anchored=nothing, carried=nothing)


def followed(key: Sight, before: Trace | None, sight: Sight, window: Window) -> Trace:
    """Only the window is searched. `before` is the trace of a neighbouring frame, if that saw anything."""
    part = sight.cropped(window)
    rigid, depth = (np.ascontiguousarray(plane[window]) for plane in rigid_places(sight.frame, key.frame))
    still = anchored_guess(key, before, sight, window, rigid, depth)
    free = ~part.frame.moving
    colour = relit(key.colour, part.colour, still.places, still.sure & free)
    if not (before and before.anchored.any()):
        still = still._replace(places=aligned(part, colour, still.places, still.possible & free, 1.0))
    cost = mismatch(part.colour, colour, still.places)
    anchored = accepted(still._replace(sure=still.sure & free), cost)
    places, carried = still.places, np.zeros_like(anchored)
    if before and (part.frame.moving.any() or before.carried.any()):
        moved, was_carried = carried_guess(before, part, window)
        moved_cost = mismatch(part.colour, colour, moved.places)
        # On a blank wall, flow follows whatever passes, and colour cannot tell. So the thing itself must move.
        belongs = part.solid | mask_at(key.frame.moving, moved.places)
        advantage = cv2.blur(cost - moved_cost, (7, 7))
        wins = np.where(
            anchored,
            advantage > np.where(belongs & was_carried, -2, ALIKE / 2),
            was_carried | belongs,
        ) & (belongs | (was_carried & free))
        # A point is in one place at a time, so what is still found where it stood has not been carried off.
        wins &= ~mask_at(claimed(places[anchored & free & ~wins], key), moved.places)
        carried = without_crumbs(opened(accepted(moved, moved_cost) & wins, 2), free)
        places, anchored = chosen(carried, moved.places, places), anchored & ~carried
    places = aligned(part, colour, places, carried | ((anchored | still.sure) & free), TRUST)
    errors = np.dstack([places - rigid, depth_error(key, places, depth)])
    planes = places, anchored, carried, errors, anchored & free
    places, anchored, carried, errors, measured = (framed(each, window, sight) for each in planes)
    if measured.sum() < LEAST_PIXELS:
        return Trace(sight, places, anchored, carried, before.error if before else np.zeros_like(errors))
    # Where flow finds nothing to renew an error, it fades into the usual one.
    usual = np.median(errors[::4, ::4][measured[::4, ::4]], 0) if measured[::4, ::4].any() else 0
    error = smoothed(errors, measured, ERROR_CELL)
    return Trace(sight, places, anchored, carried, error + FORGETTING * (usual - error))


def claimed(places: np.ndarray, key: Sight) -> Mask:
    return closed(marked(places, key.frame.grey.shape), 2)


def without_crumbs(carried: Mask, free: Mask) -> Mask:
    """A small piece stays only while it moves, and is not the lesser part of something."""
    labels = cv2.connectedComponents(carried.view(np.uint8), connectivity=4)[1]
    areas = np.bincount(labels.ravel())
    whole = (areas >= areas[1:].max(initial=0) / 2) & (shares(free, labels) < 0.9)
    return carried & (whole | (areas >= CRUMB))[labels]


def framed(part: np.ndarray, window: Window, sight: Sight) -> np.ndarray:
    whole = np.zeros((*sight.frame.grey.shape, *part.shape[2:]), part.dtype)
    whole[window] = part
    return whole


def accepted(guess: Guess, cost: np.ndarray) -> Mask:
    agrees = (guess.sure & (cv2.blur(cost, (7, 7)) < UNLIKE)) | (guess.possible & (cv2.blur(cost, (5, 5)) < ALIKE))
    return closed(opened(agrees, 1), 1)


def depth_error(key: Sight, places: Places, depth: np.ndarray) -> np.ndarray:
    return np.log(at(key.frame.depth, places, cv2.INTER_NEAREST) / depth.clip(1e-9))


def inherited(before: Trace, back: Places) -> Places:
    """Between two surfaces there is nothing to interpolate."""
    nearest, between = at(before.places, back, cv2.INTER_NEAREST), at(before.places, back)
    return chosen(length(between - nearest) < TORN, between, nearest)


def anchored_guess(
    key: Sight, before: Trace | None, sight: Sight, window: Window, rigid: Places, depth: np.ndarray
) -> Guess:
    places, expected = rigid, 0
    if before:
        back = np.ascontiguousarray(rigid_places(sight.frame, before.sight.frame)[0][window])
        error = at(before.error, back)
        places, expected = rigid + error[..., :2], error[..., 2]
        # The way through the frame before is short, so it does not shake with the depth as the direct way does.
        old = inherited(before, back)
        pull = (length(old - places) / ANOTHER_POINT).clip(STIFFNESS, 1)[..., None]
        places = chosen(mask_at(before.anchored, back), old + pull * (places - old), places)
    miss = np.abs(depth_error(key, places, depth) - expected)
    still, flat = (mask_at(~mask, places) & (depth > 0) for mask in (key.frame.moving, key.solid))
    same, rough = miss < SAME_DEPTH, miss < ROUGHLY_SAME_DEPTH
    return Guess(places, still & same, (still & rough) | (flat & same & ~sight.frame.moving[window]))


def carried_guess(before: Trace, part: Sight, window: Window) -> tuple[Guess, Mask]:
    """Also gives the pixels that belong with what was carried before."""
    link, depth = steps_between(part.frame, before.sight.cropped(window).frame)[0], np.log(part.frame.depth)
    back = link.shift + own_places(before.places.shape)[window]
    places, was_carried = inherited(before, back), mask_at(before.carried, back)
    sure = (link.found > 0.5) & mask_at(before.seen, back)
    approach = np.log(at(before.sight.frame.depth, back, cv2.INTER_NEAREST)) - depth
    if (sure & was_carried).sum() < LEAST_PIXELS:
        return Guess(places, *[sure & (np.abs(approach) < SAME_DEPTH)] * 2), np.zeros_like(sure)
    sure &= np.abs(approach - np.median(approach[sure & was_carried])) < SAME_DEPTH
    trend, scale = affine_trend(places, sure & was_carried)
    bend = chosen(sure & was_carried, places - trend, smoothed(places - trend, sure & was_carried, BENDING_CELL))
    core = sure & was_carried & (stretch((trend + bend) / scale - own_places(sure.shape)) < MOST_STRETCH)
    # What flow has lost or smeared, or what comes out of hiding, continues the surface beside it.
    around = smoothed(np.dstack([bend, depth]), core, BENDING_CELL)
    smooth = trend + around[..., :2]
    beside = grown(core, REGROWTH) & ~core & (np.abs(depth - around[..., 2]) < SAME_DEPTH)
    beside &= within(smooth, before.places.shape)
    places = chosen(core, places + 2 * STIFFNESS * (smooth - places), chosen(beside, smooth, places))
    starting = sure & ~was_carried & ~beside
    return Guess(places, core | (beside & closed(core, REGROWTH)), beside | starting), core | beside


def affine_trend(places: Places, known: Mask) -> tuple[Places, float]:
    """The affine map that fits the known places best, and its scale."""
    own = own_places(known.shape)
    sampled = np.flatnonzero(known)[:: max(known.sum() // 2000, 1)]
    points, shifts = own.reshape(-1, 2)[sampled], (places - own).reshape(-1, 2)[sampled]
    fit = np.linalg.lstsq(np.c_[points - points.mean(0), np.ones(len(points))], shifts)[0]
    return own + cv2.transform(own - points.mean(0), fit.T), max(
        abs(float(np.linalg.det(fit[:2] + np.eye(2)))) ** 0.5, 0.01
    )
