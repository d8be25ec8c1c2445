"""The add-on's jobs: starting the backend, and what the panel shows of it. One runs at a time."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ..backend.errors import UserError
from ..backend.settings import as_options
from .installer.environments import Environment
from .installer.processes import backend_command
from .job import Job
from .properties import ADDON, absolute, preferences, read_settings

GO_ONLINE = "Turn on Allow Online Access, in Preferences > System."


@dataclass
class Status:
    """What the panel shows. It outlives the job, and is not saved."""

    job: Job | None = None
    failure: str = ""
    video: Path | None = None  # the last that was exported

    @property
    def busy(self) -> bool:
        return self.job is not None and self.job.running

    def show_failure(self, job: Job | None, cause: str) -> None:
        """A render's, which may run beside a job and must not take its place. Without a cause, it clears the last."""
        if not self.busy and (cause or self.failure):
            self.job, self.failure = job, cause

    @property
    def has_news(self) -> bool:
        return bool(self.busy or self.failure or (self.job and self.job.warnings))


status = Status()


def own_environment() -> Environment:
    return Environment(Path(bpy.utils.extension_path_user(ADDON)))


def backend_python(context: Any) -> Path | None:
    """The user's own choice, or the add-on's environment once it has passed its test."""
    if chosen := preferences(context).python:
        return absolute(chosen)
    environment = own_environment()
    return environment.python if environment.has() else None


def required_python(context: Any) -> Path:
    if python := backend_python(context):
        return python
    raise UserError("The backend is not set up. Press Set Up Backend first.")


def job_folder() -> Path:
    """Blender deletes it when it quits."""
    return Path(tempfile.mkdtemp(prefix="stereopaint-", dir=bpy.app.tempdir))


def launch(command: list[str]) -> Job:
    offline = {} if bpy.app.online_access else {"HF_HUB_OFFLINE": "1"}
    try:
        return Job(command, job_folder(), offline)
    except OSError as error:
        raise UserError(f"{command[0]} cannot be run ({error.strerror}). Check Python in the preferences.") from error


def launch_backend(context: Any, *words: str | Path) -> Job:
    return launch(backend_command(required_python(context), *map(str, words), "--json"))


def start(context: Any, *words: str | Path) -> Job:
    """A command that takes no input."""
    return launch_backend(context, *words, "--stop-with-stdin")


def options(scene: Any, *groups: type) -> list[str]:
    return [word for group in groups for word in as_options(read_settings(scene.stereopaint, group))]


def start_set_up() -> Job:
    if not bpy.app.online_access:
        raise UserError(f"Setting up downloads packages. {GO_ONLINE}")
    return launch([sys.executable, "-s", "-m", "blender_addon.installer", str(own_environment().home)])


def explained(job: Job) -> str:
    """The backend cannot tell Blender's offline mode from a broken connection."""
    cause = job.failure()
    if cause.startswith("Could not download") and not bpy.app.online_access:
        return f"The first job downloads model weights. {GO_ONLINE}"
    return cause


def stop() -> None:
    if status.job:
        status.job.cancel()
