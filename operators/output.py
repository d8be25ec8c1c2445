"""Stereo for the scene's camera, and the finished video."""

from pathlib import Path
from typing import Any

from bpy.props import BoolProperty, StringProperty

from ..blender_addon.job import Job
from ..blender_addon.scene.comfort import make_comfortable
from ..blender_addon.scene.placed import required_shot
from ..blender_addon.video import start_export
from ..blender_addon.work import status
from .running import JobOperator, QuickOperator


class ComfortableStereo(QuickOperator):
    bl_idname = "stereopaint.comfortable_stereo"
    bl_label = "Set Comfortable Stereo"
    bl_description = "Set the camera's separation and convergence from the depth that it sees over the scene's frames"
    bl_options = {"UNDO"}

    def act(self, context: Any) -> None:
        make_comfortable(context, required_shot(context), context.scene.stereopaint.video.budget / 100)


class ExportVideo(JobOperator):
    bl_idname = "stereopaint.export_video"
    bl_label = "Export Stereo Video"
    bl_description = "Write the shot, from the scene's camera and frames, as a video that stereo players recognise"

    filepath: StringProperty(
        name="File", description="The video to write. Empty for a new name in the output folder",
        subtype="FILE_PATH", options={"SKIP_SAVE"},
    )  # fmt: skip
    overwrite: BoolProperty(name="Overwrite", description="Replace a file of that name", options={"SKIP_SAVE"})

    def start(self, context: Any) -> Job:
        return start_export(context, self.filepath, self.overwrite)

    def succeed(self, context: Any, job: Job) -> None:
        status.video = Path(job.results["output"])
        self.report({"INFO"}, f"Exported {status.video}")
