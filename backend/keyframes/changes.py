"""What an artist changed, as against the noise that saving and rescaling add."""

from typing import Literal, NamedTuple

import cv2
import numpy as np
from jaxtyping import UInt8

from ..footage.pictures import resized
from ..looks.palette import Table
from ..shot.images import Colour, Mask
from .fields import Plane, closed, grown, largest
from .grading import fitted_table, graded

Kind = Literal["retouch", "grade", "repaint"]
Strokes = UInt8[np.ndarray, "height width 4"]  # RGB and straight alpha

# Each scale's blur in pixels, then the most noise that it can have: in levels, and as a share of the local contrast.
FINE, WIDE = (1.2, 10.0, 0.2), (4.0, 5.0, 0.04)
NOISE_FLOOR, NOISE_TAIL = 3.0, 7.0  # levels, and times the lower quartile
CONTRAST_CLASSES = 6
UNTOUCHED = 0.1  # of the textured pixels being exactly equal shows that saving has added no noise
OPAQUE = 40.0  # levels of change from which paint hides what is under it
GRADE_EFFECT = 1.5  # levels, over a third of the frame
GRADE_STROKES = 0.2  # of the frame
REPAINT_SHARE, REPAINT_CELLS = 0.3, 0.85  # of the pixels, and of a coarse grid's cells
FILTERED = 0.08  # the logarithm of a ratio
GRID = (12, 12)
GRADE_STIFFNESS, GRADE_OUTLIER = 0.3, 6.0


class Change(NamedTuple):
    kind: Kind
    strokes: Strokes  # of a grade, over the graded frame
    table: Table | None = None


def change_of(picture: Colour, under: Colour) -> Change:
    """The picture may have any size. It is compared at the smaller of the two."""
    full, size = under.shape[1::-1], min(picture.shape[1::-1], under.shape[1::-1])
    ours, theirs, picture = resized(picture, size), resized(under, size), resized(picture, full)
    changed = changed_pixels(ours, theirs)
    if np.quantile(difference(ours, theirs, WIDE[0]), 2 / 3) > GRADE_EFFECT:
        table = fitted_table(theirs, ours, GRADE_STIFFNESS, GRADE_OUTLIER)
        after = graded(under, table)
        small = resized(after, size)
        left = changed_pixels(ours, small, 2 * NOISE_FLOOR)
        if left.mean() < GRADE_STROKES and is_grade(ours, theirs, small, ~left):
            return Change("grade", unmixed(picture, after, opacity(ours, small, left)), table)
    cells = cv2.resize(changed.astype(np.float32), GRID, interpolation=cv2.INTER_AREA) > REPAINT_SHARE / 6
    if (changed.mean() > REPAINT_SHARE and cells.mean() > REPAINT_CELLS) or is_filtered(ours, theirs):
        return Change("repaint", np.zeros((*under.shape[:2], 4), np.uint8))
    return Change("retouch", unmixed(picture, under, opacity(ours, theirs, changed)))


def is_grade(picture: Colour, before: Colour, after: Colour, bare: Mask) -> bool:
    """A table can roughly explain posterising too, and flat paint on things of one colour. Both lose detail."""
    if colour_count(picture) < colour_count(after) / 10:
        return False
    effect, rest = (difference(picture, each, WIDE[0]) for each in (before, after))
    moved = bare & (effect > GRADE_EFFECT)
    kept = contrast_of(after)[moved] > contrast_of(before)[moved] / 6
    return moved.mean() > 0.25 and rest[moved].mean() < effect[moved].mean() / 2.5 and kept.mean() > 0.6


def colour_count(colour: Colour) -> int:
    return len(np.unique(colour[::2, ::2] @ np.array([1, 1 << 8, 1 << 16])))


