"""Telling an artist's changes from the noise that saving and rescaling add. Its size is measured on the picture."""

import cv2
import numpy as np

from ..shot.images import Colour, Mask
from .fields import Plane, closed, grown, largest, patches, shares

# Each scale's blur in pixels, then the most noise that it can have: in levels, and as a share of the local contrast.
FINE, WIDE = (1.2, 10.0, 0.2), (4.0, 5.0, 0.04)
NOISE_FLOOR, NOISE_TAIL = 3.0, 7.0  # levels, and times the lower quartile
CONTRAST_CLASSES = 6


def difference(one: Colour, other: Colour, blur: float, counted: Mask | None = None) -> Plane:
    """Noise cancels out in the blur, and paint does not."""
    signed = cv2.subtract(one, other, dtype=cv2.CV_32F)
    return largest(np.abs(cv2.GaussianBlur(signed if counted is None else signed * counted[..., None], (0, 0), blur)))


def contrast_of(colour: Colour) -> Plane:
    return largest(cv2.morphologyEx(colour, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8))).astype(np.float32)


def changed_pixels(picture: Colour, under: Colour, floor: float) -> Mask:
    plain, contrast = largest(cv2.absdiff(picture, under)), contrast_of(under)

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
    labels = patches(weak)
    return weak & (shares(strong, labels) > 0)[labels]


def misfit(picture: Colour, under: Colour) -> Plane:
    """The difference, on a scale on which saving adds about as much to flat parts as to busy ones."""
    return difference(picture, under, FINE[0]) / (contrast_of(under) + 60)
