"""The strokes of all keyframes, on any frame."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from ..shot.folder import frame_file
from ..shot.images import Colour, Mask
from .fields import at, grown, own_places, patches, shares, shrunk_mask
from .keys import Key
from .laying import Paint, Showing, as_paint, laid
from .trails import SURROUNDINGS, read_link

HELD = 16  # keyframes' strokes in memory
REDRAWN_SHARE = 0.6


class Retouching:
    def __init__(self, trails: dict[Key, Path]) -> None:
        """Each keyframe comes with the folder of its links."""
        self.trails = dict(sorted(trails.items(), key=lambda item: item[0].position))
        self.paint, self.redrawn = lru_cache(HELD)(self.read_paint), lru_cache(HELD**2)(self.find_redrawn)

    def keys_in(self, position: int) -> list[Key]:
        return [k for k, trail in self.trails.items() if k.position == position or frame_file(trail, position).exists()]

    def on(self, ground: Colour, position: int) -> Colour:
        keys, showings = self.keys_in(position), []
        for key in keys:
            link = None if key.position == position else read_link(frame_file(self.trails[key], position))
            masks = {other.position: self.redrawn(key, other) for other in keys if other != key}
            showings.append(Showing(self.paint(key), link, {p: mask for p, mask in masks.items() if mask is not None}))
        return laid(ground, showings, position)

    def read_paint(self, key: Key) -> Paint:
        return as_paint(key.position, key.strokes())

    def find_redrawn(self, key: Key, other: Key) -> Mask | None:
        """The key's shapes that the other has again, a little aside. Showing both would double every line."""
        file = frame_file(self.trails[key], other.position)
        if key.adds or other.adds or not file.exists():
            return None
        shift, found = read_link(file)
        ours, theirs = (shrunk_mask(each.strokes()[..., 3] > 0, found.shape) for each in (key, other))
        shapes = patches(grown(ours, 3))
        there = at(shapes.astype(np.float32), shift + own_places(found.shape), cv2.INTER_NEAREST).astype(int)
        again = shares(grown(theirs, SURROUNDINGS), there * (found > 0.5), shapes.max() + 1) > REDRAWN_SHARE
        return again[shapes] & (shapes > 0) if again[1:].any() else None
