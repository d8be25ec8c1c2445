"""Each frame's stereo rig. It is one for a whole take, and eases away only where that would strain the eyes."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from jaxtyping import Float
from numpy.lib.stride_tricks import sliding_window_view

from ..settings import RenderSettings
from ..shot.folder import Shot
from ..shot.images import read_depth, read_mask
from ..shot.making import NEAR_AND_FAR, SAMPLED_FRAMES
from ..shot.manifest import Take
from ..stereo import DISPARITY_BUDGET, Rig, comfortable_rig, relief
from .paths import CameraPath

Patches = Float[np.ndarray, "4 patch"]  # a centre in the world, and a side's length

# How much of the budget a frame may reach past the rig's near or far, and how many times farther than the rig's near
# its nearest surface may be. Filmed stereo should hold still above all. A free camera may go anywhere.
FILMED_LEEWAY, FREE_LEEWAY = (0.5, np.inf), (0.2, 2)
EASING_SECONDS = 0.75
PATCHES_ACROSS = 80
FILMED_STRIDE = 4  # depth changes slowly, so the frames between are not read
OTHER_FRAMES = 6
LARGEST_PATCH = 0.005  # of the view, so that a stray one at the lens is not the nearest surface
HEADSET_SEPARATION = 1 / 30  # of the nearest depth, at the default budget: it then appears about 2 m away


class Rigs:
    """A row's rig depends on the path and the shot alone, and needs only the rows within two easings of it."""

    def __init__(self, shot: Shot, path: CameraPath, settings: RenderSettings) -> None:
        self.shot, self.path, self.settings = shot, path, settings
        self.easing = round(EASING_SECONDS * shot.manifest.rate)
        self.patches = lru_cache(2 * OTHER_FRAMES + 2)(self.read_patches)
        self.needed = lru_cache(4 * self.easing + 2)(self.needed_bounds)
        self.usual = cache(self.usual_bounds)

    def at(self, row: int) -> Rig:
        cameras = self.path.cameras
        return rig_for(self.bounds_at(row), float(cameras.intrinsics[row, 0]) / cameras.width, self.settings)

    def take_at(self, row: int) -> Take:
        return self.shot.manifest.take_at(self.path.moments[row])

    def rows_of(self, take: Take) -> range:
        return range(*np.searchsorted(self.path.moments, [take.start, take.stop]))

    def bounds_at(self, row: int) -> Take:
        """The mean of the neighbours' worst cases, which is smooth and never less than this row needs."""
        usual, rows = self.usual(self.take_at(row)), self.rows_of(self.take_at(row))
        around = np.arange(row - 2 * self.easing, row + 2 * self.easing + 1).clip(rows[0], rows[-1])
        changes = np.log(np.array([self.needed(other) for other in around.tolist()]) / (usual.near, usual.far))
        nears, fars = sliding_window_view(changes.T, 2 * self.easing + 1, 1)
        near, far = usual.near * np.exp(nears.min(1).mean()), usual.far * np.exp(fars.max(1).mean())
        return replace(usual, near=float(near), far=float(far))

    def usual_bounds(self, take: Take) -> Take:
        """The take, with the near and far that suit most of the path."""
        if not self.path.is_free:
            return take
        rows = self.rows_of(take)
        seen = [bounds for row in rows[:: -(-len(rows) // SAMPLED_FRAMES)] if (bounds := self.seen(row))]
        nears, fars = np.transpose(seen or [(take.near, take.far)])
        return replace(take, near=float(np.percentile(nears, 10)), far=float(np.percentile(fars, 90)))

    def needed_bounds(self, row: int) -> tuple[float, float]:
        """The usual near and far, moved no more than this row needs."""
        usual = self.usual(self.take_at(row))
        near, far = self.seen(row) or (usual.near, usual.far)
        reach, flattening = FREE_LEEWAY if self.path.is_free else FILMED_LEEWAY
        slack = reach / (1 + reach) * relief(near, far)
        return (
            float(np.clip(usual.near, near / flattening, 1 / (1 / near - slack))),
            max(usual.far, 1 / (1 / far + slack)),
        )

    def seen(self, row: int) -> tuple[float, float] | None:
        """The row's own near and far. Other frames of the take count for as much of the view as its moment misses."""
        take, moment = self.take_at(row), int(self.path.moments[row])
        moment -= 0 if self.path.is_free else (moment - take.start) % FILMED_STRIDE
        depths, areas = self.in_view(self.patches(moment, False), row)
        if self.path.is_free and (missed := 1 - areas.sum()) > 0.05:
            others = [self.patches(p, True) for p in take.positions[:: -(-len(take.positions) // OTHER_FRAMES)]]
            more, shares = self.in_view(np.hstack(others), row)
            depths, areas = np.append(depths, more), np.append(areas, shares * missed / max(shares.sum(), 1))
        if not len(depths):
            return None
        near, far = np.percentile(depths, NEAR_AND_FAR, method="inverted_cdf", weights=areas)
        return float(near), float(far)

    def read_patches(self, position: int, only_still: bool) -> Patches:
        cameras = self.shot.cameras
        step, (fx, fy, cx, cy) = -(-cameras.width // PATCHES_ACROSS), cameras.intrinsics[position]
        rows, columns = np.mgrid[: cameras.height : step, : cameras.width : step].reshape(2, -1)
        if only_still:
            still = ~read_mask(self.shot.moving_file(position))[rows, columns]
            rows, columns = rows[still], columns[still]
        depth = read_depth(self.shot.depth_file(position))[rows, columns]
        points = np.stack([(columns - cx) / fx * depth, (rows - cy) / fy * depth, depth, np.ones_like(depth)])
        return np.vstack([cameras.world_from_camera[position, :3] @ points, depth * step / fx])

    def in_view(self, patches: Patches, row: int) -> tuple[Float[np.ndarray, " seen"], Float[np.ndarray, " seen"]]:
        """Their depths from the row's camera, and the share of its view that each covers."""
        cameras = self.path.cameras
        pose, (fx, fy, cx, cy) = cameras.world_from_camera[row], cameras.intrinsics[row]
        x, y, z = pose[:3, :3].T @ (patches[:3] - pose[:3, 3:])
        seen = z > 0
        for along, focal, centre, side in (x, fx, cx, cameras.width), (y, fy, cy, cameras.height):
            seen &= np.abs(focal * along + (centre - side / 2) * z) < (side * z + focal * patches[3]) / 2
        areas = (patches[3, seen] / z[seen]) ** 2 * fx * fy / (cameras.width * cameras.height)
        return z[seen], np.minimum(areas, LARGEST_PATCH)


def rig_for(take: Take, focal_in_widths: float, settings: RenderSettings) -> Rig:
    """What the user has set is kept, and the rest is chosen to suit it."""
    budget, screen = settings.budget / 100, settings.convergence
    if screen:  # the budget must also reach to the screen
        take = replace(take, near=min(take.near, screen), far=max(take.far, screen))
    rig = comfortable_rig(take, focal_in_widths, budget)
    if settings.layout == "vr180":  # the eyes stay parallel, and only the picture's border appears at the convergence
        rig = Rig(min(rig.separation, HEADSET_SEPARATION * take.near * budget / DISPARITY_BUDGET), take.near)
    return Rig(settings.separation or rig.separation, screen or rig.convergence)
