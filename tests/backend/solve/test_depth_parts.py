import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from stereopaint.demo.paths import cameras_at, look_at
from stereopaint.solve.depth.edges import smoothed, snapped
from stereopaint.solve.depth.keyframes import aligned
from stereopaint.solve.depth.landmarks import Landmarks
from stereopaint.solve.levelling import footing, thumbnail


@given(st.integers(-1, 1), st.integers(1, 3))
def test_a_blurred_step_moves_onto_the_images_edge_and_leaves_nothing_between(offset, enlargement):
    small = np.zeros((30, 60, 3), np.uint8)
    small[:, 30:] = 200
    step = np.where(np.arange(60) >= 30 + offset, 2, 1) * np.ones((30, 1))
    colour = cv2.resize(small, None, fx=enlargement, fy=enlargement, interpolation=cv2.INTER_NEAREST)
    result = snapped(cv2.blur(step.astype(np.float32), (3, 3)), small, colour, 3)
    np.testing.assert_allclose(result, np.where(colour[..., 0] > 0, 2, 1), atol=1e-4)


@given(st.floats(0.001, 0.2))
def test_a_slope_is_not_cut_into_steps(steepness):
    slope = (0.01 + steepness * np.arange(60, dtype=np.float32))[:, None].repeat(40, 1)
    colour = np.random.default_rng(0).integers(0, 256, (60, 40, 3), np.uint8)
    np.testing.assert_allclose(snapped(slope, colour, colour, 2)[6:-6], slope[6:-6])


def test_smoothing_stops_at_a_colour_edge():
    colour = np.zeros((32, 32, 3), np.uint8)
    colour[:, 16:] = 200
    values = (colour[..., 0] / 200 + np.random.default_rng(0).normal(0, 0.3, (32, 32)))[None]
    assert np.abs(smoothed(values, colour, np.ones((32, 32), np.float32), 4)[0] - colour[..., 0] / 200).max() < 0.12


@given(st.floats(0.01, 100), st.floats(0.1, 2), st.integers(0, 99))
def test_the_prior_is_aligned_to_landmarks_despite_outliers(scale, shift, seed):
    random = np.random.default_rng(seed)
    relative = np.linspace(0.05, 1, 48, dtype=np.float32)[:, None].repeat(64, 1)
    truth, (x, y) = scale * (relative + shift), random.integers(0, [[64], [48]], (2, 200))
    disparity = truth[y, x] * np.where(np.arange(200) < 30, random.uniform(0.1, 5, 200), 1)
    marks = Landmarks(np.column_stack([x, y]), disparity, np.ones(200), np.zeros((10, 2)))
    np.testing.assert_allclose(aligned(7 * relative, np.zeros((48, 64), bool), marks, None), truth, rtol=0.04)


@settings(max_examples=12)
@given(st.integers(0, 999), st.floats(-2.5, 1), st.floats(-0.2, 0.2), st.floats(0.01, 100))
def test_any_world_is_stood_on_its_floor(scene, seed, aim, roll, scale):
    truth = cameras_at([look_at((x, -5, 1.5), (0, 1, aim), roll) for x in (-0.5, 0, 0.5)], 96, 72)
    moved = np.eye(4)
    moved[:3, :3], moved[:3, 3] = Rotation.random(random_state=seed).as_matrix(), (seed, -3, 8)
    poses = moved @ truth.world_from_camera
    poses[:, :3, 3] *= scale
    cameras = cameras_at(poses, 96, 72)
    levelled = footing(cameras, [thumbnail(view.depth * np.float32(scale)) for view in scene.views(truth)]).applied_to(
        cameras
    )
    np.testing.assert_allclose(levelled.world_from_camera[:, 2, :3], truth.world_from_camera[:, 2, :3], atol=0.03)
    assert levelled.world_from_camera[:, 2, 3] == pytest.approx([1.5] * 3, abs=0.05)
    assert np.linalg.norm(np.ptp(levelled.world_from_camera[:, :3, 3], axis=0)) == pytest.approx(1.0, rel=0.08)


def test_a_view_that_is_mostly_sky_is_scaled_by_the_rest():
    depth = np.full((36, 48), 700, np.float32)
    depth[:, :12] = 7
    assert footing(cameras_at([look_at()], 48, 36), [depth]).scale * 7 == pytest.approx(3)
