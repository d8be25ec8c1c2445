"""Finding a keyframe's surfaces in the next frame.

Colour decides between each pixel's two guesses. Both are aligned with the keyframe itself, so errors do not gather.
"""

import cv2
import numpy as np

from ..shot.images import Mask
from .fields import (
    Plane,
    Window,
    chosen,
    closed,
    framed,
    grown,
    marked,
    mask_at,
    opened,
    own_places,
    patches,
    shares,
    smoothed,
)
from .guessing import LEAST_PIXELS, REGROWTH, Guess, Trace, anchored_guess, carried_guess, depth_error
from .sights import ALIKE, Sight, aligned, mismatch, relit, rigid_places

TRUST = 0.5
ERROR_CELL, FORGETTING = 16, 0.2  # pixels, and the share of a local error that fades at each step
CLEARANCE = 4  # pixels from a moving thing's mask, where its shadow may still mislead flow
CRUMB = 400  # pixels


def own_trace(key: Sight) -> Trace:
    moving = key.frame.moving
    return Trace(key, own_places(moving.shape), ~moving, moving, np.zeros((*moving.shape, 3), np.float32))


def blank_trace(sight: Sight) -> Trace:
    nothing = np.zeros_like(sight.solid)
    return own_trace(sight)._replace(anchored=nothing, carried=nothing)


def followed(key: Sight, before: Trace | None, sight: Sight, window: Window) -> Trace:
    """Only the window is searched. `before` is the trace of a neighbouring frame, if there is one."""
    part, shape = sight.cropped(window), sight.solid.shape
    rigid, depth = (np.ascontiguousarray(plane[window]) for plane in rigid_places(sight.frame, key.frame))
    still, clear = anchored_guess(key, before, sight, window, rigid, depth), ~grown(part.frame.moving, CLEARANCE)
    colour = relit(key.colour, part.colour, still.places, still.sure)
    if not (before and before.anchored.any()):
        still = still._replace(places=aligned(part, colour, still.places, still.possible & clear, 1.0))
    cost = mismatch(part.colour, colour, still.places)
    anchored = still.accepted(cost) & ~mask_at(key.solid, still.places)
    places = aligned(part, colour, still.places, (anchored | still.sure) & clear, TRUST)
    carried = np.zeros_like(anchored)
    if before and (part.frame.moving.any() or before.carried.any()):
        moved, was_carried = carried_guess(before, part, window)
        if was_carried.any():
            moved = moved._replace(places=aligned(part, colour, moved.places, was_carried, TRUST))
        moved_cost = mismatch(part.colour, colour, moved.places)
        wins = carried_wins(key, part, still._replace(sure=anchored), moved, was_carried, cost - moved_cost)
        carried = opened(moved.accepted(moved_cost) & wins, 2)
        # A hole in a moving surface is a fold or a shadow.
        carried = without_crumbs(carried | (closed(carried, REGROWTH) & moved.sure & wins), part)
        places, anchored = chosen(carried, moved.places, places), anchored & ~carried
    errors = np.dstack([places - rigid, depth_error(key, places, depth)])
    error = solve_error(framed(errors, window, shape), framed(anchored & clear, window, shape), before)
    places, anchored, carried = (framed(each, window, shape) for each in (places, anchored, carried))
    return Trace(sight, places, anchored, carried, error)


def carried_wins(key: Sight, part: Sight, still: Guess, moved: Guess, was_carried: Mask, advantage: Plane) -> Mask:
    """On a blank wall, flow follows whatever passes, and colour cannot tell. So the surface itself must move."""
    free, moves = ~part.frame.moving, part.solid | mask_at(key.frame.moving, moved.places)
    better = cv2.blur(advantage, (7, 7)) > np.where(moves & was_carried, -2, ALIKE / 2)
    wins = (moves | (was_carried & free)) & (better | ~still.sure)
    # A point is in one place at a time, so what is still found where it stood has not been carried off.
    stayed = closed(marked(still.places[still.sure & free & ~wins], key.solid.shape), 2)
    return wins & ~mask_at(stayed, moved.places)


def without_crumbs(carried: Mask, part: Sight) -> Mask:
    """A small piece that has broken off, or has stopped moving, has been left behind on something else."""
    labels = patches(carried)
    areas = np.bincount(labels.ravel())
    whole = (areas >= areas[1:].max(initial=0) / 2) & (shares(part.frame.moving, labels) > 0.1)
    return carried & (whole | (areas >= CRUMB))[labels]


def solve_error(errors: np.ndarray, measured: Mask, before: Trace | None) -> np.ndarray:
    """Where flow finds nothing to renew an error, it fades into the usual one."""
    some = errors[::2, ::2][measured[::2, ::2]]
    if len(some) < LEAST_PIXELS:
        return before.error if before else np.zeros_like(errors)
    error = smoothed(errors, measured, ERROR_CELL)
    return error + FORGETTING * (np.median(some, 0) - error)
