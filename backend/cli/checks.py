"""What is checked before any long work, and where a job keeps its shot."""

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from ..delivery.destination import check_writable
from ..delivery.frames import check_output, check_replaceable, is_video
from ..errors import UserError
from ..files import digest, fingerprint
from ..footage.pictures import read_picture
from ..footage.reading import Footage, open_footage
from ..footage.sequences import files_fingerprint, pictures_in
from ..settings import SolveSettings
from ..shot.folder import Shot, as_look_name


def checked_footage(path: Path, settings: SolveSettings) -> Footage:
    footage = open_footage(path)
    footage.numbers(settings.frames)
    return footage


def shot_folder(parent: Path, footage: Footage, settings: SolveSettings) -> Path:
    """The same footage and settings always give the same name, so a second painting finds the first one's solve."""
    return parent / f"{as_look_name(footage.name)}-{digest([footage.fingerprint, asdict(settings)])[:8]}.shot"


def check_painting(painting: Path, shot_folder: Path, look: str) -> None:
    read_picture(painting)
    if look:
        Shot(shot_folder).look_folder(look)


def check_shot_place(folder: Path, *inputs: Path) -> None:
    """Making a shot replaces its whole folder."""
    check_writable(folder.resolve().parent)
    for path in inputs:
        if path.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"The shot {folder} would replace its own input, {path}. Choose a new folder for the shot.")


def check_run_output(options: Namespace, shot_folder: Path, numbers: range) -> None:
    out, footage = options.out, options.footage
    check_output(out)
    if out.exists() and out.samefile(footage):
        raise replaces_input(out)
    if out.resolve() == shot_folder.resolve():
        raise UserError(f"{out} cannot be both the output and the shot. Give each a place of its own.")
    if not options.overwrite:
        check_replaceable(out, numbers)


def check_render_output(out: Path, shot: Shot) -> None:
    """A shot knows its footage only by its fingerprint."""
    check_output(out)
    if out.exists():
        found = fingerprint(out) if is_video(out) else files_fingerprint(pictures_in(out))
        if found in shot.manifest.recipe.values():
            raise replaces_input(out)


def replaces_input(out: Path) -> UserError:
    return UserError(f"{out} is the footage, which is never replaced. Choose another name for the output.")
