"""Finding what moves.

Flow gives patchy evidence: a match that no plausible depth explains. A linear probe on the prior's features then
learns, from this snippet alone, what such things look like, and so completes them.
"""

import cv2
import numpy as np
import torch
from jaxtyping import Float

from ...overlap import THREADS, mapped
from .edges import smoothed
from .keyframes import Flags, Keyframe, Plane, Planes
from .pairs import Pair, product

DEPTH_DOUBT = 2.0  # the factor by which the prior may be wrong about something still
STILL_WITHIN, MOVING_BEYOND = 0.7, 2.0  # pixels
UNLIKE = 30.0  # grey levels
RIDGE = 0.02
RIM = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))

Votes = Float[np.ndarray, "2 height width"]  # the weight of the votes for moving, and of all votes


def votes(keyframe: Keyframe, pairs: list[Pair]) -> Votes:
    tally, sharpness = np.zeros((2, *keyframe.grey.shape), np.float32), keyframe.sharpness
    disparity, unlike = keyframe.prior, []
    for pair in pairs:
        landed, slope = pair.landing(disparity)
        unlike.append(unlikeness(pair, landed))
        miss = pair.match - landed
        step = product(sharpness, slope, miss) / (product(sharpness, slope, slope) + 1e-12)
        miss -= slope * step.clip(disparity * (1 / DEPTH_DOUBT - 1), disparity * (DEPTH_DOUBT - 1))
        distance = np.sqrt(np.abs(product(sharpness, miss, miss)))
        weight = pair.valid * (sharpness[0] + sharpness[2]) / 2
        tally[0] += weight * ((distance - STILL_WITHIN) / (MOVING_BEYOND - STILL_WITHIN)).clip(0, 1)
        tally[1] += weight
    if len(unlike) > 1:
        # Too fast for the flow, and nowhere that the still world would put it. What is only hidden shows in some pair.
        least, seen = np.min(unlike, 0), np.isfinite(unlike).sum(0)
        tally += (least > UNLIKE) * (seen > 1) * (tally[1] < 0.3) * np.float32(0.7)
    return np.where(vouched_for(keyframe), np.array([0, 2], np.float32)[:, None, None], tally)


def unlikeness(pair: Pair, landed: Planes) -> Plane:
    """In grey levels, and infinite where the target does not see the place."""
    there = cv2.remap(pair.target.grey.astype(np.float32), landed[0], landed[1], cv2.INTER_LINEAR, borderValue=np.nan)
    unseen, difference = np.isnan(there), np.nan_to_num(there - pair.source.grey)
    exposure = np.median(difference[::8, ::8])
    return np.where(unseen, np.inf, np.abs(cv2.blur(difference, (5, 5)) - exposure))


def vouched_for(keyframe: Keyframe) -> Flags:
    """Around points that kept to one place through a wide parallax, whatever the prior thinks of their depth."""
    marks, spots = keyframe.landmarks, np.zeros(keyframe.grey.shape, np.uint8)
    for x, y in marks.pixel[marks.weight > 0.8].round().astype(int).tolist():
        cv2.circle(spots, (x, y), 3, 1, -1)
    return spots > 0


def probed(keyframes: list[Keyframe], tallies: list[Votes]) -> Float[np.ndarray, "keyframe rows columns"]:
    features = torch.stack([keyframe.features for keyframe in keyframes]).movedim(1, -1)
    grid = features.shape[2], features.shape[1]
    pooled = np.array([[cv2.resize(plane, grid, interpolation=cv2.INTER_AREA) for plane in tally] for tally in tallies])
    for_moving, total = torch.from_numpy(pooled).to(features.device).movedim(1, 0).flatten(1)
    x = torch.nn.functional.normalize(features.flatten(0, 2), dim=1)
    weight = total.clamp(max=0.3) / 0.3
    gram = (x.T * weight) @ x
    gram.diagonal().add_(RIDGE * gram.diagonal().mean() + 1)
    probe = torch.linalg.solve(gram.cpu(), (x.T @ (weight * for_moving / (total + 1e-3))).cpu())
    return (x @ probe.to(x.device)).view(features.shape[:3]).cpu().numpy()


def suspected(keyframe: Keyframe, tally: Votes, likeness: Plane) -> Flags:
    likeness = cv2.resize(likeness.clip(0, 1), keyframe.grey.shape[::-1])
    if likeness.max() < 0.25 and tally[0].sum() < 0.002 * tally[1].sum():
        return np.zeros_like(keyframe.sky)
    evidence = 0.25 * np.minimum(tally[1], 1) / (tally[1] + 1e-3) * tally
    evidence[0] += 0.3 * likeness
    evidence[1] += 0.3
    for_moving, total = smoothed(evidence, keyframe.colour, keyframe.prior**0.5, 4)
    return cv2.medianBlur((for_moving > 0.4 * total).view(np.uint8), 5) > 0


def mark_moving(outgoing: dict[Keyframe, list[Pair]], first: int) -> None:
    """Sets the masks of the keyframes from `first` on."""
    keyframes = list(outgoing)
    tallies = list(mapped(lambda keyframe: votes(keyframe, outgoing[keyframe]), keyframes, THREADS))
    cases = zip(keyframes, tallies, probed(keyframes, tallies), strict=True)
    suspects = dict(zip(keyframes, mapped(lambda case: suspected(*case), cases, THREADS), strict=True))
    for keyframe in keyframes[first:]:
        marked = suspects[keyframe].copy()
        # What moves along the camera's own path passes for still, but seldom in the next keyframe too.
        for pair in outgoing[keyframe]:
            if suspects[pair.target].any():
                x, y = pair.match + pair.unbend
                marked |= pair.valid & (cv2.remap(suspects[pair.target].view(np.uint8), x, y, cv2.INTER_NEAREST) > 0)
        # Generous, since a rim that is left out smears, and a little background that is taken in does no harm.
        keyframe.moving = cv2.dilate(cv2.medianBlur(marked.view(np.uint8), 5), RIM) > 0
