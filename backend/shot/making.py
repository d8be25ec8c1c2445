"""What `solve` and `import` share: when a shot may be replaced, and how deep its takes are."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from ..files import link_folder, staged_folder
from .folder import OWN_FILES, OWN_FOLDERS, Shot, open_shot
from .images import read_depth
from .manifest import Motion, Take

NEAR_AND_FAR = (2, 98)  # percentiles, so that a few stray pixels do not change the stereo
SAMPLED_FRAMES = 24


def already_made(folder: Path, recipe: dict[str, Any], overwrite: bool) -> bool:
    """Whether the folder holds this very shot. Raises if making the shot there would destroy anything."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return False
    if not Shot(folder).manifest_file.is_file():
        raise UserError(f"{folder} exists and is not a shot. Choose a new folder.")
    if overwrite and not os.access(folder, os.W_OK):
        raise UserError(f"{folder} is read-only. Choose a new folder, or check its permissions.")
    if overwrite:
        return False
    if open_shot(folder).manifest.recipe != recipe:
        raise UserError(
            f"{folder} was made from other footage or settings. Choose a new folder, "
            "or replace it and its looks with --overwrite."
        )
    return True


@contextmanager
def staged_shot(folder: Path) -> Iterator[Shot]:
    """A shot to write, which replaces the one in the folder. What else is there stays, such as keyframes' pictures."""
    with staged_folder(folder) as draft:
        yield Shot(draft)
        link_folder(folder, draft, without=OWN_FILES + OWN_FOLDERS)


def measured_take(shot: Shot, positions: range, motion: Motion) -> Take:
    """Reads the depth that has been written for these positions."""
    sampled = positions[:: max(len(positions) // SAMPLED_FRAMES, 1)]
    depths = np.stack([read_depth(shot.depth_file(position))[::4, ::4].copy() for position in sampled])
    near, far = np.percentile(depths, NEAR_AND_FAR)
    return Take(positions.start, positions.stop, motion, float(near), float(far))
