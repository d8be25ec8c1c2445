"""Splitting footage into takes."""

from itertools import pairwise

import numpy as np

from ...errors import UserError
from .tracks import Tracks

LOST_BELOW = 0.2  # share of tracks found again; chance alone finds up to a tenth
CUT_SURVIVAL = 0.3  # a logo or a border outlives a cut
CUT_CHANGE = 0.04


def split_at_cuts(tracks: Tracks) -> list[range]:
    jumps = np.flatnonzero((tracks.survival < CUT_SURVIVAL) & (tracks.change > CUT_CHANGE))
    if len(jumps) > (len(tracks) - 1) / 2:
        raise UserError(
            f"The frames overlap too little to follow the camera: {len(jumps)} of {len(tracks) - 1} steps lose the "
            "picture. Use every frame of the original video, or solve one frame as a photo with --frames."
        )
    cuts = [frame for frame in jumps.tolist() if is_sudden(tracks, frame)]
    return [range(*bounds) for bounds in pairwise([0, *cuts, len(tracks)])]


def is_sudden(tracks: Tracks, frame: int) -> bool:
    """A whip pan also loses the tracks and changes the picture, but it builds up and dies down."""
    around = [other for other in range(max(frame - 2, 1), min(frame + 3, len(tracks))) if other != frame]
    if not around:
        return True
    contrast = tracks.change[frame] / (np.median(tracks.change[around]) + 1e-6)
    return contrast > 2.5 or (contrast > 1.3 and tracks.survival[around].min() > 2 * CUT_SURVIVAL)
