"""The jobs that paint with a painting: new footage, another look on a shot, and a preview of one frame."""

from pathlib import Path
from typing import Any

import bpy

from ..backend.errors import UserError
from ..backend.settings import DeviceSettings, LookSettings
from ..backend.shot.cameras import parse_frames
from . import work
from .job import Job
from .properties import SETTING_GROUPS, absolute
from .scene.placed import Placed, active_shot


def chosen(form: Any, name: str) -> Path:
    if path := getattr(form, name):
        return absolute(path)
    raise UserError(f"No {name} is chosen. Choose it in the Stereopaint panel.")


def shots_folder(form: Any) -> Path:
    """Never a temporary folder, nor the extension's, which Blender deletes: the .blend goes on reading these files."""
    if form.shots_folder:
        return absolute(form.shots_folder)
    return (Path(bpy.data.filepath).parent if bpy.data.filepath else Path.home()) / "Stereopaint Shots"


def start_painting(context: Any) -> Job:
    work.required_python(context)
    form, options = context.scene.stereopaint, work.options(context.scene, *SETTING_GROUPS)
    inputs = chosen(form, "footage"), chosen(form, "painting")
    return work.start(context, "prepare", *inputs, f"--shots-in={shots_folder(form)}", *options)


def start_look(context: Any, placed: Placed) -> Job:
    inputs = placed.shot.folder, chosen(context.scene.stereopaint, "painting")
    return work.start(context, "stylize", *inputs, *work.options(context.scene, LookSettings, DeviceSettings))


def start_preview(context: Any) -> Job:
    """The shot's current frame or, with no shot, the footage's middle frame or the first of those to be solved."""
    scene, form = context.scene, context.scene.stereopaint
    options = work.options(scene, LookSettings, DeviceSettings)
    if placed := active_shot(context):
        source, frame = placed.shot.folder, [f"--frame={placed.number(scene)}"]
    else:
        source, frame = chosen(form, "footage"), [f"--frame={parse_frames(form.frames)[0]}"] if form.frames else []
    paths = source, chosen(form, "painting"), work.job_folder() / "preview.png"
    return work.start(context, "preview", *paths, *frame, *options)
