"""What the .blend and the preferences keep. The backend's settings become properties without being listed again."""

import os
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty

from ..backend.settings import DeviceSettings, LookSettings, Setting, SolveSettings, describe
from .versions import PATH_OPTIONS

ADDON = str(__package__).rpartition(".")[0]
SETTING_GROUPS = (SolveSettings, LookSettings, DeviceSettings)  # those that `prepare` takes
PATH_SUBTYPES: dict[Any, Any] = {"file": "FILE_PATH", "folder": "DIR_PATH"}


def path_property(label: str, description: str, kind: str, default: str = "") -> Any:
    return StringProperty(
        name=label, description=description, default=default, subtype=PATH_SUBTYPES[kind], options=PATH_OPTIONS
    )


def as_property(setting: Setting) -> Any:
    if setting.path:
        return path_property(setting.label, setting.help, setting.path, str(setting.default))
    details: dict[str, Any] = {"name": setting.label, "description": setting.help, "default": setting.default}
    if setting.choices:
        return EnumProperty(items=[(choice, choice, "") for choice in setting.choices], options=set(), **details)
    kind = type(setting.default)
    if setting.limits:
        details["min"], details["max"] = map(kind, setting.limits)
    make = {bool: BoolProperty, int: IntProperty, float: FloatProperty, str: StringProperty}[kind]
    return make(options=set(), **details)


class Form(bpy.types.PropertyGroup):
    """`scene.stereopaint`: what the next job is to paint, and how."""

    __annotations__ = {
        "footage": path_property("Footage", "A video, a picture, or a folder of numbered pictures", "file"),
        "painting": path_property("Painting", "A picture whose style the footage takes on", "file"),
        "shots_folder": path_property(
            "Shots Folder",
            "Where depth, cameras and paint are kept. If empty, Stereopaint Shots beside the .blend or, "
            "before it is saved, in your home folder",
            "folder",
        ),
        **{setting.name: as_property(setting) for group in SETTING_GROUPS for setting in describe(group)},
    }


class ShotRecord(bpy.types.PropertyGroup):
    """`object.stereopaint`, on the parent of a shot's camera and cloud."""

    colour: PointerProperty(type=bpy.types.Image, name="Look", description="The frames that colour the cloud")
    report: StringProperty(name="Report", description="How well the solve went")
    grade: StringProperty(name="Grade", description="The report's verdict: good, fair or poor")
    report_picture: PointerProperty(type=bpy.types.Image, name="Report Picture", description="The solve, drawn")


def preferences(context: Any) -> Any:
    return context.preferences.addons[ADDON].preferences


def absolute(path: str) -> Path:
    """Links are kept: a virtual environment's Python is one, and is another Python once it is followed."""
    return Path(os.path.abspath(Path(bpy.path.abspath(path)).expanduser()))  # noqa: PTH100


def read_settings(form: Any, group: type) -> Any:
    def read(setting: Setting) -> Any:
        value = getattr(form, setting.name)
        if isinstance(value, float):
            return float(f"{value:.7g}")  # Blender keeps single precision, in which 0.1 is not 0.1
        # A path setting may hold a word, such as builtin.
        return str(absolute(value)) if setting.path and ("/" in value or "\\" in value) else value

    return group(**{setting.name: read(setting) for setting in describe(group)})


def copy_form(source: Any, target: Any) -> None:
    for name in Form.__annotations__:
        setattr(target, name, getattr(source, name))
