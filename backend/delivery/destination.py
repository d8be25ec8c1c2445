"""Writing into the user's folders without harming what is already there."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import UserError
from ..shot.folder import OWN_FILES, OWN_FOLDERS, Shot


def check_destination(target: Path, is_folder: bool) -> None:
    """Raises unless a file, or a folder's files, can be written there. Creates nothing."""
    resolved = target.resolve()
    if resolved.exists() and resolved.is_dir() != is_folder:
        found, wanted = ("file", "folder") if is_folder else ("folder", "file")
        raise UserError(f"{target} is a {found}, and a {wanted} is to be written there. Choose another name.")
    for shot in map(Shot, [resolved, *resolved.parents]):
        own = [shot.folder / name for name in OWN_FILES + OWN_FOLDERS]
        if shot.manifest_file.is_file() and (resolved == shot.folder or any(map(resolved.is_relative_to, own))):
            raise UserError(f"{target} is part of the shot {shot.folder}. Choose a place outside it.")
    check_writable(resolved if is_folder else resolved.parent)


def check_writable(folder: Path) -> None:
    """The folder need not exist yet."""
    existing = next(path for path in [folder, *folder.absolute().parents] if path.exists())
    try:
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise UserError(f"Nothing can be written in {existing} ({error.strerror}). Choose another place.") from error


def in_the_way(path: Path) -> UserError:
    return UserError(
        f"{path} exists and is not as Stereopaint wrote it. Choose another place, or replace it with --overwrite."
    )


@contextmanager
def staged_additions(folder: Path, job: str) -> Iterator[Path]:
    """A hidden folder to fill. If the block succeeds, its files move into `folder`, beside those that are there."""
    is_new, draft = not folder.exists(), folder / f".{job}.partial"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    try:
        yield draft
        for path in sorted(path for path in draft.rglob("*") if path.is_file()):
            target = folder / path.relative_to(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)
    finally:
        shutil.rmtree(draft)
        if is_new and not any(folder.iterdir()):
            folder.rmdir()
