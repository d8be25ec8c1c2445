"""The stylize stage: a shot and a painting in, a look out."""

import shutil
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from ..events import Event, Listener, counted
from ..files import digest, fingerprint, staged_folder
from ..footage.pictures import read_painting
from ..overlap import background
from ..photo.behind import ensure_behind
from ..photo.limits import check_method
from ..photo.stage import paint_photo
from ..settings import LookSettings
from ..shot.folder import LOOK_FILE, Shot, frame_file
from ..shot.images import write_colour
from ..shot.manifest import Look, write_look
from .naming import look_name
from .passes import LARGEST_AREA
from .pictures import Picture, as_picture, shrunk
from .take import TakePainter
from .vgg import Vgg


def stylize(
    shot: Shot,
    painting: Path,
    settings: LookSettings,
    device: torch.device,
    tell: Listener,
    name: str = "",
    overwrite: bool = False,
) -> str:
    """Paints a look, unless the shot has this very one, and makes it the newest. Returns its name."""
    check_method(settings, len(shot.cameras))
    colour, is_photo = shrunk(read_painting(painting), LARGEST_AREA), len(shot.cameras) == 1
    recipe = {"painting": fingerprint(painting), "shot": digest(shot.manifest.recipe), **asdict(settings)}
    name = look_name(shot, painting, recipe, name, overwrite)
    folder = shot.look_folder(name)
    if not overwrite and any(look.name == name and look.recipe == recipe for look in shot.looks()):
        tell(Event("note", f"The look {name!r} is already painted."))
        if is_photo:
            ensure_behind(shot, device, name)
        make_newest(shot, name, recipe)
        return name
    vgg, paint = Vgg(device, tell), paint_photo if is_photo else paint_frames
    with staged_folder(folder, resume_key=digest(recipe)) as draft:
        store = draft / "keyframes"
        store.mkdir(exist_ok=True)
        paint(shot, vgg, as_picture(colour, device), settings, draft, store, tell)
        shutil.rmtree(store)
        write_look(draft / LOOK_FILE, Look(name, newest_time(shot), recipe))
    return name


def paint_frames(
    shot: Shot, vgg: Vgg, painting: Picture, settings: LookSettings, folder: Path, store: Path, tell: Listener
) -> None:
    painters = (TakePainter(shot, take, vgg, painting, settings, store) for take in shot.manifest.takes)
    frames = (colour for painter in painters for colour in painter.frames())
    with background(2) as later:
        for position, colour in enumerate(counted(frames, "Painting", len(shot.cameras), tell)):
            later(write_colour, frame_file(folder, position), colour)


def make_newest(shot: Shot, name: str, recipe: dict[str, Any]) -> None:
    """Writes nothing if it is the newest already, so a read-only shot can be asked again."""
    if shot.choose_look() != name:
        write_look(shot.look_folder(name) / LOOK_FILE, Look(name, newest_time(shot), recipe))


def newest_time(shot: Shot) -> float:
    """Now, or later if a look came from a computer whose clock is ahead."""
    return max(time.time(), shot.looks()[-1].made + 0.001)
