"""What is checked before any long work, and where a job keeps its shot."""

from argparse import Namespace
from collections.abc import Iterable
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
from ..shot.folder import Shot, as_look_name, frame_file, open_shot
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
    """Making a shot replaces what the folder holds of the old one."""
    check_writable(folder.resolve().parent)
    for path in inputs:
        if path.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"The shot {folder} would replace its own input, {path}. Choose a new folder for the shot.")


def check_run_output(options: Namespace, shot_folder: Path, numbers: range, rate: Fraction) -> None:
    out, settings = options.out, chosen(options, RenderSettings)
    check_output(out)
    check_settings(out, settings)
    check_path(settings, len(numbers))
    numbers = range(orbit_length(rate)) if settings.orbit else numbers
    for path in out, *frames_in(out, numbers):
        check_not_input(path, options.footage, options.painting)
    if out.resolve() == shot_folder.resolve():
        raise UserError(f"{out} cannot be both the output and the shot. Give each a place of its own.")
    if not options.overwrite:
        check_replaceable(out, numbers, settings.depth)


def check_render_output(options: Namespace, shot: Shot) -> None:
    out, settings = options.out, chosen(options, RenderSettings)
    check_output(out)
    check_settings(out, settings)
    check_path(settings, len(shot.cameras), bool(options.cameras))
    check_not_footage(out, shot)
    if len(shot.cameras) == 1:  # the photo may be one of the folder's frames
        for path in frames_in(out, range(orbit_length(shot.manifest.rate) if settings.orbit else 1)):
            if path.is_file() and files_fingerprint([path]) == shot.manifest.recipe.get("footage"):
                raise replaces_input(path, "footage")


def check_preview_output(options: Namespace) -> None:
    check_not_input(options.picture, options.source, options.painting)
    if Shot(options.source).manifest_file.exists():
        check_not_footage(options.picture, open_shot(options.source))


def frames_in(out: Path, numbers: Iterable[int]) -> list[Path]:
    return [frame_file(out, number) for number in numbers] if out.is_dir() else []


def check_not_input(path: Path, footage: Path, painting: Path) -> None:
    if not path.exists():
        return
    if painting.exists() and path.samefile(painting):
        raise replaces_input(path, "painting")
    is_frame = path.is_file() and footage.is_dir() and not Shot(footage).manifest_file.exists()
    if footage.exists() and footage.samefile(path.parent if is_frame and not is_video(path) else path):
        raise replaces_input(path, "footage")


def check_not_footage(path: Path, shot: Shot) -> None:
    """A shot knows its footage only by its fingerprint: that of a video, of a folder's pictures or of one picture."""
    if not path.exists():
        return
    if path.is_dir():
        found = [files_fingerprint(pictures_in(path))]
    elif is_video(path):
        found = [fingerprint(path)]
    else:
        found = [files_fingerprint([path]), files_fingerprint(pictures_in(path.parent))]
    if shot.manifest.recipe.get("footage") in found:
        raise replaces_input(path, "footage")


def replaces_input(path: Path, kind: str) -> UserError:
    return UserError(f"{path} is the {kind}, which is never replaced. Choose another name for the output.")
