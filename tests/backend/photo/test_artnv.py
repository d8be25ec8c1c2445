"""ArtNV's losses against a plain implementation, written from the paper with PyTorch's own modules."""

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from stereopaint.demo.painting import make_painting
from stereopaint.events import ignore
from stereopaint.looks import vgg as vgg_module
from stereopaint.looks.pictures import as_picture
from stereopaint.photo.artnv import Objective, matches_between, optimised
from torch import nn

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def views():
    """A near square that slides 6 pixels to the right, over a wall that slides 2."""
    wall, square = (cv2.GaussianBlur(noise, (0, 0), 1.2) for noise in np.random.default_rng(0).random((2, 48, 80, 3)))
    found = []
    for step in (0, 1, -1):
        view = wall[:, 8 - 2 * step :][:, :64].copy()
        view[12:36, 20 + 6 * step :][:, :24] = square[:24, :24]
        found.append((255 * (4 * view - 1.5)).clip(0, 255).astype(np.uint8))
    return found


@pytest.fixture(scope="module")
def painting():
    return as_picture(make_painting(64, 48), CPU)


def plain_layers(picture):
    net = nn.Sequential(
        nn.Conv2d(3, 64, 3, padding=1), nn.ReLU(), nn.Conv2d(64, 64, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(64, 128, 3, padding=1), nn.ReLU(), nn.Conv2d(128, 128, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2),
        nn.Conv2d(128, 256, 3, padding=1),
    )  # fmt: skip
    stored = load_file(vgg_module.convolutions_file(ignore))
    net.load_state_dict({name.removeprefix("features."): value for name, value in stored.items()})
    x = (picture.permute(1, 2, 0) - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor([0.229, 0.224, 0.225])
    names = {"conv1_1": 1, "conv1_2": 3, "conv2_1": 6, "conv2_2": 8, "conv3_1": 11}
    return {name: net[:stop](x.permute(2, 0, 1)) for name, stop in names.items()}


def plain_warp(picture, pixels):
    x, y = pixels[..., 0].clamp(0, 63), pixels[..., 1].clamp(0, 47)
    left, top = x.floor().long().clamp(max=62), y.floor().long().clamp(max=46)
    corners = [(top + down, left + across) for down in (0, 1) for across in (0, 1)]
    return sum(picture[:, row, column] * (1 - (y - row).abs()) * (1 - (x - column).abs()) for row, column in corners)


def plain_loss(pictures, views, painting, matches):
    def gram(layer):
        return torch.einsum("ahw,bhw->ab", layer, layer) / layer.numel()

    theirs, total = plain_layers(painting), 0
    for picture, view in zip(pictures, views, strict=True):
        ours = plain_layers(picture)
        total += ((ours["conv2_2"] - plain_layers(as_picture(view, CPU))["conv2_2"]) ** 2).mean()
        total += 1e6 * sum(((gram(ours[name]) - gram(theirs[name])) ** 2).mean() for name in ours)
    for other, (there, back) in zip(pictures[1:], matches, strict=True):
        total += 3000 * (there.mask * (pictures[0] - plain_warp(other, there.pixels)) ** 2).mean()
        total += 3000 * (back.mask * (other - plain_warp(pictures[0], back.pixels)) ** 2).mean()
    return total


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-3), (torch.bfloat16, 0.15)])
def test_the_loss_and_its_gradient_are_the_published_ones(views, painting, monkeypatch, dtype, tolerance):
    monkeypatch.setattr(vgg_module, "network_dtype", lambda device: dtype)
    objective = Objective(vgg_module.Vgg(CPU, ignore), painting, views)
    # Near the painting, so that the Gram loss does not drown the other two.
    pictures = [painting.roll(9 * row, 2).lerp(as_picture(views[row], CPU), 0.1).requires_grad_() for row in range(3)]
    losses = sum(objective.terms(pictures)), plain_loss(pictures, views, painting, objective.matches)
    ours, theirs = (torch.stack(torch.autograd.grad(loss, pictures)) for loss in losses)
    assert losses[0].item() == pytest.approx(losses[1].item(), rel=tolerance / 10)
    assert (ours - theirs).norm() < tolerance * theirs.norm()


def test_matches_follow_each_surface_and_drop_what_the_other_view_cannot_see(views):
    there, back = matches_between(views[0], views[1], CPU)
    assert (there.pixels[18:30, 26:38, 0] - torch.arange(26, 38)).median() == pytest.approx(6, abs=0.3)
    assert (back.pixels[:6, 8:56, 0] - torch.arange(8, 56)).median() == pytest.approx(-2, abs=0.3)
    assert there.mask[0, 20:28, 28:36].all()
    assert there.mask[0, 16:32, 44:48].mean() < 0.5  # the square slides over it
    assert not there.mask[0, :, -1].any()  # it leaves the view


def test_the_consistency_loss_ties_the_views_together(views, painting, tmp_path):
    vgg, errors = vgg_module.Vgg(CPU, ignore), []
    for weight in (0, 1e6):  # the published weight takes hundreds of steps to tell
        objective = Objective(vgg, painting, views[:2], weight)
        first, second = optimised(objective, 40, tmp_path / str(weight), ignore)
        there = objective.matches[0][0]
        errors.append((there.mask * (first - there.warped(second)) ** 2).mean())
        assert sum(objective.terms([first, second])) < 0.2 * sum(objective.terms(objective.unstyled))
    assert errors[1] < 0.3 * errors[0]
