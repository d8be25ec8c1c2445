"""The Stereopaint tab of the 3D viewport's sidebar, and what stands at its top."""

from typing import Any

import bpy

from ..blender_addon.work import backend_python, status
from .widgets import draw_set_up, draw_status, paragraph

FIRST_USE = "Stereopaint needs a one-time download: about 0.4 GB, or 3 GB with an NVIDIA card."


class Sidebar(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Stereopaint"


class StatusPanel(Sidebar):
    bl_idname, bl_label = "STEREOPAINT_PT_status", "Status"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not backend_python(context) or status.has_news

    def draw(self, context: Any) -> None:
        if not backend_python(context) and not status.busy:
            paragraph(self.layout, context, FIRST_USE)
            draw_set_up(self.layout, context)
        draw_status(self.layout, context)
