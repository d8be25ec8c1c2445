"""`export`: a shot as an RGB-D folder or a COLMAP model, beside whatever else is in the folder."""

import re
import shutil
from pathlib import Path

from ...events import Listener, counted
from ...files import read_json, write_json
from ...overlap import mapped
from ...shot.folder import Shot, frame_file
from ...shot.images import damaged
from ..destination import check_destination, in_the_way, staged_additions
from .colmap_reading import IMAGES
from .colmap_writing import write_colmap_model
from .rgbd import COLOUR, write_rgbd_cameras, write_rgbd_geometry

# The names that a format's reader would take for part of the export. None of an older one may be left among them.
CLAIMED = {
    "rgbd": r"camera\.json|(poses|intrinsics)\.txt|(color|moving)/\d{6,}\.png|depth/\d{6,}\.npy",
    "colmap": r"sparse/0/(cameras|images|points3D|rigs|frames)\.(txt|bin)|images/\d{6,}\.png",
}
THREADS = 4


def export_shot(shot: Shot, folder: Path, kind: str, look: str, tell: Listener, overwrite: bool = False) -> None:
    """Replaces an earlier export, if its files are unchanged since then, or with `overwrite`."""
    check_destination(folder, is_folder=True)
    ledger, earlier = folder / f".stereopaint-{kind}.json", claimed_files(folder, kind)
    if not overwrite:
        written = read_json(ledger) if ledger.exists() else {}
        if changed := [name for name, stamp in earlier.items() if written.get(name) != stamp]:
            raise in_the_way(folder / changed[0])
    with staged_additions(folder, kind) as draft:
        write_export(draft, shot, kind, look, tell)
        write_json(draft / ledger.name, claimed_files(draft, kind))
        for name in earlier:
            (folder / name).unlink()


def claimed_files(folder: Path, kind: str) -> dict[str, list[int]]:
    """The size and time of each, by its name within the folder."""
    paths = (path for pattern in ("*", "*/*", "sparse/0/*") for path in folder.glob(pattern))
    names = sorted(path.relative_to(folder).as_posix() for path in paths)
    stats = {name: (folder / name).stat() for name in names if re.fullmatch(CLAIMED[kind], name)}
    return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}


def write_export(folder: Path, shot: Shot, kind: str, look: str, tell: Listener) -> None:
    pictures, numbers = folder / (COLOUR if kind == "rgbd" else IMAGES), shot.cameras.numbers.tolist()
    pictures.mkdir()

    def write_frame(position: int) -> None:
        if not (colour := shot.colour_file(position, look)).is_file():
            raise damaged(colour)
        shutil.copyfile(colour, frame_file(pictures, numbers[position]))
        if kind == "rgbd":
            write_rgbd_geometry(folder, shot, position)

    for _ in counted(mapped(write_frame, range(len(numbers)), THREADS), "Exporting frames", len(numbers), tell):
        pass
    if kind == "rgbd":
        write_rgbd_cameras(folder, shot)
    else:
        write_colmap_model(folder, shot, look, tell)
