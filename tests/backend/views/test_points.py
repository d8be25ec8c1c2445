from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree
from stereopaint.demo.paths import cameras_at, handheld_path, look_at
from stereopaint.demo.scene import make_scene
from stereopaint.events import ignore
from stereopaint.shot.images import read_colour, read_depth, write_colour, write_depth
from stereopaint.views.points import cloud_set_points, scene_points

CPU = torch.device("cpu")


def gathered(chunks):
    return [np.concatenate(part) for part in zip(*chunks, strict=True)]


def frame_points(shot, position):
    depth, (fx, fy, cx, cy) = read_depth(shot.depth_file(position)), shot.cameras.intrinsics[position]
    rows, columns = np.indices(depth.shape)
    local = np.stack([(columns - cx) / fx * depth, (rows - cy) / fy * depth, depth, np.ones_like(depth)], -1)
    return (local.reshape(-1, 4) @ shot.cameras.world_from_camera[position].T)[:, :3]


def test_a_cloud_set_is_the_frame_and_a_little_that_it_does_not_see(exact_shot):
    own, *others = cloud_set_points(exact_shot, "source", 8, CPU)
    assert np.allclose(own[0], frame_points(exact_shot, 8), rtol=1e-4, atol=1e-3)
    assert np.array_equal(own[1], read_colour(exact_shot.colour_file(8)).reshape(-1, 3))
    added = gathered(others)[0]
    assert 0.03 < len(added) / len(own[0]) < 0.3
    assert np.median(KDTree(own[0]).query(added)[0]) > 0.1


def test_the_fused_scene_has_what_every_frame_saw(wide_shot):
    points, _ = gathered(scene_points(wide_shot, "source", range(12), CPU, ignore))
    tree = KDTree(points)
    for position in (0, 5, 11):
        sampled, depth = frame_points(wide_shot, position)[::7], read_depth(wide_shot.depth_file(position)).ravel()[::7]
        assert (tree.query(sampled)[0] < 0.02 * depth).mean() > 0.93
    assert len(points) < 2 * 256 * 192


def test_a_wall_that_frames_put_at_different_depths_is_one_layer(make_shot, scene):
    poses = [look_at((x, 0, 0), (x, 1, 0)) for x in np.linspace(0, 6, 7)]
    shot = make_shot(scene, cameras_at(poses, 96, 72))
    for position in range(7):
        write_depth(shot.depth_file(position), np.full((72, 96), 4 + 0.1 * (position % 3), np.float32))
    points, _ = gathered(scene_points(shot, "source", range(7), CPU, ignore))
    per_strip = np.histogram(points[:, 0], np.arange(-2, 8.1, 0.5))[0]
    assert per_strip == pytest.approx(72 * 0.5 * 0.85 * 96 / 4.1, rel=0.35)


def test_moving_things_are_only_in_their_own_frames_cloud(make_shot):
    scene = make_scene(mover=True)
    shot = make_shot(scene, replace(handheld_path(9, 96, 72), numbers=np.arange(9) * 5))
    masks = [view.moving for view in scene.views(shot.cameras)]
    for position, mask in enumerate(masks):
        write_colour(shot.colour_file(position), np.dstack([255 * mask.astype(np.uint8)] * 3))
    assert not gathered(scene_points(shot, "source", range(9), CPU, ignore))[1].any()
    assert gathered(cloud_set_points(shot, "source", 4, CPU))[1].any(1).sum() == masks[4].sum() > 0
