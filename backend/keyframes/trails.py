"""A keyframe's trail: for each frame that shows its paint, a link to the keyframe. Only one frame is held at a time."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import torch

from ..events import Listener, counted
from ..geometry.pinhole import reproject, transform
from ..looks.tracking import Link, length
from ..overlap import background
from ..shot.folder import Shot, frame_file
from ..shot.images import Mask, read_mask, read_png, write_png
from .fields import Window, bounds, chosen, framed, grown, marked, mask_at, own_places, shrunk_mask, within
from .finding import moving_things, with_found
from .following import blank_trace, followed, own_trace
from .guessing import Trace
from .sights import ALIKE, DOUBTFUL, Sight, mismatch, read_key_sight, read_sight, relit

SURROUNDINGS = 10  # pixels around the paint that are linked too
CONTEXT = 40  # pixels around those in which flow looks for something to hold on to
EDGE = 9  # pixels across the band in which an outline is placed by colour
SPARSE = 4  # pixels between the points that tell where still paint will be
LEVELS = 2**15 - 1


def trail(shot: Shot, key: Sight, painted: Mask, positions: Iterable[int]) -> Iterator[Link | None]:
    """A link for each of the positions, which lead away from the keyframe, or None where its paint is not seen."""
    shape = key.frame.grey.shape
    painted = shrunk_mask(painted, shape)
    wanted = grown(painted, SURROUNDINGS)
    things = moving_things(key, painted)
    before, last, shown = own_trace(key), key.frame.position, wanted
    for now in positions:
        if abs(now - last) > 1:
            before, shown = None, np.zeros_like(wanted)
        sought = shown | expected(shot, key, wanted & ~key.frame.moving, now)
        lost = [thing for thing in things if not (before and thing.is_in(before))]
        if not (sought.any() or (lost and read_mask(shot.moving_file(now)).any())):
            yield None
            continue
        sight = read_sight(shot, now)
        trace = followed(key, before, sight, bounds(sought, CONTEXT)) if sought.any() else blank_trace(sight)
        before, last = with_found(key, trace, lost), now
        shown = before.seen & mask_at(wanted, before.places)
        if not shown.any():
            yield None
            continue
        link = outlined(key, before, shown, bounds(shown, EDGE))
        yield link if (link.found * mask_at(painted, link.shift + own_places(shape))).any() else None


def expected(shot: Shot, key: Sight, still: Mask, position: int) -> Mask:
    """Some of the pixels to which the cameras alone take those of the keyframe. No picture is read for this."""
    height, width = still.shape
    camera = shot.cameras.subset([position]).resized(width, height)
    given = key.frame.depth[::SPARSE, ::SPARSE], key.frame.intrinsics / SPARSE, camera.intrinsics[0]
    own_depth, ours, theirs = (torch.from_numpy(array).float() for array in given)
    pixels, depth = reproject(
        own_depth, ours, theirs, transform(camera.world_from_camera[0], key.frame.world_from_camera)
    )
    return marked(pixels.numpy()[still[::SPARSE, ::SPARSE] & (depth.numpy() > 0)], still.shape)


def outlined(key: Sight, trace: Trace, shown: Mask, window: Window) -> Link:
    """Neither depth nor flow has its edges in the right place. Near an edge, each pixel's colour decides."""
    own, colour, inner = own_places(shown.shape)[window], trace.sight.colour[window], shown[window].copy()
    shift = trace.places[window] - own
    share = cv2.blur(inner.astype(np.float32), (EDGE, EDGE))
    mean, square = (
        cv2.blur(chosen(inner, each, np.zeros_like(shift)), (EDGE, EDGE)) / share.clip(1e-3)[..., None]
        for each in (shift, shift**2)
    )
    shift = chosen(inner, shift, mean)
    # In a gap between two surfaces, the mean leads to neither.
    linked = (inner | ((share > 0.1) & (length(square - mean**2) < EDGE))) & within(own + shift, shown.shape)
    cost = mismatch(colour, relit(key.colour, colour, own + shift, inner), own + shift)
    limit = np.interp(share, (0, 0.3, 0.6, 0.95, 1), (0, ALIKE / 2, ALIKE, DOUBTFUL, 255)).astype(np.float32)
    found = cv2.medianBlur((2 - 2 * (cost + 1) / (limit + 1)).clip(0, 1).astype(np.float32), 3) * linked
    return Link(framed(shift, window, shown.shape), framed(found, window, shown.shape))


def write_link(path: Path, link: Link) -> None:
    shift = (link.shift / max(link.found.shape)).clip(-1, 1)
    write_png(path, np.rint(LEVELS * (1 + np.dstack([shift, link.found]))).astype(np.uint16))


def read_link(path: Path) -> Link:
    x, y, found = cv2.split(read_png(path, cv2.IMREAD_UNCHANGED).astype(np.float32) / LEVELS - 1)
    return Link(cv2.merge([x, y]) * max(found.shape), found)


def write_trail(shot: Shot, position: int, painted: Mask, positions: range, folder: Path, tell: Listener) -> None:
    """A file for each of the positions where the paint is seen. The keyframe's own needs none."""
    later, earlier = [p for p in positions if p > position], [p for p in reversed(positions) if p < position]
    key = read_key_sight(shot, position)
    links = chain(trail(shot, key, painted, later), trail(shot, key, painted, earlier))
    stage = f"Following frame {shot.cameras.numbers[position]}"
    with background(2) as soon:
        for link, now in zip(counted(links, stage, len(later + earlier), tell), later + earlier, strict=True):
            if link:
                soon(write_link, frame_file(folder, now), link)
