import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.geometry.fill import fill_depth, fill_smoothly, mirror_background


def step_with_a_gap(width=400, gap=4):
    """Near on the left, far on the right, and unknown between."""
    depth = torch.full((12, width), 9.0)
    depth[:, :20], depth[:, 20 : 20 + gap] = 1, 0
    return depth


@pytest.mark.parametrize("turns", range(4))
def test_a_gap_takes_the_far_side(turns):
    depth = step_with_a_gap().rot90(turns)
    assert (fill_depth(depth)[depth == 0] == 9).all()


@given(st.integers(1, 20), st.integers(1, 20), st.floats(0, 1), st.integers(0, 1000))
def test_any_holes_are_filled_from_what_is_known(height, width, share, seed):
    random = torch.Generator().manual_seed(seed)
    depth = (1 + torch.rand(height, width, generator=random)) * (torch.rand(height, width, generator=random) > share)
    depth[seed % height, seed % width] = 1.5
    known = depth > 0
    filled = fill_depth(depth)
    assert torch.equal(filled[known], depth[known])
    assert torch.isin(filled, depth[known]).all()
    smooth = fill_smoothly(depth[None], known)[0]
    assert torch.equal(smooth[known], depth[known])
    assert depth[known].min() - 1e-4 <= smooth.min() <= smooth.max() <= depth.max() + 1e-4


def test_the_background_is_mirrored_rather_than_streaked():
    columns = torch.arange(400).expand(12, -1)[..., None]
    assert mirror_background(columns, step_with_a_gap())[0, 19:25, 0].tolist() == [19, 28, 27, 26, 25, 24]
