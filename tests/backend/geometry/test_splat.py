import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation
from stereopaint.demo.paths import handheld_path
from stereopaint.geometry.splat import splat_depth, spread

LENS = np.array([30.0, 30.0, 11.5, 8.5])


def splat(depth, source, target, transform, shape):
    return splat_depth(*(torch.tensor(x).float() for x in (depth, source, target, transform)), *shape).numpy()


def moved(translation, turn=(0, 0, 0)):
    transform = np.eye(4)
    transform[:3, :3], transform[:3, 3] = Rotation.from_rotvec(turn).as_matrix(), translation
    return transform


def slow_splat(depth, lens, transform):
    """A point at a time, then SciPy's closing."""
    (fx, fy, cx, cy), nearness = lens, np.zeros(depth.shape)
    for (row, column), z in np.ndenumerate(depth):
        point = transform @ [(column - cx) / fx * z, (row - cy) / fy * z, z, 1]
        if z > 0 and point[2] > 0:
            x, y = round(fx * point[0] / point[2] + cx), round(fy * point[1] / point[2] + cy)
            if 0 <= y < depth.shape[0] and 0 <= x < depth.shape[1]:
                nearness[y, x] = max(nearness[y, x], 1 / point[2])
    closed = ndimage.grey_closing(nearness, 3, mode="nearest")
    return np.divide(1, closed, out=np.zeros_like(closed), where=closed > 0)


@given(st.integers(0, 10_000))
def test_agrees_with_a_slow_splat(seed):
    random = np.random.default_rng(seed)
    depth = random.uniform(2, 6, (18, 24)) * (random.random((18, 24)) > 0.1)
    transform = moved(random.uniform(-0.5, 0.5, 3), random.uniform(-0.15, 0.15, 3))
    agreed = np.isclose(splat(depth, LENS, LENS, transform, depth.shape), slow_splat(depth, LENS, transform), 1e-4)
    assert agreed.mean() > 0.98  # a point on a pixel's very border may round either way


@given(st.floats(1, 12), st.floats(0, 1.5))
def test_a_wall_has_no_cracks_at_any_magnification_or_roll(zoom, roll):
    seen = splat(
        np.full((61, 61), 5.0), [40, 40, 30, 30], [40 * zoom, 40 * zoom, 15, 15], moved(0, (0, 0, roll)), (31, 31)
    )
    assert seen == pytest.approx(5.0)


def test_the_background_does_not_show_through_a_thing_that_comes_close():
    depth = np.full((18, 24), 50.0)
    depth[6:12, 9:15] = 2
    seen = splat(depth, LENS, LENS, moved((0, 0, -1.6)), depth.shape)
    assert seen == pytest.approx(0.4, abs=1e-4)


def test_nothing_behind_the_camera_is_drawn():
    assert not splat(np.ones((18, 24)), LENS, LENS, moved(0, (0, np.pi, 0)), (18, 24)).any()


def test_matches_the_depth_that_is_cast_from_the_other_camera(scene):
    cameras = handheld_path(2, 160, 120, travel=0.4)
    source, target = (view.depth for view in scene.views(cameras))
    transform = np.linalg.inv(cameras.world_from_camera[1]) @ cameras.world_from_camera[0]
    seen = splat(source, *cameras.intrinsics, transform, target.shape)
    assert (seen > 0).mean() > 0.9
    assert (np.abs(seen / target - 1)[seen > 0] < 0.03).mean() > 0.95


@given(st.integers(1, 7), st.integers(1, 7), st.integers(0, 3))
def test_spread_is_a_maximum_filter(height, width, radius):
    plane = np.random.default_rng(0).random((height, width))
    expected = ndimage.maximum_filter(plane, 2 * radius + 1, mode="nearest")
    assert np.array_equal(spread(torch.tensor(plane), torch.maximum, radius), expected)
