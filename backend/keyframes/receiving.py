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
FAVOUR = 0.3  # by which a look must be closer than the one that the picture's note names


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
            f"{path} is {width}x{height}, which is not the shape of the frames, {cameras.width}x{cameras.height}. "
            "Save it without cropping or a border. Any size of that shape will do."
        )
    if alpha is not None and not alpha.any():
        raise UserError(
            f"{path} is wholly transparent, so there is nothing to spread. Save the layer with your strokes."
        )
    return Picture(path, colour, None if alpha is None or alpha.min() == 255 else alpha)


def original_of(family: Family, picture: Picture, frame: int | None, on: str, tell: Listener) -> Original:
    shot, looks = family.shot, family.relatives(on) if on else family.usable()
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
    look, mark = on or look, file_hash(picture.path)
    # A second repaint is more like the first one's result than like the footage, though it was not painted over that.
    origins = {look} if look else {each.look for each in exports}
    if origins and origins.isdisjoint(family.retouched):
        looks = [each for each in looks if each not in family.retouched]
    # Nor was a picture painted over a look that already shows it.
    unspread = (each for each in looks if not ((key := family.key(each, position)) and key.picture == mark))
    candidates = [Original(position, each, shot.colour_file(position, each)) for each in unspread] + exports
    found = None if picture.is_layer else closest(family, picture, candidates, look)
    return found or likeliest(family, picture, position, look, exports)


def layer_position(shot: Shot, path: Path) -> int:
    named = named_position(shot, path)
    positions = {each.position for each in exported(shot)} if named is None else {named}
    if len(positions) != 1:
        raise UserError(
            f"{path} is a transparent layer, which does not show the frame that it belongs to. "
            "Say which with --frame, or name the file after it, as in frame42.png."
        )
    return min(positions)


def closest(family: Family, picture: Picture, candidates: list[Original], look: str) -> Original | None:
    """None if the picture shows too little of any. Those that are related to the named `look` are favoured."""
    likeness, kin = Likeness(picture.colour), family.relatives(look) if look else []
    frames = ((each, without_own_paint(family, each)) for each in candidates)
    scores = {
        each: (closeness(picture.colour, frame, likeness) + FAVOUR * (each.look in kin), strength(likeness.of(frame)))
        for each, frame in frames
    }
    best = max(scores, key=lambda each: scores[each][0])
    return best if scores[best][1] > PLAIN else None


def likeliest(family: Family, picture: Picture, position: int, look: str, exports: list[Original]) -> Original:
    """The named look, or else the one exported. Without either, a layer goes on the newest, a repaint on source."""
    exports = [each for each in exports if each.look == look or not look]
    if len(bases := sorted({family.base(each.look) for each in exports})) > 1:
        raise UserError(f"{picture.path} could be painted on {bases[0]!r} or on {bases[1]!r}. Say which, with --on.")
    look = look or (family.shot.choose_look() if picture.is_layer else SOURCE)
    present = Original(position, look, family.shot.colour_file(position, look))
    return max(exports, key=lambda each: each.file.stat().st_mtime_ns, default=present)


def without_own_paint(family: Family, original: Original) -> Colour:
    """A picture replaces its frame's keyframe. So what it still shows of that one's paint counts as its own."""
    colour, key = read_colour(original.file), family.key(original.look, original.position)
    if key is None:
        return colour
    base = read_colour(family.shot.colour_file(original.position, family.base(original.look)))
    return chosen(key.strokes()[..., 3] > 0, base, colour) if key.kind == "retouch" else base


def received(family: Family, picture: Picture, original: Original, folder: Path) -> Key:
    """Writes the keyframe into the folder."""
    shot, (position, look, file) = family.shot, original
    base_file, is_retouched = shot.colour_file(position, family.base(look)), look in family.retouched
    base, under, shown = read_colour(base_file), without_own_paint(family, original), read_colour(file)
    # An export shows the frame's old keyframe under the layer, and the two together replace that.
    is_export = original in exported(shot)
    flat, size = picture.over(shown if is_export else under), base.shape[1::-1]
    if (
        picture.alpha is not None
        and (picture.alpha > 0).mean() < FLATTENED
        and (np.array_equal(under, shown) or not is_export)
    ):
        change = Change("retouch", as_strokes(picture, size))
    elif (change := change_of(flat, under)).kind != "retouch" and is_retouched:
        change = change_of(flat, base)
    if (change.kind == "retouch" and not change.strokes.any()) or is_bare_export(family, position, flat):
        number = shot.cameras.numbers[position]
        raise UserError(f"{picture.path} is frame {number} of {look!r}, unchanged. Paint on it and save it first.")
    whole = resized(flat, size)
    if change.table is not None:
        whole = chosen((change.strokes[..., 3] > 0) | (flat.size < base.size), graded(base, change.table), whole)
    adds = is_retouched and change.kind == "retouch" and not np.array_equal(under, base)
    return new_key(folder, position, picture.path, change, whole, adds, base_file)


def is_bare_export(family: Family, position: int, colour: Colour) -> bool:
    """An export of a retouched look may show its own keyframe's strokes, and still have nothing new."""
    files = (each.file for each in exported(family.shot) if each.position == position and each.look in family.retouched)
    return any(np.array_equal(colour, read_colour(file)) for file in files)


def as_strokes(layer: Picture, size: tuple[int, int]) -> Strokes:
    """Scaled with its colours weighted by alpha: those under transparent pixels are arbitrary."""
    alpha = np.asarray(layer.alpha, np.float32)[..., None]
    planes = resized(np.dstack([layer.colour * alpha, alpha]), size)
    alpha = np.rint(planes[..., 3:]).clip(0, 255)
    return np.dstack([np.rint(planes[..., :3] / planes[..., 3:].clip(0.5)).clip(0, 255) * (alpha > 0), alpha]).astype(
        np.uint8
    )
