"""Drawing one view: depth is splatted forward, and colour is sampled backward."""

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float, UInt8
from torch import Tensor

from ..geometry.splat import spread
from .blending import Blender
from .choice import Source
from .clouds import SAME_SURFACE, Camera, as_bytes
from .dome import Dome
from .masks import above, where_set
from .matching import matched
from .sight import summon
from .surface import backdrop, front_and_back, own_surface
from .tiles import Tiling, any_in_tile, tile_peaks
from .unseen import fill, smooth_outlines

TRUSTED = (0.0, 0.1)  # radians off the filmed camera, over which the frame's depth gives way to that of all frames
ALIGNED = (1e-4, 2e-3)  # radians off it, over which other frames start to be blended in and so need aligning


@dataclass(frozen=True)
class View:
    colour: UInt8[Tensor, "height width 3"]
    depth: Float[Tensor, "height width"]
    seen: UInt8[Tensor, "height width"]  # alpha


def draw(sources: list[Source], camera: Camera, middle: Float[np.ndarray, "3"], dome: Dome, transparent: bool) -> View:
    own = sources[0].cloud
    witnesses, tiling = summon(sources, camera, middle), Tiling(camera, own.depth.device)
    offset = float(np.linalg.norm(middle - own.camera.centre)) / dome.depth
    still = backdrop(witnesses, tiling, dome.depth)
    nearness = tiling.cut(own_surface(own, camera))
    match = matched(witnesses, tiling, still, float(np.interp(offset, ALIGNED, (0, 1))))
    blender = Blender(witnesses, tiling, match)
    colour, alpha = nearness.new_zeros(3, *nearness.shape, dtype=torch.uint8), torch.zeros_like(nearness)
    wanted = where_set(tile_peaks(spread(still.known, torch.maximum)) + any_in_tile(nearness))
    for tiles in tiling.batches(wanted):
        front, back, mine = front_and_back(nearness.index_select(0, tiles), still, tiling, tiles)
        contested = above(front, SAME_SURFACE * back)
        if len(rows := where_set(any_in_tile(contested))):
            ahead, behind, contested = (plane.index_select(0, rows) for plane in (front, back, contested))
            front.index_copy_(0, rows, ahead.lerp(behind, blender.denied(tiles[rows], ahead, mine[rows]) * contested))
        levels, seen = blender.blended(tiles, front, mine)
        for whole, part in zip((*colour, alpha, nearness), (*as_bytes(levels), seen, front), strict=True):
            whole.index_copy_(0, tiles, part)
    fill(colour, nearness, alpha, spread(still.nearness, torch.minimum, 2), tiling, dome)
    colour, nearness = tiling.joined(colour), tiling.joined(nearness)
    smooth_outlines(colour, nearness, float(witnesses.centres[0].norm()) * camera.intrinsics[0])
    seen = as_bytes(255 * tiling.joined(alpha)) if transparent else torch.full_like(colour[0], 255)
    return View(torch.stack(list(colour), -1), nearness.reciprocal_(), seen)
