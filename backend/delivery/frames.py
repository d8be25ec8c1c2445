"""Delivering frames as a video or as a folder of PNGs. All files are marked, so they can be told from others."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

from ..errors import UserError
from ..overlap import mapped
from ..shot.folder import frame_file
from ..shot.images import Depth
from .destination import check_destination, in_the_way, staged_additions
from .formats import CONTAINERS, is_video, names_a_file
from .marks import is_our_exr, is_our_png, write_marked_exr, write_marked_png
from .planes import Picture
from .video import Encoding, is_our_video, write_video

PNG_THREADS = 3


def check_output(out: Path) -> None:
    """Raises if frames cannot be delivered there, even with `overwrite`."""
    if names_a_file(out) and not is_video(out):
        raise UserError(
            f"{out} ends in {out.suffix}, which cannot be written. "
            f"End it in one of {', '.join(CONTAINERS)} for a video, or leave the suffix off for a folder of PNGs."
        )
    check_destination(out, is_folder=not is_video(out))


def check_replaceable(out: Path, numbers: Iterable[int], with_depth: bool = False) -> None:
    """Raises if delivering these frames would replace anything but our own earlier output."""
    kinds = {".png": is_our_png} | ({".exr": is_our_exr} if with_depth else {})
    frames = ((frame_file(out, number, suffix), is_ours) for number in numbers for suffix, is_ours in kinds.items())
    for path, is_ours in [(out, is_our_video)] if is_video(out) else frames:
        if path.exists() and path.stat().st_size and not is_ours(path):
            raise in_the_way(path)


def write_frames(
    out: Path, pictures: Iterable[Picture], numbers: Sequence[int], rate: Fraction, overwrite: bool = False,
    encoding: Encoding = Encoding(),  # noqa: B008
) -> None:  # fmt: skip
    """Checks `out` before it asks for the first frame, and changes nothing there until it has had the last."""
    check_output(out)
    if not overwrite:
        check_replaceable(out, numbers)
    if is_video(out):
        write_video(out, pictures, len(numbers), rate, encoding)
    else:
        write_sequence(out, ((picture, None) for picture in pictures), numbers)


def write_sequence(out: Path, frames: Iterable[tuple[Picture, Depth | None]], numbers: Sequence[int]) -> None:
    """Other jobs may be writing other frames into the same folder."""

    def write(numbered: tuple[int, tuple[Picture, Depth | None]]) -> None:
        number, (picture, depth) = numbered
        write_marked_png(frame_file(draft, number), picture)
        if depth is not None:
            write_marked_exr(frame_file(draft, number, ".exr"), depth)

    with staged_additions(out, f"{numbers[0]}-{numbers[-1]}") as draft:
        for _ in mapped(write, zip(numbers, frames, strict=True), PNG_THREADS):
            pass
