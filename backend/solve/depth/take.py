"""A take's depth on disk, in two passes: keyframes first, since they decide the scale, and then every frame."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from ...overlap import THREADS, background, mapped
from ...shot.cameras import Cameras
from ...shot.folder import Shot, frame_file
from ...shot.images import Colour, read_colour, write_depth, write_mask
from .edges import snapped
from .landmarks import Survey
from .snippets import Plan, first_estimates, solved_keyframes
from .spread import Layer, spread

WORKING_PIXELS = 320 * 240
PHOTO_PIXELS = 640 * 480


def working_cameras(cameras: Cameras) -> Cameras:
    pixels = PHOTO_PIXELS if len(cameras) == 1 else WORKING_PIXELS
    scale = min((pixels / (cameras.width * cameras.height)) ** 0.5, 1)
    return cameras.resized(round(cameras.width * scale), round(cameras.height * scale))


def write_keyframes(
    shot: Shot, positions: range, survey: Survey, frames: list[int], plan: Plan, folder: Path
) -> Iterator[int]:
    estimates = first_estimates(survey, frames, lambda frame: read_colour(shot.colour_file(positions[frame])), plan)
    for keyframe in solved_keyframes(estimates, len(frames), survey.solution.motion in ("travel", "given"), plan):
        np.savez(frame_file(folder, keyframe.frame, ".npz"), disparity=keyframe.disparity, moving=keyframe.moving)
        yield keyframe.frame


def read_keyframe(folder: Path, frame: int) -> Layer:
    with np.load(frame_file(folder, frame, ".npz")) as stored:
        return Layer(stored["disparity"], stored["moving"])


def write_every_frame(
    shot: Shot, positions: range, cameras: Cameras, frames: list[int], scale: float, folder: Path
) -> Iterator[int]:
    """`cameras` are at the working size. Depth is multiplied by the scale as it is written."""

    def read(position: int) -> tuple[Colour, Colour]:
        colour = read_colour(shot.colour_file(position))
        return colour, cv2.resize(colour, (cameras.width, cameras.height), interpolation=cv2.INTER_AREA)

    def write(position: int, layer: Layer, colour: Colour, small: Colour) -> None:
        write_depth(shot.depth_file(position), scale / snapped(layer.disparity, small, colour, 1))
        moving = cv2.resize(layer.moving.view(np.uint8) * np.uint8(255), colour.shape[1::-1])
        write_mask(shot.moving_file(position), moving > 32)  # with its soft rim

    images = mapped(read, positions)
    span, last = [next(images)], read_keyframe(folder, 0)
    with background(THREADS) as later:
        later(write, positions[0], last, *span[0])
        yield 0
        for start, stop in pairwise(frames):
            span = span[-1:] + [next(images) for _ in range(start, stop)]
            first, last = last, read_keyframe(folder, stop)
            between = spread(first, last, [small for _, small in span], cameras.subset(range(start, stop + 1)))
            for frame, layer, pictures in zip(range(start + 1, stop + 1), [*between, last], span[1:], strict=True):
                later(write, positions[frame], layer, *pictures)
                yield frame
