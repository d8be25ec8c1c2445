"""Operators that run a job: in the window without blocking it, and in scripts to its end."""

from pathlib import Path
from typing import Any

import bpy

from ..backend.errors import UserError
from ..blender_addon import work
from ..blender_addon.job import Job
from ..blender_addon.scene.stage import shot_record, show_painted
from ..blender_addon.work import status

POLL_SECONDS = 0.2


def redraw(context: Any) -> None:
    for window in context.window_manager.windows:
        for area in window.screen.areas:
            for region in area.regions:
                if region.type == "UI" or area.type == "PREFERENCES":  # the viewport itself is slow to draw
                    region.tag_redraw()


class JobOperator(bpy.types.Operator):
    def start(self, context: Any) -> Job:
        raise NotImplementedError

    def succeed(self, context: Any, job: Job) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not status.busy

    def execute(self, context: Any) -> set[Any]:
        if not self.begin(context):
            return {"CANCELLED"}
        self.job.wait()
        return self.end(context)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        if not self.begin(context):
            return {"CANCELLED"}
        self.timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> set[Any]:
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        self.job.poll()
        redraw(context)
        if self.job.running:
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self.timer)
        return self.end(context)

    def cancel(self, context: Any) -> None:
        """Blender calls this when it opens another file or closes the window."""
        self.job.cancel()
        context.window_manager.event_timer_remove(self.timer)

    def begin(self, context: Any) -> bool:
        status.job, status.failure = None, ""
        try:
            self.job = status.job = self.start(context)
        except UserError as error:
            self.fail(str(error))
        return status.job is not None

    def end(self, context: Any) -> set[Any]:
        for warning in self.job.warnings:
            self.report({"WARNING"}, warning)
        if self.job.cancelled:
            return {"CANCELLED"}
        if failure := work.explained(self.job):
            return self.fail(failure)
        try:
            self.succeed(context, self.job)
        except UserError as error:
            return self.fail(str(error))
        return {"FINISHED"}

    def fail(self, cause: str) -> set[Any]:
        status.failure = cause
        self.report({"ERROR"}, cause)
        return {"CANCELLED"}


class SetUp(JobOperator):
    bl_idname = "stereopaint.set_up"
    bl_label = "Set Up Backend"
    bl_description = "Download PyTorch and the other packages into a folder of their own, and test them"

    def start(self, context: Any) -> Job:
        return work.start_set_up()

    def succeed(self, context: Any, job: Job) -> None:
        self.report({"INFO"}, "The Stereopaint backend is ready")


class Paint(JobOperator):
    bl_idname = "stereopaint.paint"
    bl_label = "Paint in 3D"
    bl_description = "Recover the footage's depth and camera, paint it, and open the result as a new scene"
    bl_options = {"UNDO"}

    def start(self, context: Any) -> Job:
        return work.start_painting(context)

    def succeed(self, context: Any, job: Job) -> None:
        show_painted(context, Path(job.results["shot"]), job.results["look"])
        # The backend repeats a weak report as warnings, and the Result panel already shows it.
        job.warnings = [line for line in job.warnings if line not in shot_record(context.window.scene).report]


class Cancel(bpy.types.Operator):
    bl_idname = "stereopaint.cancel"
    bl_label = "Cancel"
    bl_description = "Stop the job. Stages that have finished are kept for next time"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return status.busy

    def execute(self, context: Any) -> set[Any]:
        work.stop()
        return {"FINISHED"}
