"""The add-on's page in Blender's preferences."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ..blender_addon.properties import ADDON
from ..blender_addon.work import own_environment
from .widgets import draw_set_up, draw_status


class Preferences(bpy.types.AddonPreferences):
    bl_idname = ADDON

    python: StringProperty(
        name="Use This Python",
        description="A Python that already has the backend's packages, to use in place of setting them up",
        subtype="FILE_PATH",
    )

    def draw(self, context: Any) -> None:
        layout = self.layout
        if not self.python:
            ready = own_environment().has()
            layout.label(
                text=f"The backend is {'ready' if ready else 'not set up'}.", icon="CHECKMARK" if ready else "INFO"
            )
            draw_set_up(layout, context, "Set Up Again" if ready else "Set Up Backend")
            draw_status(layout, context)
        layout.prop(self, "python")
