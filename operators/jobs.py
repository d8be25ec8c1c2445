"""Setting the backend up, and stopping a job."""

from typing import Any

from ..blender_addon import work
from ..blender_addon.job import Job
from .running import JobOperator, QuickOperator


class SetUp(JobOperator):
    bl_idname = "stereopaint.set_up"
    bl_label = "Set Up Backend"
    bl_description = "Download PyTorch and the other packages into a folder of their own, and test them"

    def start(self, context: Any) -> Job:
        return work.start_set_up()

    def succeed(self, context: Any, job: Job) -> None:
        self.report({"INFO"}, "The Stereopaint backend is ready")


class Cancel(QuickOperator):
    bl_idname = "stereopaint.cancel"
    bl_label = "Cancel"
    bl_description = "Stop the job. Stages that have finished are kept for next time"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return work.status.busy

    def act(self, context: Any) -> None:
        work.stop()
