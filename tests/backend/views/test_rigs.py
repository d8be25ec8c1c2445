"""Disparity is worked out from the depth that a ray caster sees through each camera."""

from dataclasses import replace

import numpy as np
import pytest
from stereopaint.demo.paths import handheld_path
from stereopaint.settings import RenderSettings
from stereopaint.shot.folder import open_shot
from stereopaint.shot.images import read_depth, write_depth
from stereopaint.stereo import comfortable_rig
from stereopaint.views.paths import camera_path
from stereopaint.views.rigs import Rigs


def rigs_of(shot, cameras=None):
    path = camera_path(shot, RenderSettings(), cameras, True)
    rigs = Rigs(shot, path, RenderSettings())
    return [rigs.at(row) for row in range(len(path.cameras))]


def parallax(rig, cameras, row, depth):
    """In percent of the width."""
    return 100 * cameras.intrinsics[row, 0] / cameras.width * rig.separation * (1 / rig.convergence - 1 / depth)


def test_a_filmed_take_has_one_rig_and_a_cut_resets_it(make_shot, scene):
    shot = make_shot(scene, handheld_path(12, 64, 48, travel=2.0), cuts=(5,))
    first, second = (comfortable_rig(take, shot.cameras.intrinsics[0, 0] / 64) for take in shot.manifest.takes)
    assert rigs_of(shot) == [first] * 5 + [second] * 7 and first != second


def test_a_few_stray_pixels_change_nothing_but_a_hand_before_the_lens_does(exact_shot, shot_copy):
    depth = read_depth(shot_copy.depth_file(8))
    depth[np.random.default_rng(0).random(depth.shape) < 0.01] = 0.05
    write_depth(shot_copy.depth_file(8), depth)
    assert rigs_of(shot_copy) == rigs_of(exact_shot)
    depth[:, :60] = 0.2
    write_depth(shot_copy.depth_file(8), depth)
    assert -1.7 < parallax(rigs_of(open_shot(shot_copy.folder))[8], shot_copy.cameras, 8, 0.2) < 0


@pytest.mark.parametrize(("forward", "zoom"), [(0, 4), (0.9, 1), (-30, 1)], ids=["zoom", "close in", "far back"])
def test_given_cameras_stay_comfortable_and_change_smoothly(exact_shot, forward, zoom):
    """The camera flies straight at a surface, or away from it. What it sees is the frame's own points."""
    start, depth, steps = (
        exact_shot.cameras.subset([15] * 120),
        read_depth(exact_shot.depth_file(15)),
        np.linspace(0, 1, 120),
    )
    rays = np.dstack(
        [(np.dstack(np.indices(depth.shape)[::-1]) - start.intrinsics[0, 2:]) / start.intrinsics[0, 0], depth**0]
    )
    points = rays * depth[..., None]
    offsets = np.outer(np.sin(steps * np.pi / 2) * forward, points[120, 96] if forward > 0 else [0, 0, 1])
    poses, intrinsics = start.world_from_camera.copy(), start.intrinsics.copy()
    poses[:, :3, 3] += offsets @ poses[0, :3, :3].T
    intrinsics[:, :2] *= zoom ** steps[:, None]
    cameras = replace(start, numbers=15 + np.arange(120), world_from_camera=poses, intrinsics=intrinsics)
    rigs = rigs_of(exact_shot, cameras)
    for row in range(0, 120, 7):
        x, y, z = (points - offsets[row]).reshape(-1, 3).T
        seen = (np.abs(x) * intrinsics[row, 0] < 96 * z) & (np.abs(y) * intrinsics[row, 0] < 72 * z)
        bounds = np.percentile(z[seen], [3, 97], method="inverted_cdf", weights=(depth.ravel() / z)[seen] ** 2)
        front, back = parallax(rigs[row], cameras, row, bounds)
        assert -1.3 < front < back < 1.8 and 0.3 < back - front < 2.6
    assert np.abs(np.diff(np.log([(rig.separation, rig.convergence) for rig in rigs]), axis=0)).max() < 0.06


def test_a_camera_that_sees_nothing_keeps_the_rig_of_the_take(exact_shot):
    cameras = exact_shot.cameras.subset([3])
    away = replace(cameras, world_from_camera=cameras.world_from_camera @ np.diag([-1, 1, -1, 1]))
    assert rigs_of(exact_shot, away) == rigs_of(exact_shot)[:1]