def is_filtered(picture: Colour, under: Colour) -> bool:
    """Whether texture is weaker, or stronger, nearly everywhere. Saving makes errors as large, but keeps its strength."""
    ours, theirs = (
        cv2.blur(difference(colour, cv2.GaussianBlur(colour, (0, 0), 3), FINE[0]), (15, 15)) + 0.1
        for colour in (picture, under)
    )
    low, high = np.quantile(np.log(ours / theirs)[theirs >= np.median(theirs)], (0.15, 0.85))
    return low > FILTERED or high < -FILTERED


def difference(one: Colour, other: Colour, blur: float, counted: Mask | None = None) -> Plane:
    """Noise cancels out in the blur, and paint does not."""
    signed = cv2.subtract(one, other, dtype=cv2.CV_32F)
    return largest(np.abs(cv2.GaussianBlur(signed if counted is None else signed * counted[..., None], (0, 0), blur)))


def contrast_of(colour: Colour) -> Plane:
    return largest(cv2.morphologyEx(colour, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))).astype(np.float32)


def changed_pixels(picture: Colour, under: Colour, floor: float = NOISE_FLOOR) -> Mask:
    plain, contrast = largest(cv2.absdiff(picture, under)), contrast_of(under)
    if floor == NOISE_FLOOR and (~grown(plain > 0, 2))[contrast >= np.median(contrast)].mean() > UNTOUCHED:
        return plain > 0

    def over_noise(scale: tuple[float, float, float], counted: Mask | None = None) -> Plane:
        found = difference(picture, under, scale[0], counted)
        most = scale[1] + scale[2] * contrast
        return found / (floor + (NOISE_TAIL * usual(found, contrast)).clip(scale[2] * contrast / 2, most))

    fine = over_noise(FINE)
    strokes = joined(fine > 0.7, fine > 1.6)
    wide = over_noise(WIDE, ~grown(strokes, 2))
    # The blur has widened each stroke, by the ripples that JPEG puts around it.
    strokes &= plain > cv2.dilate(plain, np.ones((7, 7), np.uint8)) / 5
    return closed(strokes | joined(wide > 0.6, wide > 1.3), 1)


def usual(found: Plane, contrast: Plane) -> Plane:
    """For each pixel, the lower quartile among those of about its contrast. Noise grows with contrast."""
    order = np.argsort(contrast[::2, ::2], None, kind="stable")
    levels, values = (np.array_split(plane[::2, ::2].ravel()[order], CONTRAST_CLASSES) for plane in (contrast, found))
    quartiles = np.maximum.accumulate([np.quantile(each, 0.25) for each in values])
    return np.interp(contrast, [each.mean() for each in levels], quartiles)


def joined(weak: Mask, strong: Mask) -> Mask:
    """The weak patches that have a strong pixel."""
    count, labels = cv2.connectedComponents(weak.view(np.uint8))
    return weak & (np.bincount(labels[strong], minlength=count) > 0)[labels]


def opacity(picture: Colour, under: Colour, changed: Mask) -> Plane:
    """Inside a stroke, a pixel that happens to have the colour under it is paint all the same."""
    amount = (largest(cv2.absdiff(picture, under)) / np.float32(OPAQUE)).clip(1 / 255, 1) * changed
    return cv2.morphologyEx(amount, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))


def unmixed(picture: Colour, under: Colour, alpha: Plane) -> Strokes:
    """Strokes that give exactly the picture over `under`. A faint change stays a glaze, through which later frames show."""
    alpha, step = cv2.resize(alpha, picture.shape[1::-1]), cv2.subtract(picture, under, dtype=cv2.CV_32F)
    least = largest(np.abs(step) / np.where(step > 0, 255 - under, under).clip(1))
    alpha = (np.ceil(255 * np.maximum(alpha, least)).clip(max=255) * (alpha > 0))[..., None]
    colour = np.rint(under + step * 255 / alpha.clip(1)).clip(0, 255) * (alpha > 0)
    return np.dstack([colour, alpha]).astype(np.uint8)
