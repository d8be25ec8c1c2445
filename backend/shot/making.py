"""What `solve` and `import` share: when a shot may be replaced, and how deep its takes are."""

from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from .folder import Shot, open_shot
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
    if overwrite:
        return False
    if open_shot(folder).manifest.recipe != recipe:
        raise UserError(
            f"{folder} was made from other footage or settings. Choose a new folder, "
            "or replace it and its looks with --overwrite."
        )
    return True


def measured_take(shot: Shot, positions: range, motion: Motion) -> Take:
    """Reads the depth that has been written for these positions."""
    sampled = positions[:: max(len(positions) // SAMPLED_FRAMES, 1)]
    depths = np.stack([read_depth(shot.depth_file(position))[::4, ::4].copy() for position in sampled])
    near, far = np.percentile(depths, NEAR_AND_FAR)
    return Take(positions.start, positions.stop, motion, float(near), float(far))
