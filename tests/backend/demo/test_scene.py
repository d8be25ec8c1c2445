import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.demo.painting import make_painting
from stereopaint.demo.paths import cameras_at, handheld_path, look_at
from stereopaint.demo.scene import SKY_DISTANCE, make_scene


def world_points(cameras, position, depth):
    fx, fy, cx, cy = cameras.intrinsics[position]
    y, x = np.indices(depth.shape)
    points = np.dstack([(x - cx) / fx * depth, (y - cy) / fy * depth, depth, np.ones_like(depth)])
    return (points @ cameras.world_from_camera[position].T)[..., :3]


def projected(cameras, position, points, k1=0.0):
    """By OpenCV, as x and y maps."""
    fx, fy, cx, cy = cameras.intrinsics[position]
    pose, matrix = np.linalg.inv(cameras.world_from_camera[position]), np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    turn, lens = cv2.Rodrigues(pose[:3, :3])[0], np.array([k1, 0, 0, 0])
    pixels, _ = cv2.projectPoints(points.reshape(-1, 3).copy(), turn, pose[:3, 3].copy(), matrix, lens)
    return pixels.reshape(*points.shape[:2], 2).astype(np.float32)


@pytest.mark.parametrize("k1", [0.0, -0.15, 0.1])
def test_depth_and_cameras_carry_one_view_onto_another(scene, k1):
    cameras = handheld_path(2, 192, 144, travel=0.3)
    first, second = scene.view(cameras, 0), scene.view(cameras, 1, k1)
    pixels = projected(cameras, 1, world_points(cameras, 0, first.depth), k1)

    def error(shift):
        carried = cv2.remap(second.colour, pixels + shift, None, cv2.INTER_CUBIC)
        return np.median(np.abs(carried.astype(float) - first.colour).mean(2))

    assert error(0) < 2.5
    assert error(0) < 0.7 * min(error(-0.5), error(0.5))


def test_the_floor_is_at_zero_and_the_sky_is_far(scene):
    cameras = cameras_at(look_at(), 96, 72)
    depth = scene.view(cameras).depth
    assert np.abs(world_points(cameras, 0, depth)[-2:, :, 2]).max() < 1e-4
    assert depth.max() > 0.8 * SKY_DISTANCE
    assert make_scene(sky=False).view(cameras).depth.max() < 20


def test_textures_do_not_alias(scene):
    """A band-limited picture can be interpolated to half a pixel further on, and a point-sampled one cannot."""

    def predictability(fineness):
        cameras = cameras_at([look_at()] * 2, 128 * fineness, 96 * fineness)
        cameras.intrinsics[1, 2:] += fineness / 2
        first, second = (view.colour[::fineness, ::fineness] for view in scene.views(cameras))
        shifted = cv2.warpAffine(first, np.array([[1, 0, 0.5], [0, 1, 0.5]]), (128, 96), flags=cv2.INTER_LANCZOS4)
        return cv2.PSNR(shifted[4:-4, 4:-4], second[4:-4, 4:-4])

    assert predictability(1) > predictability(3) + 6


def test_the_mask_covers_what_moves():
    before, after = make_scene(mover=True).views(cameras_at([look_at()] * 6, 96, 72).subset([0, 5]))
    changed = (before.colour != after.colour).any(2)
    near_mover = cv2.dilate((before.moving | after.moving).astype(np.uint8), np.ones((5, 5))) > 0
    assert changed[before.moving].mean() > 0.9
    assert not changed[~near_mover].any()


def test_a_seed_fixes_the_scene_and_the_painting():
    cameras = cameras_at(look_at(), 64, 48)
    for make in (lambda seed: make_scene(seed).view(cameras).colour, lambda seed: make_painting(96, 64, seed)):
        assert np.array_equal(make(1), make(1))
        assert cv2.PSNR(make(1), make(2)) < 20


@given(st.floats(-6, 6), st.floats(-6, -3), st.floats(0.2, 3), st.floats(0, 6.3), st.floats(-3, 3))
def test_any_camera_in_the_yard_sees_positive_depth(scene, x, y, z, heading, roll):
    pose = look_at((x, y, z), (x + np.cos(heading), y + np.sin(heading), 1), roll)
    assert np.allclose(pose[:3, :3] @ pose[:3, :3].T, np.eye(3)) and np.linalg.det(pose) > 0
    depth = scene.view(cameras_at(pose, 16, 12)).depth
    assert np.isfinite(depth).all() and depth.min() > 0
