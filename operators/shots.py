"""Bringing in a shot that is already on disk."""

from typing import Any

import bpy
from bpy.props import StringProperty

from ..backend.errors import UserError
from ..blender_addon.properties import absolute
from ..blender_addon.scene.stage import import_shot


class ImportShot(bpy.types.Operator):
    bl_idname = "stereopaint.import_shot"
    bl_label = "Import Shot"
    bl_description = "Open a shot folder, made here or on the command line, as a new scene"
    bl_options = {"UNDO"}

    directory: StringProperty(name="Shot", description="The folder that holds shot.json", subtype="DIR_PATH")
    look: StringProperty(
        name="Look", description="The look to show. Empty for the newest, source for no paint", options={"SKIP_SAVE"}
    )

    def invoke(self, context: Any, event: Any) -> set[Any]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Any) -> set[Any]:
        try:
            import_shot(context, absolute(self.directory), self.look)
        except UserError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}
