from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation
from stereopaint.solve.cameras.bundle import Freedom, adjust, linearise, robust_cost, stepped
from stereopaint.solve.cameras.scene import empty_scene, errors, misses, rigid, unit
from stereopaint.solve.cameras.tracks import Sightings, thinned, with_skew

EVERYTHING = Freedom(focal="shared", distortion=True, readout=True)


def exact_problem(seed, views=6, points=60):
    """The projection is written out here, apart from the solver's."""
    random = np.random.default_rng(seed)
    scene = empty_scene(views, points, 400.0)
    scene.camera_from_world = Rotation.from_rotvec(random.normal(0, 0.1, (views, 3))).as_matrix()
    scene.centre, scene.distortion[:], scene.readout[:] = random.normal(0, 0.4, (views, 3)), -0.08, 0.5
    world = random.uniform([-2, -1.5, 3], [2, 1.5, 8], (points, 3))
    scene.direction, scene.nearness = unit(world), 1 / np.linalg.norm(world, axis=1)
    scene.guess = scene.nearness.copy()
    view, track = np.divmod(np.arange(views * points), points)
    local = np.einsum("nij,nj->ni", scene.camera_from_world[view], world[track] - scene.centre[view])
    flat, skew = local[:, :2] / local[:, 2:], random.normal(0, 2, (len(view), 2))
    pixel = 400 * flat * (1 - 0.08 * (flat**2).sum(1, keepdims=True)) + 0.5 * skew
    return scene, Sightings(view, track, pixel, np.eye(2) + random.normal(0, 0.15, (len(view), 2, 2)), skew)


def nudged(scene, seed, size):
    random = np.random.default_rng(seed)
    by_view = random.normal(0, size, (len(scene.focal), 9))
    by_view[:, 6:] = 5 * by_view[0, 6:]
    return stepped(scene, by_view, random.normal(0, size, (len(scene.nearness), 3)))


@given(st.integers(0, 999))
def test_the_derivatives_match_finite_differences(seed):
    scene, seen = exact_problem(seed, 3, 8)
    random = np.random.default_rng(seed)
    by_view, by_point = random.normal(0, 1e-7, (3, 9)), random.normal(0, 1e-7, (8, 3))
    linear = linearise(scene, seen, misses(scene, seen), 1.0, True)
    predicted = np.einsum("avn,nv->na", linear.by_view, by_view[seen.view])
    predicted += np.einsum("apn,np->na", linear.by_point, by_point[seen.track])
    np.testing.assert_allclose(misses(stepped(scene, by_view, by_point), seen), predicted, atol=1e-9)


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_the_lens_and_shutter_are_recovered(seed):
    truth, seen = exact_problem(seed)
    scene = nudged(truth, seed, 0.01)
    adjust(scene, seen, EVERYTHING, 40, 10.0)
    assert errors(scene, seen).max() < 0.01
    assert (scene.focal[0], scene.distortion[0], scene.readout[0]) == pytest.approx((400, -0.08, 0.5), rel=0.02)


def test_the_minimum_is_as_low_as_scipys():
    truth, seen = exact_problem(1, 4, 25)
    seen = replace(seen, pixel=seen.pixel + np.random.default_rng(0).normal(0, 0.5, seen.pixel.shape))

    def residuals(x):
        return misses(
            stepped(truth, np.pad(x[:24].reshape(4, 6), ((0, 0), (0, 3))), x[24:].reshape(-1, 3)), seen
        ).ravel()

    scene = truth.copy()
    adjust(scene, seen, Freedom(), 30, 1e3)
    assert (misses(scene, seen) ** 2).sum() == pytest.approx(2 * least_squares(residuals, np.zeros(99)).cost, rel=0.002)


def test_moving_points_do_not_drag_the_cameras_and_are_found():
    truth, seen = exact_problem(2, 8, 100)
    drift = np.where(seen.track[:, None] < 20, (seen.view[:, None] - 3.5) * [5, 7], 0)
    seen, scene = replace(seen, pixel=seen.pixel + drift), nudged(truth, 0, 0.002)
    adjust(scene, seen, EVERYTHING, 30)
    assert np.median(errors(scene, seen)[seen.track >= 20]) < 0.1
    assert set(rigid(scene, seen).track) == set(range(20, 100))


def test_what_is_fixed_does_not_change():
    truth, seen = exact_problem(3)
    start = nudged(truth, 3, 0.005)
    scene = start.copy()
    adjust(scene, seen, Freedom(points=False, views=range(2, 4)), 3)
    assert (scene.centre != start.centre).any(1).tolist() == [False, False, True, True, False, False]
    assert (scene.focal == start.focal).all()
    assert (scene.nearness == start.nearness).all()
    assert robust_cost(misses(scene, seen)) < robust_cost(misses(start, seen))


@given(st.integers(1, 400))
def test_thinning_keeps_whole_tracks_within_the_limit(most):
    kept = thinned(exact_problem(0)[1], most)
    assert min(most, 360) - 6 < len(kept) <= most
    assert set(np.bincount(kept.track)) <= {0, 6}


def test_skew_is_speed_times_height_in_the_frame():
    pixel = np.array([[0, 25], [3, 25], [6, 25], [50, 50]], np.float32)
    seen = Sightings(np.array([0, 1, 2, 2]), np.array([0, 0, 0, 1]), pixel, np.zeros((4, 2, 2)), pixel * 0)
    assert with_skew(seen, 100).skew.tolist() == [[0.75, 0], [0.75, 0], [0.75, 0], [0, 0]]


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_leaps_never_leave_the_scene_worse(seed):
    truth, seen = exact_problem(seed)
    scene = nudged(truth, seed, 0.1)
    before = robust_cost(misses(scene, seen))
    adjust(scene, seen, EVERYTHING, 2, leaps=2)
    assert robust_cost(misses(scene, seen)) <= before + 1e-6
