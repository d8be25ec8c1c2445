"""The Stereopaint tab of the 3D viewport's sidebar."""

from typing import Any

import bpy

from ..backend.settings import describe
from ..blender_addon.properties import SETTING_GROUPS, absolute
from ..blender_addon.scene.stage import look_folder, shot_record
from ..blender_addon.work import backend_python, status
from .widgets import draw_set_up, draw_status, open_button, paragraph, path_field

FIRST_USE = "Stereopaint needs a one-time download: about 0.4 GB, or 3 GB with an NVIDIA card."


class Sidebar(bpy.types.Panel):
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Stereopaint"


class MainPanel(Sidebar):
    bl_idname, bl_label = "STEREOPAINT_PT_main", "Stereopaint"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if backend_python(context):
            path_field(layout, context.scene.stereopaint, "footage", "Footage", "FILE_MOVIE")
            path_field(layout, context.scene.stereopaint, "painting", "Painting", "BRUSH_DATA")
            if not status.busy:
                row = layout.row()
                row.scale_y = 1.5
                row.operator("stereopaint.paint", icon="PLAY")
        elif not status.busy:
            paragraph(layout, context, FIRST_USE)
            draw_set_up(layout, context)
        draw_status(layout, context)
        layout.operator("stereopaint.import_shot", text="Import Shot...", icon="FILE_FOLDER")


class SettingsPanel(Sidebar):
    bl_idname, bl_label = "STEREOPAINT_PT_settings", "Settings"
    bl_parent_id, bl_options = MainPanel.bl_idname, {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        form = context.scene.stereopaint
        layout.use_property_split, layout.use_property_decorate = True, False
        for group in SETTING_GROUPS:
            column = layout.column()
            for setting in describe(group):
                column.prop(form, setting.name)
        layout.prop(form, "shots_folder")


class ResultPanel(Sidebar):
    bl_idname, bl_label = "STEREOPAINT_PT_result", "Result"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return shot_record(context.scene) is not None

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        record = shot_record(context.scene)
        paragraph(layout, context, f"Look: {look_folder(record).name}", "BRUSH_DATA")
        path_field(layout, context.scene.render, "filepath", "Output", "OUTPUT")
        layout.operator("render.render", text="Render Animation", icon="RENDER_ANIMATION").animation = True
        if record.report:
            box, weak = layout.box(), record.grade != "good"
            verdict, *details = record.report.splitlines()
            paragraph(box, context, verdict, "ERROR" if weak else "CHECKMARK", alert=weak)
            for line in details:
                paragraph(box, context, line)
            if picture := record.report_picture:
                box.template_icon(picture.preview_ensure().icon_id, scale=8)
                open_button(box, absolute(picture.filepath), "Open Report Picture", "IMAGE_DATA")
