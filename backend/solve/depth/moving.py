"""Finding what moves.

Flow gives patchy evidence: a match that no plausible depth explains. A linear probe on the prior's features then
learns, from this snippet alone, what such things look like, and so completes them.
"""

import cv2
import numpy as np
import torch
from jaxtyping import Float

from .edges import smoothed
from .keyframes import Keyframe
from .pairs import Pair, product, texture

DEPTH_DOUBT = 2.0  # the factor by which the prior may be wrong about something still
STILL_WITHIN, MOVING_BEYOND = 0.7, 2.0  # pixels
RIDGE = 0.02

Votes = Float[np.ndarray, "2 height width"]  # the weight of the votes for moving, and of all votes


def votes(keyframe: Keyframe, pairs: list[Pair]) -> Votes:
    tally, sharpness = np.zeros((2, *keyframe.grey.shape), np.float32), texture(keyframe)
    disparity = keyframe.prior
    for pair in pairs:
        landed, slope = pair.landing(disparity)
        miss = pair.match - landed
        step = product(sharpness, slope, miss) / (product(sharpness, slope, slope) + 1e-12)
        miss -= slope * step.clip(disparity * (1 / DEPTH_DOUBT - 1), disparity * (DEPTH_DOUBT - 1))
        distance = np.sqrt(np.abs(product(sharpness, miss, miss)))
        weight = pair.valid * (sharpness[0] + sharpness[2]) / 2
        tally[0] += weight * ((distance - STILL_WITHIN) / (MOVING_BEYOND - STILL_WITHIN)).clip(0, 1)
        tally[1] += weight
    return tally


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


def mark_moving(keyframes: list[Keyframe], tallies: list[Votes], first: int) -> None:
    """Sets the masks of the keyframes from `first` on."""
    for keyframe, tally, likeness in list(zip(keyframes, tallies, probed(keyframes, tallies), strict=True))[first:]:
        likeness = cv2.resize(likeness.clip(0, 1), keyframe.grey.shape[::-1])
        if likeness.max() < 0.25 and tally[0].sum() < 0.002 * tally[1].sum():
            continue
        combined = 0.25 * np.minimum(tally[1], 1) / (tally[1] + 1e-3) * tally + [
            likeness * 0.3,
            np.full_like(likeness, 0.3),
        ]
        for_moving, total = smoothed(combined.astype(np.float32), keyframe.colour, keyframe.prior**0.5, 4)
        marked = cv2.medianBlur((for_moving > 0.4 * total).view(np.uint8), 5)
        keyframe.moving = (cv2.morphologyEx(marked, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0) & ~keyframe.sky
