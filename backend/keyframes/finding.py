"""Finding a painted thing again that moved while it was hidden or out of view, by its SIFT features."""

from typing import NamedTuple

import cv2
import numpy as np
from jaxtyping import Float

from ..shot.images import Mask
from .fields import bounds, chosen, mask_at, opened, own_places, patches
from .guessing import LEAST_PIXELS, Guess, Trace
from .sights import Sight, aligned, mismatch

MOST_THINGS = 8
LEAST_MATCHES = 7
CLEARLY_BEST = 0.75  # the distance to a feature's best match over that to its second best
SCALES = (1 / 3, 3)


class Features(NamedTuple):
    points: Float[np.ndarray, "feature 2"]
    descriptions: Float[np.ndarray, "feature 128"]


class Thing(NamedTuple):
    mask: Mask  # in the keyframe
    features: Features

    def is_in(self, trace: Trace) -> bool:
        return (trace.seen & mask_at(self.mask, trace.places)).sum() >= max(LEAST_PIXELS, self.mask.sum() // 50)


def features_of(sight: Sight, mask: Mask) -> Features:
    rows, columns = window = bounds(mask, 8)
    finder = cv2.SIFT.create(contrastThreshold=0.02)
    found, descriptions = finder.detectAndCompute(sight.frame.grey[window], mask[window].view(np.uint8))
    points = np.array([each.pt for each in found], np.float32).reshape(-1, 2)
    return Features(points + np.array([columns.start, rows.start], np.float32), descriptions)


def moving_things(key: Sight, painted: Mask) -> list[Thing]:
    """Those with most paint on them, if they have features enough."""
    labels = patches(key.frame.moving)
    paint = np.bincount(labels[painted & key.frame.moving])
    masks = (labels == label for label in np.argsort(-paint)[:MOST_THINGS] if paint[label] >= LEAST_PIXELS)
    things = (Thing(mask, features_of(key, mask)) for mask in masks)
    return [thing for thing in things if len(thing.features.points) >= LEAST_MATCHES]


def with_found(key: Sight, trace: Trace, lost: list[Thing]) -> Trace:
    sight = trace.sight
    unknown = opened(sight.frame.moving & ~trace.seen, 2)
    features = features_of(sight, unknown) if lost and unknown.any() else None
    for thing in lost:
        key_from_frame = features and similarity(features, thing.features)
        if key_from_frame is not None:
            places = cv2.transform(own_places(unknown.shape), key_from_frame)
            possible = unknown & mask_at(thing.mask, places)
            places = aligned(sight, key.colour, places, possible, 1.0)
            found = Guess(places, np.zeros_like(possible), possible).accepted(
                mismatch(sight.colour, key.colour, places)
            )
            trace = trace._replace(places=chosen(found, places, trace.places), carried=trace.carried | found)
    return trace


def similarity(ours: Features, theirs: Features) -> Float[np.ndarray, "2 3"] | None:
    """The turn, scale and shift from our points to theirs, if enough of them agree on one."""
    if len(ours.points) < LEAST_MATCHES:
        return None
    nearest = cv2.BFMatcher().knnMatch(theirs.descriptions, ours.descriptions, k=2)
    pairs = [
        (best.trainIdx, best.queryIdx) for best, second in nearest if best.distance < CLEARLY_BEST * second.distance
    ]
    if len(dict(pairs)) < LEAST_MATCHES:
        return None
    fit, agree = cv2.estimateAffinePartial2D(ours.points[list(dict(pairs))], theirs.points[list(dict(pairs).values())])
    return (
        fit
        if fit is not None and agree.sum() >= LEAST_MATCHES and SCALES[0] < np.hypot(*fit[0, :2]) < SCALES[1]
        else None
    )
