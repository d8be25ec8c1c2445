"""The painting's finest detail goes onto the picture, and nothing larger does."""

import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from stereopaint.looks.grain import SIDE, Grain
from stereopaint.looks.pictures import blurred


def seeded(seed=0):
    return torch.Generator().manual_seed(seed)


def half_speckled():
    """Dark and smooth on the left, light and speckled on the right."""
    painting = torch.full((3, 96, 128), 0.2)
    painting[..., 64:] = 0.7 + 0.08 * torch.randn(96, 64, generator=seeded())
    return painting


def test_each_colour_takes_the_grain_that_it_has_in_the_painting():
    picture = torch.full((3, 80, 160), 0.2)
    picture[:, :40] = 0.7
    laid = Grain(half_speckled(), 4, seeded()).laid(picture, torch.ones(1, 80, 160), seeded())
    assert 0.06 < laid[:, :28].std() < 0.09
    assert laid[:, 56:].std() < 0.005
    assert (blurred(laid, 12) - blurred(picture, 12)).abs().max() < 0.03


def test_a_flat_area_does_not_repeat_one_patch():
    flat = torch.full((3, 128, 128), 0.7)
    painting = 0.7 + 0.08 * torch.randn(3, 480, 640, generator=seeded())
    grain = Grain(painting, 4, seeded()).laid(flat, torch.ones(1, 128, 128), seeded()) - flat
    for step in (SIDE // 2, SIDE):
        assert (grain * grain.roll(step, -1)).mean() / grain.square().mean() < 0.2


@settings(max_examples=15)
@given(*[st.integers(4, 50)] * 4)
def test_any_sizes_will_do_and_only_the_share_changes(height, width, painting_height, painting_width):
    picture, painting = (
        torch.rand(3, *shape, generator=seeded()) for shape in ((height, width), (painting_height, painting_width))
    )
    share = torch.zeros(1, height, width)
    share[..., : width // 2] = 1
    change = Grain(painting, 4, seeded()).laid(picture, share, seeded()) - picture
    assert change[..., width // 2 :].abs().max() == 0
    assert 0 < change.abs().max() < 2
