"""The second step: the painting, its controls, the shot's looks, and painting over frames."""

from typing import Any

import bpy

from ..backend.errors import UserError
from ..backend.settings import LookSettings, describe
from ..blender_addon.keyframes import keyframes_on_show
from ..blender_addon.scene.placed import Placed, active_shot, required_shot
from .sidebar import Sidebar
from .widgets import labelled, main_row, paragraph, path_field, section

CONTROLS = [setting.name for setting in describe(LookSettings)]


class LookMenu(bpy.types.Menu):
    bl_idname, bl_label = "STEREOPAINT_MT_looks", "Looks"
    bl_description = "The look on show. source is the footage without paint"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        try:
            placed = required_shot(context)
            for look in placed.shot.looks():
                icon = "RADIOBUT_ON" if look.name == placed.look else "RADIOBUT_OFF"
                layout.operator("stereopaint.show_look", text=look.name, icon=icon, translate=False).look = look.name
        except UserError as error:
            layout.label(text=str(error), icon="ERROR")


class LookPanel(Sidebar):
    bl_idname, bl_label = "STEREOPAINT_PT_look", "Look"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        form, placed = context.scene.stereopaint, active_shot(context)
        if placed:
            layout.menu(LookMenu.bl_idname, text=placed.look, icon="HIDE_OFF", translate=False)
            labelled(layout, form, "painting")
        else:
            path_field(layout, form, "painting", "Painting", "BRUSH_DATA")
        split = main_row(layout).split(factor=0.38, align=True)
        split.operator("stereopaint.preview")
        split.operator("stereopaint.add_look" if placed else "stereopaint.paint")
        if body := section(layout, "controls", "Controls"):
            labelled(body, form, *CONTROLS)
        if placed and (body := section(layout, "keyframes", "Paint Over")):
            draw_keyframes(body, context, placed)


def draw_keyframes(layout: Any, context: Any, placed: Placed) -> None:
    layout.operator("stereopaint.paint_over", text="Paint Over This Frame", icon="BRUSH_DATA")
    keyframes = keyframes_on_show(placed)
    if not keyframes:
        paragraph(layout, context, "Paint on one frame, and spread it through the shot.")
    for keyframe in keyframes:
        row, frame = layout.row(align=True), keyframe.frame
        row.operator("stereopaint.paint_over", text=str(frame), icon="IMAGE_DATA").frame = frame
        waiting = keyframe.image.is_dirty or not keyframe.spread_into
        row.operator("stereopaint.spread", depress=waiting).frame = frame
        row.operator("stereopaint.paint_elsewhere", text="", icon="WINDOW").frame = frame
        row.operator("stereopaint.remove_keyframe", text="", icon="X").frame = frame
