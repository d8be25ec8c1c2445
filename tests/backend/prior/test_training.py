import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import load_file, save_file

from training import train
from training.loss import HORIZON, SKY_MARGIN, depth_loss


def floor_under_sky():
    return torch.linspace(-0.5, 1, 56).relu()[:, None].expand(56, 56)


def ideal(disparity):
    return torch.where(disparity > 0, disparity / disparity[disparity > 0].mean() + HORIZON, -SKY_MARGIN)


@given(st.floats(0.01, 100))
def test_the_loss_ignores_the_scenes_size(size):
    assert depth_loss(ideal(floor_under_sky()), size * floor_under_sky()) == pytest.approx(0, abs=1e-4)


def test_wrong_shape_and_solid_sky_cost_more_than_wrong_scale():
    truth = floor_under_sky()
    scaled = depth_loss(1.2 * ideal(truth), truth)
    assert depth_loss(ideal(truth.flip(0)), truth) > 5 * scaled
    assert depth_loss(ideal(truth).clamp(min=HORIZON), truth) > 2 * scaled


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    torch.manual_seed(0)
    for scene in (0, 1, 2, train.HELD_OUT - 1):
        sample = {"features": torch.randn(4, 4, 4, 384).bfloat16(), "disparity": floor_under_sky().half()}
        save_file(sample, tmp_path / f"{scene:05}-0-0.safetensors")
    monkeypatch.setattr(train, "REPORT_EVERY", 3)
    # The first run leaves its checkpoint at step 3 of 5, which is where the second starts.
    for name in ("whole", "resumed"):
        train.train(tmp_path, tmp_path / name, steps=5, seed=0)
        assert len(list(tmp_path.glob("checkpoint*"))) == 1
    torch.testing.assert_close(load_file(tmp_path / "resumed"), load_file(tmp_path / "whole"), rtol=0, atol=0)
