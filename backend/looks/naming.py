"""Which look a painting goes into. Names are compared without case, as Windows and macOS compare folders."""

from itertools import count
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..shot.folder import LONGEST_NAME, SOURCE, Shot, as_look_name


def look_name(shot: Shot, painting: Path, recipe: dict[str, Any], name: str, overwrite: bool) -> str:
    """Without a name, no look is replaced. A name replaces a look of the same painting or, with `overwrite`, any."""
    folders = {path.name.casefold(): path.name for path in shot.look_folder(SOURCE).parent.iterdir()}
    keys = ["painting"] if name else recipe
    ours = {look.name for look in shot.looks() if all(look.recipe.get(key) == recipe[key] for key in keys)}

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
