"""What is checked before any long work, and where a job keeps its shot."""

from argparse import Namespace
from dataclasses import asdict
from fractions import Fraction
from pathlib import Path

from ..delivery.destination import check_writable
from ..delivery.formats import check_path, check_settings, is_video
from ..delivery.frames import check_output, check_replaceable
from ..errors import UserError
from ..files import digest, fingerprint
from ..footage.pictures import read_painting
from ..footage.reading import Footage, open_footage
from ..footage.sequences import files_fingerprint, pictures_in
from ..photo.limits import check_method
from ..settings import LookSettings, RenderSettings, SolveSettings
from ..shot.folder import Shot, as_look_name
from ..stereo import orbit_length
from .options import chosen


def checked_footage(path: Path, settings: SolveSettings) -> Footage:
    footage = open_footage(path)
    footage.numbers(settings.frames)
    return footage


def shot_folder(parent: Path, footage: Footage, settings: SolveSettings) -> Path:
    """The same footage and settings always give the same name, so a second painting finds the first one's solve."""
    return parent / f"{as_look_name(footage.name)}-{digest([footage.fingerprint, asdict(settings)])[:8]}.shot"


def check_look(options: Namespace, shot_folder: Path, frame_count: int) -> None:
    check_method(chosen(options, LookSettings), frame_count)
    read_painting(options.painting)
    if options.look:
        Shot(shot_folder).look_folder(options.look)


def check_shot_place(folder: Path, *inputs: Path) -> None:
    """Making a shot replaces its whole folder."""
    check_writable(folder.resolve().parent)
    for path in inputs:
        if path.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"The shot {folder} would replace its own input, {path}. Choose a new folder for the shot.")


def check_run_output(options: Namespace, shot_folder: Path, numbers: range, rate: Fraction) -> None:
    out, footage, settings = options.out, options.footage, chosen(options, RenderSettings)
    check_output(out)
    check_settings(out, settings)
    check_path(settings, len(numbers))
    if out.exists() and out.samefile(footage):
        raise replaces_input(out)
    if out.resolve() == shot_folder.resolve():
        raise UserError(f"{out} cannot be both the output and the shot. Give each a place of its own.")
    if not options.overwrite:
        check_replaceable(out, range(orbit_length(rate)) if settings.orbit else numbers, settings.depth)


def check_render_output(options: Namespace, shot: Shot) -> None:
    """A shot knows its footage only by its fingerprint."""
    out, settings = options.out, chosen(options, RenderSettings)
    check_output(out)
    check_settings(out, settings)
    check_path(settings, len(shot.cameras), bool(options.cameras))
    if out.exists():
        found = fingerprint(out) if is_video(out) else files_fingerprint(pictures_in(out))
        if found in shot.manifest.recipe.values():
            raise replaces_input(out)


def replaces_input(out: Path) -> UserError:
    return UserError(f"{out} is the footage, which is never replaced. Choose another name for the output.")
