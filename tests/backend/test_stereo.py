import pytest
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.shot.manifest import Take
from stereopaint.stereo import DISPARITY_BUDGET, comfortable_rig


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
