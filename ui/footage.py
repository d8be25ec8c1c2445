"""The first step: the footage to solve or, once the scene has a shot, how the solve went."""

from typing import Any

from ..backend.settings import DeviceSettings, SolveSettings, describe
from ..blender_addon.properties import image_file
from ..blender_addon.scene.placed import active_shot
from .sidebar import Sidebar
from .widgets import labelled, main_row, open_button, paragraph, path_field, section

SOLVE_SETTINGS = [setting.name for group in (SolveSettings, DeviceSettings) for setting in describe(group)]


class FootagePanel(Sidebar):
    bl_idname, bl_label = "STEREOPAINT_PT_footage", "Footage"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        form, placed = context.scene.stereopaint, active_shot(context)
        if not placed:
            path_field(layout, form, "footage", "Video or photo", "FILE_MOVIE")
            draw_import(layout)
            if body := section(layout, "solve", "Trim and Settings"):
                labelled(body, form, *SOLVE_SETTINGS, "shots_folder")
            return
        if not placed.folder.is_dir():
            paragraph(layout, context, f"The shot {placed.folder} is missing.", "ERROR", alert=True)
            layout.operator("file.find_missing_files", text="Find It...", icon="VIEWZOOM")
        if placed.record.report:
            draw_report(layout, context, placed.record)
        if body := section(layout, "other_footage", "Other Footage"):
            body.prop(form, "footage", text="")
            labelled(body, form, *SOLVE_SETTINGS, "shots_folder")
            main_row(body).operator("stereopaint.paint", icon="PLAY")
            draw_import(body)


def draw_import(layout: Any) -> None:
    layout.operator("stereopaint.import_shot", text="Import Shot...", icon="FILE_FOLDER")


def draw_report(layout: Any, context: Any, record: Any) -> None:
    (verdict, *details), weak = record.report.splitlines(), record.grade != "good"
    if body := section(layout, "report", verdict, "ERROR" if weak else "CHECKMARK", alert=weak):
        for line in details:
            paragraph(body, context, line)
        if picture := record.report_picture:
            body.template_icon(picture.preview_ensure().icon_id, scale=8)
            open_button(body, image_file(picture), "Open Report Picture", "IMAGE_DATA")
