"""Writing files and folders whole or not at all, and telling when inputs have changed."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import UserError

SAMPLE_BYTES = 1 << 20


def digest(value: Any) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def fingerprint(path: Path) -> str:
    """Identifies a file by its size and 16 spread samples, so it is instant on any video and survives a copy."""
    size = path.stat().st_size
    hashed = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for start in range(0, size, max(size // 16, SAMPLE_BYTES)):
            file.seek(start)
            hashed.update(file.read(SAMPLE_BYTES))
    return hashed.hexdigest()[:16]


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise UserError(f"{path} is not valid JSON ({error}). Repair it, or make it again.") from error


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    with staged_file(path) as draft:
        draft.write_text(json.dumps(value, indent=indent, allow_nan=False) + "\n", encoding="utf-8")


@contextmanager
def staged_file(target: Path) -> Iterator[Path]:
    """A path to write, with the target's suffix, that becomes the target only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.stem}.partial{target.suffix}")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def link_file(source: Path, target: Path) -> None:
    """Gives the file a second name, which takes no space, unless the target exists. Neither is written to again."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:  # exFAT and many network drives have no hard links
        with staged_file(target) as draft:
            shutil.copyfile(source, draft)


def link_folder(source: Path, target: Path, without: tuple[str, ...] = ()) -> None:
    """Links all that is in the source, at any depth, but for the entries that `without` names."""
    target.mkdir(parents=True, exist_ok=True)
    for path in (path for path in source.glob("*") if path.name not in without):
        if path.is_symlink():
            (target / path.name).symlink_to(path.readlink(), path.is_dir())
        else:
            (link_folder if path.is_dir() else link_file)(path, target / path.name)


def set_aside(target: Path) -> Path:
    return target.with_name(f".{target.name}.partial") / "replaced"


def restore_folder(target: Path) -> None:
    """Brings the old folder back if `staged_folder` was killed between its two renames."""
    if set_aside(target).exists() and not target.exists():
        set_aside(target).rename(target)


@contextmanager
def staged_folder(target: Path, resume_key: str | None = None) -> Iterator[Path]:
    """A folder to fill, which replaces the target only if the block succeeds.

    The caller decides beforehand whether the target may be replaced. With a `resume_key`, an interrupted block
    leaves its hidden draft behind, and the next block with that key finds the files in it.
    """
    target = target.resolve()
    restore_folder(target)
    replaced = set_aside(target)
    drafts, draft = replaced.parent, replaced.with_name(resume_key or "new")
    if drafts.exists():
        for stale in drafts.iterdir():
            if stale != draft or resume_key is None:
                shutil.rmtree(stale)
    draft.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
    except BaseException as error:
        if resume_key is None or isinstance(error, UserError):
            shutil.rmtree(drafts)
        raise
    if target.exists():
        target.rename(replaced)
    draft.rename(target)
    shutil.rmtree(drafts)
