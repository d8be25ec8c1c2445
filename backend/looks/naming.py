"""Which look a painting goes into. Names are compared without case, as Windows and macOS compare folders."""

from itertools import count
from pathlib import Path

from ..errors import UserError
from ..shot.folder import LONGEST_NAME, SOURCE, Shot, as_look_name


def look_name(shot: Shot, painting: Path, fingerprint: str, name: str, overwrite: bool) -> str:
    """A look may be replaced by another from the same painting. Replacing any other takes a name and `overwrite`."""
    folders = {path.name.casefold(): path.name for path in shot.look_folder(SOURCE).parent.iterdir()}
    ours = {look.name for look in shot.looks() if look.recipe.get("painting") == fingerprint}

    def spelled(name: str) -> str:
        return name if name in ours else folders.get(name.casefold(), name)

    def is_free(name: str) -> bool:
        return name.casefold() not in folders or spelled(name) in ours

    if not name:
        stem = painting.stem[: LONGEST_NAME - 5]
        names = (as_look_name(stem if number == 1 else f"{stem}-{number}") for number in count(1))
        return spelled(next(filter(is_free, names)))
    shot.look_folder(name)  # refuses what cannot name a folder
    if name.casefold() == SOURCE:
        raise UserError(f"The look {SOURCE!r} is the footage itself, and cannot be painted over. Choose another name.")
    if not (overwrite or is_free(name)):
        raise UserError(
            f"The look {spelled(name)!r} was not made from this painting. "
            "Choose another name, or replace it with --overwrite."
        )
    return spelled(name)
