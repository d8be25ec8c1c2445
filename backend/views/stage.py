"""The render stage: a look, seen from the filmed cameras or from given ones, as a video or pictures."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import torch

from ..delivery.frames import write_frames
from ..events import Listener, counted
from ..overlap import mapped
from ..settings import RenderSettings
from ..shot.cameras import Cameras
from ..shot.folder import Shot
from ..shot.images import Colour, read_colour
from ..stereo import comfortable_rig
from .clouds import Camera, CloudSets, camera_at
from .drawing import draw

MOST_SUPERSAMPLING = 4


def render(
    shot: Shot,
    out: Path,
    look: str,
    settings: RenderSettings,
    device: torch.device,
    tell: Listener,
    cameras: Cameras | None = None,
    overwrite: bool = False,
) -> None:
    """Each frame depends only on the shot and the cameras, so any range renders as it does within the whole."""
    look, shown = shot.choose_look(look), shot.cameras if cameras is None else cameras
    rows = shown.positions_in(settings.frames)
    if cameras is None and settings.layout == "mono":
        frames = mapped(lambda position: read_colour(shot.colour_file(position, look)), rows)
    else:
        frames = drawn_frames(CloudSets(shot, look, device), shown, rows, settings.layout)
    numbers = shown.numbers[rows].tolist()
    write_frames(out, counted(frames, "Rendering", len(rows), tell), numbers, shot.manifest.rate, overwrite)


def drawn_frames(sets: CloudSets, cameras: Cameras, rows: range, layout: str) -> Iterator[Colour]:
    shot = sets.shot
    moments = nearest_positions(shot.cameras.numbers, cameras.numbers)
    # Sampling a larger frame straight into a smaller one would alias.
    factor = int(np.clip(round(shot.cameras.width / cameras.width), 1, MOST_SUPERSAMPLING))
    large = cameras.resized(factor * cameras.width, factor * cameras.height)
    for row, clouds in zip(rows, mapped(sets.at, moments[rows].tolist()), strict=True):
        camera = camera_at(large, row)
        eyes = [camera] if layout == "mono" else stereo_eyes(shot, cameras, moments, row, camera)
        frame = torch.cat([draw(clouds, eye) for eye in eyes], 1).cpu().numpy()
        yield cv2.resize(frame, (len(eyes) * cameras.width, cameras.height), interpolation=cv2.INTER_AREA)


def nearest_positions(numbers: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Of two that are equally near, the earlier."""
    return np.searchsorted((numbers[:-1] + numbers[1:]) / 2, wanted)


def stereo_eyes(shot: Shot, cameras: Cameras, moments: np.ndarray, row: int, camera: Camera) -> list[Camera]:
    """Left, then right. A take has one rig, for the median lens of the cameras that show it."""
    take = shot.manifest.take_at(moments[row])
    focal = np.median(cameras.intrinsics[(moments >= take.start) & (moments < take.stop), 0])
    rig = comfortable_rig(take, float(focal) / cameras.width)
    return [camera.eye(side * rig.separation / 2, rig.convergence) for side in (-1, 1)]
