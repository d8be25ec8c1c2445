from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.shot.cameras import Cameras
from stereopaint.shot.manifest import Take
from stereopaint.stereo import DISPARITY_BUDGET, comfortable_rig, photo_orbit, player_name


def parallax(rig, focal, depth):
    """The right eye's x less the left eye's, in widths, for a point straight ahead."""
    left, right = (focal * (-eye / depth + eye / rig.convergence) for eye in (-rig.separation / 2, rig.separation / 2))
    return right - left


@given(st.floats(1e-2, 1e3), st.floats(1, 1e4), st.floats(0.3, 5))
def test_the_scene_stays_within_the_budget_with_its_nearest_part_in_front(near, ratio, focal):
    rig = comfortable_rig(Take(0, 1, "travel", near, near * ratio), focal)
    nearest, farthest = parallax(rig, focal, near), parallax(rig, focal, near * ratio)
    assert -DISPARITY_BUDGET / 2 < nearest < 0 < rig.separation
    assert farthest - nearest <= DISPARITY_BUDGET * (1 + 1e-9)
    if ratio > 2:
        assert farthest - nearest == pytest.approx(DISPARITY_BUDGET) and farthest > 0


def test_a_flat_wall_stays_flat():
    rig = comfortable_rig(Take(0, 1, "travel", 2.0, 2.02), 1.0)
    assert parallax(rig, 1.0, 2.02) - parallax(rig, 1.0, 2.0) < DISPARITY_BUDGET / 20


@given(
    st.floats(1e-2, 1e3), st.floats(1, 1e4), st.floats(0.3, 5), st.sampled_from([(640, 480), (360, 640), (900, 200)])
)
def test_an_orbit_loops_and_shows_the_relief_but_neither_eye_the_borders(near, ratio, focal, size):
    take, middle = Take(0, 1, "photo", near, near * ratio), (np.array(size) - 1) / 2
    photo = Cameras(np.array([7]), np.eye(4)[None], np.array([[focal * size[0]] * 2 + [*middle]]), *size)
    orbit = photo_orbit(photo, take, Fraction(24))
    centres, (lens, shift) = orbit.world_from_camera[:, :2, 3], np.hsplit(orbit.intrinsics, 2)
    assert orbit.numbers.tolist() == list(range(96)) and centres[:48] == pytest.approx(-centres[48:], abs=near * 1e-9)
    rig = comfortable_rig(take, lens[0, 0] / size[0])
    for side, depth, corner in product((-0.5, 0.5), (take.near, take.far), (np.zeros(2), 2 * middle)):
        eye = np.array([side * rig.separation, 0])
        direction = (corner - shift) / lens - eye / rig.convergence + (centres + eye) / depth
        assert (np.abs(direction * focal * size[0]) <= middle + 0.5).all()
    slide = np.ptp(centres[:, 0]) * focal * (1 / take.near - 1 / take.far)
    assert slide < 0.061 and lens[0, 0] < 1.06 * focal * size[0] and (ratio < 2 or size[1] == 200 or slide > 0.059)


@pytest.mark.parametrize(
    ("name", "layout", "expected"),
    [
        ("walk", "sbs", "walk_LRF_Full_SBS"),
        ("my VR180 trip_lr", "vr180", "my trip_180x180_LR"),
        ("football-3D-half-sbs", "tb", "football-half_TBF_fulltb"),
        ("IMG_0180", "quilt", "IMG_0180_qs8x6a0.5625"),
        ("360", "mono", "video"),
    ],
)
def test_a_name_has_only_the_words_of_its_own_layout(name, layout, expected):
    assert player_name(name, layout, 9 / 16) == expected
