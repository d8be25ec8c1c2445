"""What the user sees, and the registration of the whole add-on."""

from typing import Any

import bpy

from .. import operators
from ..blender_addon import work
from ..blender_addon.properties import Form, ShotRecord
from .panels import MainPanel, ResultPanel, SettingsPanel
from .preferences import Preferences

CLASSES = (Form, ShotRecord, Preferences, *operators.CLASSES, MainPanel, SettingsPanel, ResultPanel)
OWNERS: dict[Any, Any] = {bpy.types.Scene: Form, bpy.types.Object: ShotRecord}


def import_menu_entry(menu: Any, context: Any) -> None:
    menu.layout.operator("stereopaint.import_shot", text="Stereopaint Shot")


def register() -> None:
    for each in CLASSES:
        bpy.utils.register_class(each)
    for owner, group in OWNERS.items():
        owner.stereopaint = bpy.props.PointerProperty(type=group)
    bpy.types.TOPBAR_MT_file_import.append(import_menu_entry)


def unregister() -> None:
    work.stop()
    bpy.types.TOPBAR_MT_file_import.remove(import_menu_entry)
    for owner in OWNERS:
        del owner.stereopaint
    for each in reversed(CLASSES):
        bpy.utils.unregister_class(each)
