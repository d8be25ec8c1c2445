"""The last two steps: the camera's stereo, and the video or the rendered frames."""

from typing import Any

from ..blender_addon.engine import Engine
from ..blender_addon.properties import VIDEO_SETTINGS
from ..blender_addon.scene.placed import placed_shots
from ..blender_addon.work import status
from .sidebar import Sidebar
from .widgets import labelled, main_row, open_button, section

VIDEO_OPTIONS = [setting.name for setting in VIDEO_SETTINGS if setting.name not in ("layout", "budget")]


class ShotSidebar(Sidebar):
    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(placed_shots(context.scene))


class CameraPanel(ShotSidebar):
    bl_idname, bl_label = "STEREOPAINT_PT_camera", "Camera"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        scene = context.scene
        layout.prop(scene, "camera", text="")
        if not scene.camera or scene.camera.type != "CAMERA":
            return
        layout.operator("stereopaint.comfortable_stereo", icon="CAMERA_STEREO")
        if body := section(layout, "stereo", "Stereo"):
            stereo, column = scene.camera.data.stereo, body.column(align=True)
            column.prop(scene.stereopaint.video, "budget", text="Depth Budget, %")
            column = body.column(align=True)
            column.prop(stereo, "interocular_distance", text="Separation")
            column.prop(stereo, "convergence_distance", text="Convergence")
            body.prop(scene.stereopaint.video, "camera_stereo")


class OutputPanel(ShotSidebar):
    bl_idname, bl_label = "STEREOPAINT_PT_output", "Output"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        scene = context.scene
        layout.prop(scene.render, "filepath", text="")
        labelled(layout, scene.stereopaint.video, "layout")
        main_row(layout).operator("stereopaint.export_video", icon="FILE_MOVIE")
        if status.video:
            open_button(layout, status.video, status.video.name, "PLAY")
        if body := section(layout, "video", "Video Options"):
            labelled(body, scene.stereopaint.video, *VIDEO_OPTIONS)
        if body := section(layout, "render", "Render Frames"):
            labelled(body, scene.render, "engine")
            body.prop(scene.render, "film_transparent")
            if scene.render.engine == Engine.bl_idname:
                body.prop(context.view_layer, "use_pass_z", text="Depth Pass")
            render = body.operator("render.render", text="Render Animation", icon="RENDER_ANIMATION")
            render.animation = True
