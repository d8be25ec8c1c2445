"""Frames of the footage as following sees them, and how well two of them match at given places."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ..looks.tracking import Frame, corrected, length, read_frame, rigid_shift
from ..shot.folder import Shot
from ..shot.images import Colour, Depth, Mask, read_colour
from .fields import Places, Plane, Window, at, chosen, largest, opened, own_places, patches, shares, smoothed

ALIKE, DOUBTFUL, UNLIKE = 12.0, 25.0, 45.0  # mismatch, in levels
SHADING = 0.5  # of a difference in brightness is put down to the light
MOST_GAIN = 2.0
HALO_DEPTH = 0.93  # of the depth around a moving thing's mask, beyond which a pixel in it may be background
WITNESSES = (-12, -4, 4, 12)  # frames from the keyframe
STILL_SHARE = 0.9


class Sight(NamedTuple):
    frame: Frame
    colour: Colour  # of the frame's size
    solid: Mask  # what moves and stands out in depth. The solver's mask also has shadows, and a halo of background

    def cropped(self, window: Window) -> "Sight":
        frame, corner = self.frame, [0, 0, window[1].start, window[0].start]
        planes = {name: np.ascontiguousarray(getattr(frame, name)[window]) for name in ("grey", "depth", "moving")}
        frame = replace(frame, intrinsics=frame.intrinsics - corner, **planes)
        return Sight(frame, self.colour[window].copy(), self.solid[window].copy())


def read_sight(shot: Shot, position: int) -> Sight:
    colour = read_colour(shot.colour_file(position))
    frame = read_frame(shot, position, colour=colour)
    solid = frame.moving
    if solid.any():
        solid = solid & (HALO_DEPTH / frame.depth > smoothed(1 / frame.depth, ~frame.moving, 8))
    return Sight(frame, cv2.resize(colour, frame.grey.shape[::-1], interpolation=cv2.INTER_AREA), solid)


def rigid_places(frame: Frame, target: Frame) -> tuple[Places, Depth]:
    shift, depth = rigid_shift(frame, target)
    return shift + own_places(shift.shape), depth


def relit(key: Colour, colour: Colour, places: Places, shared: Mask) -> Colour:
    """The key at the exposure and white balance of the frame, as measured on the pixels that they share."""
    ours, theirs = (cv2.mean(each, shared.view(np.uint8))[:3] for each in (colour, at(key, places)))
    return cv2.transform(key, np.diag((np.add(ours, 1) / np.add(theirs, 1)).clip(1 / MOST_GAIN, MOST_GAIN)))


def mismatch(colour: Colour, key: Colour, places: Places) -> Plane:
    """How far each pixel is outside the key's colours within a pixel of its place, which forgives blur."""
    fetched, around = at(key, places), np.ones((3, 3), np.uint8)
    nearest = cv2.min(cv2.max(colour, cv2.erode(fetched, around)), cv2.dilate(fetched, around))
    difference = cv2.subtract(colour, nearest, dtype=cv2.CV_32F)
    return largest(np.abs(cv2.transform(difference, np.eye(3) - SHADING / 3)))


def aligned(sight: Sight, key: Colour, places: Places, shared: Mask, trust: float) -> Places:
    """Moves the places to where flow finds the key. Of a small error, which may be noise, only `trust` is taken."""
    fetched = cv2.cvtColor(at(key, places, cv2.INTER_CUBIC), cv2.COLOR_RGB2GRAY)
    # Both are blank where they show different things, so that what passes in front does not drag the flow along.
    weight = cv2.blur(shared.astype(np.float32), (7, 7)) ** 2
    blank = cv2.blur(sight.frame.grey, (25, 25))
    ours, theirs = (
        replace(sight.frame, grey=cv2.blendLinear(grey, blank, weight, 1 - weight))
        for grey in (sight.frame.grey, fetched)
    )
    rest = corrected(np.zeros_like(places), ours, theirs)
    rest *= (trust + 0.2 * length(rest)).clip(max=1)[..., None]
    # Slopes within one surface turn a step in the frame into a step in the key.
    moved = at(places, own_places(places.shape) + rest) - places
    smooth = length(moved - rest) < 2 * length(rest)
    return places + chosen(smooth, moved, rest)


def read_key_sight(shot: Shot, position: int) -> Sight:
    """Its masks leave out what stays as it is: all of a patch, or else the part of it that does not stand out."""
    frame, colour, solid = read_sight(shot, position)
    take, moving = shot.manifest.take_at(position), frame.moving
    witnesses = {min(max(position + gap, take.start), take.stop - 1) for gap in WITNESSES} - {position}
    for other in sorted(witnesses) if moving.any() else ():
        witness = read_sight(shot, other)
        places = rigid_places(frame, witness.frame)[0]
        cost = cv2.blur(mismatch(colour, witness.colour, places), (5, 5))
        moving = moving & ~opened((cost < ALIKE / 2) & ~solid, 1)
        if abs(other - position) == max(WITNESSES):
            labels = patches(moving)
            moving = moving & (shares(cost < ALIKE, labels) < STILL_SHARE)[labels]
    moving = opened(moving, 2)
    return Sight(replace(frame, moving=moving), colour, solid & moving)
