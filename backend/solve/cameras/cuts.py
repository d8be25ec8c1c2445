"""Splitting footage into takes."""

from itertools import pairwise

import numpy as np

from ...errors import UserError
from .tracks import Tracks

LOST_BELOW = 0.3  # the share of tracks found again; chance alone can find nearly as many
CUT_SURVIVAL = 0.5  # a logo outlives a cut, and in blurred footage one blob passes for another
CUT_CHANGE = 0.04


def split_at_cuts(tracks: Tracks) -> list[range]:
    changed = tracks.change > CUT_CHANGE
    if (lost := (changed & (tracks.survival < LOST_BELOW)).sum()) > (len(tracks) - 1) / 2:
        raise UserError(
            f"The frames overlap too little to follow the camera: {lost} of {len(tracks) - 1} steps lose the "
            "picture. Use every frame of the original video, or solve one frame as a photo with --frames."
        )
    jumps = np.flatnonzero(changed & (tracks.survival < CUT_SURVIVAL))
    cuts = [frame for frame in jumps.tolist() if is_sudden(tracks, frame)]
    return [range(*bounds) for bounds in pairwise([0, *cuts, len(tracks)])]


def is_sudden(tracks: Tracks, frame: int) -> bool:
    """A whip pan also loses the tracks and changes the picture, but it builds up and dies down."""
    around = [other for other in range(max(frame - 2, 1), min(frame + 3, len(tracks))) if other != frame]
    if not around:
        return bool(tracks.survival[frame] < LOST_BELOW)
    contrast = tracks.change[frame] / (np.median(tracks.change[around]) + 1e-6)
    return contrast > 2.5 or (contrast > 1.3 and tracks.survival[around].min() > tracks.survival[frame] + 0.5)
