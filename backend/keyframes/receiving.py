"""Taking a picture back from the artist: what it was painted over, and what it changes."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..errors import UserError
from ..events import Listener
from ..footage.pictures import read_layer, resized
from ..shot.folder import SOURCE, Shot
from ..shot.images import Colour, read_colour
from .changes import Change, Strokes, change_of
from .exporting import Original, exported, noted, position_of
from .family import Family
from .fields import chosen
from .grading import graded
from .keys import Key, file_hash, new_key
from .recognising import PLAIN, Likeness, closeness, named_position, recognised_position, strength

FLATTENED = 0.9  # of a picture being opaque makes it a frame with holes, and not a layer of strokes
ANOTHER_LOOK = 0.3  # by which a look must be closer than the one that the picture's note names


class Picture(NamedTuple):
    path: Path
    colour: Colour
    alpha: np.ndarray | None

    @property
    def is_layer(self) -> bool:
        return self.alpha is not None and (self.alpha == 255).mean() < FLATTENED

    def over(self, frame: Colour) -> Colour:
        """At the picture's own size."""
        if self.alpha is None:
            return self.colour
        share = self.alpha / np.float32(255)
        return cv2.blendLinear(self.colour, resized(frame, share.shape[::-1]), share, 1 - share)


def read_keyframe(shot: Shot, path: Path) -> Picture:
    colour, alpha = read_layer(path)
    (height, width), cameras = colour.shape[:2], shot.cameras
    # Scaling rounds a side by up to a pixel, and a video repeats the last row or column of an odd side.
    if abs(width * cameras.height - height * cameras.width) > max(width, height, cameras.width, cameras.height):
        raise UserError(
            f"{path} is {width}x{height}, which is not the shape of the shot's {cameras.width}x{cameras.height} frames. "
            "Save it without cropping or a border. Any size of that shape will do."
        )
    if alpha is not None and not alpha.any():
        raise UserError(
            f"{path} is wholly transparent, so there is nothing to spread. Save the layer with your strokes."
        )
    return Picture(path, colour, None if alpha is None or alpha.min() == 255 else alpha)


def original_of(family: Family, picture: Picture, frame: int | None, on: str, tell: Listener) -> Original:
    shot, looks = family.shot, family.relatives(on) if on else list(family.looks)
    position, look = noted(shot, picture.path)
    if frame is not None or len(shot.cameras) == 1:
        position = 0 if frame is None else position_of(shot, frame)
    elif position is None and picture.is_layer:
        position = layer_position(shot, picture.path)
    elif position is None:
        position = recognised_position(shot, picture.path, picture.colour, looks, tell)
    if look and not on and look not in looks:
        raise UserError(f"{picture.path} was painted on the look {look!r}, which is gone. Name another with --on.")
    exports = [each for each in exported(shot) if each.position == position and each.look in looks]
    # A look that already shows this very picture cannot be what it was painted over.
    mark = file_hash(picture.path)
    unspread = (each for each in looks if not ((key := family.key(each, position)) and key.picture == mark))
    candidates = [Original(position, each, shot.colour_file(position, each)) for each in unspread] + exports
    look = look if look in looks and not on else on
    return closest(family, picture, candidates, look, exports)


def layer_position(shot: Shot, path: Path) -> int:
    named = named_position(shot, path)
    positions = {each.position for each in exported(shot)} if named is None else {named}
    if len(positions) != 1:
        raise UserError(
            f"{path} is a transparent layer, which does not show the frame that it belongs to. "
            "Say which with --frame, or name the file after it, as in frame42.png."
        )
    return min(positions)


def closest(
    family: Family, picture: Picture, candidates: list[Original], look: str, exports: list[Original]
) -> Original:
    """`look` is the one that was named. It, or else the one exported, decides where the picture shows too little."""
    if not picture.is_layer:
        likeness = Likeness(picture.colour)
        frames = (without_own_paint(family, each) for each in candidates)
        scores = [(closeness(picture.colour, each, likeness), strength(likeness.of(each))) for each in frames]
        ranked = sorted(range(len(scores)), key=lambda index: -scores[index][0])
        kin = [index for index in ranked if not look or candidates[index].look in family.relatives(look)]
        best = ranked[0] if scores[ranked[0]][0] > scores[kin[0]][0] + ANOTHER_LOOK else kin[0]
        if scores[best][1] > PLAIN:
            return candidates[best]
    likely = [look] if look else [each.look for each in exports] or ([*family.looks] if picture.is_layer else [SOURCE])
    bases = sorted({family.base(each) for each in likely})
    if len(bases) > 1 and exports:
        raise UserError(f"{picture.path} could be painted on {bases[0]!r} or on {bases[1]!r}. Say which, with --on.")
    position = candidates[0].position
    return Original(position, likely[-1], family.shot.colour_file(position, likely[-1]))


def without_own_paint(family: Family, original: Original) -> Colour:
    """A picture replaces its frame's keyframe. So what it still shows of that one's paint counts as its own."""
    colour, key = read_colour(original.file), family.key(original.look, original.position)
    if key is None:
        return colour
    base = read_colour(family.shot.colour_file(original.position, family.base(original.look)))
    return chosen(key.strokes()[..., 3] > 0, base, colour) if key.kind == "retouch" else base


def received(family: Family, picture: Picture, original: Original, folder: Path) -> Key:
    """Writes the keyframe into the folder."""
    base_file = family.shot.colour_file(original.position, family.base(original.look))
    base, under = read_colour(base_file), without_own_paint(family, original)
    size, is_retouched = base.shape[1::-1], original.look != family.base(original.look)
    flat = picture.over(read_colour(original.file))
    if picture.is_layer:
        change = Change("retouch", as_strokes(picture, size))
    elif (change := change_of(flat, under)).kind != "retouch" and is_retouched:
        change = change_of(flat, base)
    exports = (each.file for each in exported(family.shot) if each.position == original.position)
    if (change.kind == "retouch" and not change.strokes.any()) or any(
        np.array_equal(flat, read_colour(f)) for f in exports if is_retouched
    ):
        raise UserError(
            f"{picture.path} is frame {family.shot.cameras.numbers[original.position]} of {original.look!r}, unchanged. "
            "Paint on it and save it first."
        )
    whole = resized(flat, size)
    if change.table is not None:
        whole = chosen((change.strokes[..., 3] > 0) | (flat.size < base.size), graded(base, change.table), whole)
    adds = is_retouched and change.kind == "retouch" and not np.array_equal(under, base)
    return new_key(folder, original.position, picture.path, change, whole, adds, base_file)


def as_strokes(layer: Picture, size: tuple[int, int]) -> Strokes:
    """Scaled with its colours weighted by alpha: those under transparent pixels are arbitrary."""
    alpha = np.asarray(layer.alpha, np.float32)[..., None]
    planes = resized(np.dstack([layer.colour * alpha, alpha]), size)
    alpha = np.rint(planes[..., 3:]).clip(0, 255)
    return np.dstack([np.rint(planes[..., :3] / planes[..., 3:].clip(0.5)).clip(0, 255) * (alpha > 0), alpha]).astype(
        np.uint8
    )
