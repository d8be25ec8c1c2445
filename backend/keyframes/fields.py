"""Small operations on the planes that following works with. They run on the CPU."""

import cv2
import numpy as np
import torch
from jaxtyping import Float, Int

from ..geometry.fill import fill_smoothly
from ..geometry.pinhole import inside
from ..shot.images import Mask

Places = Float[np.ndarray, "height width 2"]  # for each pixel, an x and a y in another picture
Plane = Float[np.ndarray, "height width"]
Window = tuple[slice, slice]  # rows, columns


def own_places(shape: tuple[int, ...]) -> Places:
    return cv2.merge(list(np.indices(shape[:2], np.float32)[::-1]))


def at(image: np.ndarray, places: Places, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.remap(image, places, None, interpolation, borderMode=cv2.BORDER_REPLICATE)  # pyright: ignore[reportCallIssue, reportArgumentType]


def within(places: Places, shape: tuple[int, ...]) -> Mask:
    return inside(torch.from_numpy(places), shape[0], shape[1]).numpy()


def mask_at(mask: Mask, places: Places) -> Mask:
    """False beyond the border."""
    return cv2.remap(mask.view(np.uint8), places, None, cv2.INTER_NEAREST).view(bool)  # pyright: ignore[reportCallIssue, reportArgumentType]


def marked(points: Float[np.ndarray, "point 2"], shape: tuple[int, ...]) -> Mask:
    """The pixels that the points lie in."""
    mask = np.zeros(shape[:2], bool)
    x, y = (points[within(points, shape)] + 0.5).T.astype(int)
    mask[y.clip(max=shape[0] - 1), x.clip(max=shape[1] - 1)] = True
    return mask


def chosen(mask: Mask, there: np.ndarray, elsewhere: np.ndarray) -> np.ndarray:
    """`np.where` for whole pixels, and several times as quick."""
    return cv2.copyTo(there, mask.view(np.uint8), elsewhere.copy())


def grown(mask: Mask, pixels: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * pixels + 1,) * 2, np.uint8)).view(bool)


def closed(mask: Mask, pixels: int) -> Mask:
    return ~grown(~grown(mask, pixels), pixels)


def opened(mask: Mask, pixels: int) -> Mask:
    return ~closed(~mask, pixels)


def largest(channels: np.ndarray) -> Plane:
    first, second, third = cv2.split(channels)
    return cv2.max(cv2.max(first, second), third)


def patches(mask: Mask) -> Int[np.ndarray, "height width"]:
    """A label from 1 up for each connected part, and 0 for the rest."""
    return np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.int32)


def shares(mask: Mask, labels: np.ndarray, count: int = 0) -> Float[np.ndarray, " label"]:
    """How much of each label's pixels is set."""
    return np.bincount(labels.ravel(), mask.ravel(), count) / np.bincount(labels.ravel(), minlength=count).clip(1)


def smoothed(values: np.ndarray, known: Mask, cell: int) -> np.ndarray:
    """The known values, averaged in cells of that side and continued smoothly over the rest. Channels come last."""
    height, width = known.shape
    size = max(width // cell, 1), max(height // cell, 1)
    weight = cv2.resize(known.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    total = cv2.resize(chosen(known, values, np.zeros_like(values)), size, interpolation=cv2.INTER_AREA)
    means = torch.from_numpy(total.reshape(*weight.shape, -1) / weight[..., None].clip(1e-6)).permute(2, 0, 1)
    whole = fill_smoothly(means, torch.from_numpy(weight > min(0.2, weight.max() / 2)))
    return cv2.resize(whole.permute(1, 2, 0).contiguous().numpy(), (width, height))


def bounds(mask: Mask, margin: int = 0) -> Window:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return slice(max(top - margin, 0), top + height + margin), slice(max(left - margin, 0), left + width + margin)


def shrunk_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """Set where any of the pixels were."""
    return cv2.resize(mask.astype(np.float32), shape[1::-1], interpolation=cv2.INTER_AREA) > 0


def framed(part: np.ndarray, window: Window, shape: tuple[int, ...]) -> np.ndarray:
    """In its place in a picture of zeros."""
    whole = np.zeros((*shape[:2], *part.shape[2:]), part.dtype)
    whole[window] = part
    return whole
