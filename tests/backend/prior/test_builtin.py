import cv2
import numpy as np
import pytest
import torch
from scipy.stats import spearmanr
from stereopaint.demo.paths import handheld_path
from stereopaint.events import ignore
from stereopaint.prior.model import BUILTIN_HEAD, load_prior


@pytest.fixture(scope="module")
def prior():
    return load_prior("builtin", torch.device("cpu"), ignore)


@pytest.fixture(scope="module")
def view(scene):
    """From the demo's ray caster, which the head was not trained on."""
    return next(iter(scene.views(handheld_path(2, 448, 336, travel=0.1))))


def predict(prior, view, tokens):
    disparity = prior(torch.from_numpy(view.colour)[None], tokens).disparity[0].numpy()
    return cv2.resize(disparity, view.depth.shape[::-1])


@pytest.mark.parametrize("tokens", [300, 600, 1300])
def test_depth_order_matches_an_unseen_scene(prior, view, tokens):
    assert spearmanr(predict(prior, view, tokens).ravel(), -view.depth.ravel()).statistic > 0.9


def test_sky_is_zero_and_the_rest_is_not(prior, view):
    disparity, sky = predict(prior, view, 600), view.depth > 0.9 * view.depth.max()
    assert 0.02 < sky.mean() < 0.6
    assert np.mean(disparity[sky] < 0.03) > 0.8
    assert np.mean(disparity[~sky] > 0.05) > 0.97


@pytest.mark.parametrize(("height", "width", "grid"), [(640, 360, (13, 8)), (370, 1226, (5, 18)), (1, 1, (10, 10))])
def test_any_shape_gives_float32_at_the_networks_size(prior, height, width, grid):
    images = torch.randint(256, (2, height, width, 3), dtype=torch.uint8, generator=torch.manual_seed(0))
    prediction = prior(images, tokens=100)
    assert prediction.features.shape == (2, 384, *grid)
    assert prediction.disparity.shape == (2, 14 * grid[0], 14 * grid[1])
    assert prediction.disparity.dtype == prediction.features.dtype == torch.float32
    assert prediction.disparity.isfinite().all() and prediction.disparity.min() >= 0


def test_the_shipped_head_is_small():
    assert BUILTIN_HEAD.stat().st_size < 10_000_000
