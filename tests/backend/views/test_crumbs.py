"""Scattered points and crumbled outlines, on made-up depth."""

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.views.clouds import Camera
from stereopaint.views.crumbs import coherent, sweep
from stereopaint.views.tiles import Tiling

LENS = np.array([500, 500, 47.5, 31.5])
TILING = Tiling(Camera(LENS, np.eye(4), 64, 96), 4, torch.device("cpu"))


def kept(row, baseline):
    lenses, centres = torch.tensor(LENS).float()[None], torch.tensor([[baseline, 0.0, 0.0]])
    return coherent(torch.tensor(row).expand(1, 5, -1), lenses, centres)[0, 2].tolist()


def swept(nearness, baseline):
    """Of a picture that is as bright as it is near."""
    planes = TILING.cut(nearness).clone(), TILING.cut(200 * nearness).byte()
    sweep(planes, TILING, baseline)
    return TILING.joined(planes[1]).float()


def test_a_ramp_is_dropped_from_the_side_but_an_edge_a_slope_and_stereo_are_kept():
    ramp = [0.5, 0.5, 0.6, 0.8, 1.0, 1.0]
    assert kept(ramp, 0.4) == [1, 1, 0, 0, 1, 1]
    assert all(kept(ramp, 0.1) + kept([0.5, 0.5, 1.0, 1.0], 0.4) + kept([0.5, 0.51, 0.52, 0.53], 0.4))


@given(st.integers(8, 50), st.integers(6, 20), st.integers(1, 4))
def test_a_crumb_fades_as_the_view_leaves_the_frame_and_a_large_thing_stays(row, column, size):
    clean = torch.full((64, 96), 0.5)
    clean[:, 60:] = 1
    crumbly = clean.clone()
    crumbly[row : row + size, column : column + size] = 1
    views = torch.stack([swept(crumbly, baseline) for baseline in np.arange(0.1, 0.2, 0.005)])
    assert torch.equal(views[0], 200 * crumbly)
    assert (views[-1] - 200 * clean)[:, np.r_[:56, 64:96]].abs().max() <= 1
    assert views.diff(dim=0).abs().max() <= 12


def test_a_steep_floor_is_no_outline():
    floor = torch.linspace(0.6, 1.2, 64)[:, None].expand(-1, 96)
    assert torch.equal(swept(floor, 1.0), (200 * floor).byte().float())
