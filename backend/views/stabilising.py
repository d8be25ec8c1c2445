"""A steadier path near the filmed one, with a lens just long enough to stay within the filmed frames."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Bool, Float
from scipy.ndimage import gaussian_filter1d, minimum_filter1d, uniform_filter1d
from scipy.spatial.transform import Rotation

from ..shot.cameras import Cameras
from ..shot.manifest import Take

Poses = Float[np.ndarray, "frame 4 4"]
Shares = Float[np.ndarray, " frame"]

SMOOTHING_SECONDS = 0.4  # a Gaussian's deviation: it takes out footsteps, and keeps pans
MOST_ZOOM = 1.2  # where that would not hide the borders, the path is smoothed less
BISECTIONS = 14


def stabilised(cameras: Cameras, takes: Sequence[Take], rate: float) -> Cameras:
    """Each take has one zoom."""
    poses, intrinsics = cameras.world_from_camera.copy(), cameras.intrinsics.copy()
    middle = (np.array([cameras.width, cameras.height]) - 1) / 2
    for take in takes:
        rows = slice(take.start, take.stop)
        poses[rows], zoom = steadied(cameras.subset(take.positions), take, SMOOTHING_SECONDS * rate)
        intrinsics[rows] = zoom * intrinsics[rows] + (1 - zoom) * np.array([0, 0, *middle])
    return replace(cameras, world_from_camera=poses, intrinsics=intrinsics)


def steadied(cameras: Cameras, take: Take, deviation: float) -> tuple[Poses, float]:
    filmed = cameras.world_from_camera
    rotations = Rotation.from_matrix(filmed[:, :3, :3])
    quaternions = rotations.as_quat()  # q and -q are one rotation, so each takes the sign nearer the last
    quaternions[1:] *= np.cumprod(np.where(np.vecdot(quaternions[1:], quaternions[:-1]) < 0, -1, 1))[:, None]
    turns = (rotations.inv() * Rotation.from_quat(smoothed(quaternions, deviation))).as_rotvec()
    steps = rotations.inv().apply(smoothed(filmed[:, :3, 3], deviation) - filmed[:, :3, 3])

    def filmed_from_steady(share: Shares) -> Poses:
        moves = np.tile(np.eye(4), (len(share), 1, 1))
        moves[:, :3, :3] = Rotation.from_rotvec(share[:, None] * turns).as_matrix()
        moves[:, :3, 3] = share[:, None] * steps
        return moves

    tightest, window = np.full(len(filmed), 1 / MOST_ZOOM), 2 * round(2 * deviation) + 1
    share = largest(lambda share: is_within(cameras, take, filmed_from_steady(share), tightest), len(filmed))
    moves = filmed_from_steady(uniform_filter1d(minimum_filter1d(share, window), window))
    crop = largest(lambda crop: is_within(cameras, take, moves, crop), len(filmed)).min()
    return filmed @ moves, 1 / max(float(crop), 1 / MOST_ZOOM)


def smoothed(values: Float[np.ndarray, "frame axis"], deviation: float) -> Float[np.ndarray, "frame axis"]:
    """The path goes on past each end as it came, so that an even move is not slowed there."""
    reach = round(4 * deviation) + 1
    padded = np.pad(values, ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    return gaussian_filter1d(padded, deviation, axis=0)[reach:-reach]


def is_within(cameras: Cameras, take: Take, filmed_from_steady: Poses, crop: Shares) -> Bool[np.ndarray, " frame"]:
    """Whether the filmed frame holds the corners of the cropped steady one, both near and far."""
    half, (focal, centre) = np.array([cameras.width, cameras.height]) / 2, np.split(cameras.intrinsics[:, None], 2, -1)
    corners = half - 0.5 + crop[:, None, None] * half * [(-1, -1), (1, -1), (-1, 1), (1, 1)]
    rays = np.pad((corners - centre) / focal, ((0, 0), (0, 0), (0, 1)), constant_values=1)
    points = np.hstack([take.near * rays, take.far * rays]) @ filmed_from_steady[:, :3, :3].mT
    points += filmed_from_steady[:, None, :3, 3]
    ahead = points[..., 2:]
    outside = np.abs(points[..., :2] * focal + (centre - half + 0.5) * ahead) - (half + 1e-6) * ahead
    return outside.max((1, 2)) <= 0


def largest(holds: Callable[[Shares], Bool[np.ndarray, " frame"]], count: int) -> Shares:
    """For each frame, the greatest value from 0 to 1 for which it holds."""
    found = holds(np.ones(count)).astype(float)
    for step in 0.5 ** np.arange(1, BISECTIONS + 1):
        found = np.where((found < 1) & holds(found + step), found + step, found)
    return found
