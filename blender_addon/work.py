"""The add-on's jobs: setting the backend up, and painting. One runs at a time."""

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
from .properties import ADDON, SETTING_GROUPS, absolute, preferences, read_settings

GO_ONLINE = "Turn on Allow Online Access, in Preferences > System."


@dataclass
class Status:
    """What the panel shows. It outlives the job, and is not saved."""

    job: Job | None = None
    failure: str = ""

    @property
    def busy(self) -> bool:
        return self.job is not None and self.job.running


status = Status()


def own_environment() -> Environment:
    return Environment(Path(bpy.utils.extension_path_user(ADDON)))


def backend_python(context: Any) -> Path | None:
    """The user's own choice, or the add-on's environment once it has passed its test."""
    if chosen := preferences(context).python:
        return absolute(chosen)
    environment = own_environment()
    return environment.python if environment.has() else None


def launch(command: list[str]) -> Job:
    offline = {} if bpy.app.online_access else {"HF_HUB_OFFLINE": "1"}
    try:
        return Job(command, Path(tempfile.mkdtemp(prefix="stereopaint-", dir=bpy.app.tempdir)), offline)
    except OSError as error:
        raise UserError(f"{command[0]} cannot be run ({error.strerror}). Check Python in the preferences.") from error


def start_set_up() -> Job:
    if not bpy.app.online_access:
        raise UserError(f"Setting up downloads packages. {GO_ONLINE}")
    return launch([sys.executable, "-s", "-m", "blender_addon.installer", str(own_environment().home)])


def shots_folder(form: Any) -> Path:
    """Never a temporary folder, nor the extension's, which Blender deletes: the .blend goes on reading these files."""
    if form.shots_folder:
        return absolute(form.shots_folder)
    return (Path(bpy.data.filepath).parent if bpy.data.filepath else Path.home()) / "Stereopaint Shots"


def start_painting(context: Any) -> Job:
    form, python = context.scene.stereopaint, backend_python(context)
    if python is None:
        raise UserError("The backend is not set up. Press Set Up Backend first.")
    if not form.footage or not form.painting:
        raise UserError(
            f"No {'painting' if form.footage else 'footage'} is chosen. Choose it in the Stereopaint panel."
        )
    inputs = [str(absolute(form.footage)), str(absolute(form.painting)), f"--shots-in={shots_folder(form)}"]
    options = [word for group in SETTING_GROUPS for word in as_options(read_settings(form, group))]
    return launch(backend_command(python, "prepare", *inputs, *options, "--json", "--stop-with-stdin"))


def explained(job: Job) -> str:
    """The backend cannot tell Blender's offline mode from a broken connection."""
    cause = job.failure()
    if cause.startswith("Could not download") and not bpy.app.online_access:
        return f"The first job downloads model weights. {GO_ONLINE}"
    return cause


def stop() -> None:
    if status.job:
        status.job.cancel()
