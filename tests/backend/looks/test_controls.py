"""Each control does what its help says."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.looks.passes import LARGEST_AREA, STROKE_AREA, plan_passes
from stereopaint.settings import LookSettings
from stereopaint.shot.images import read_colour, write_colour


@pytest.fixture
def source(photo):
    return read_colour(photo.colour_file(0))


def likeness(one, other):
    grey = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).ravel() for picture in (one, other))
    return np.corrcoef(*grey)[0, 1]


def test_colours_are_the_paintings_unless_they_are_kept(photo, paint, source, painting_file):
    def colour_error(frame, wanted):
        return np.abs(frame.mean((0, 1)) - wanted.mean((0, 1))).max()

    painting = read_colour(painting_file)
    assert colour_error(source, painting) > 25
    assert colour_error(paint(photo)[0], painting) < 12
    (kept,) = paint(photo, keep_colours=True)
    assert colour_error(kept, source) < 4
    assert cv2.PSNR(kept, source) < 28


def test_strength_mixes_the_footage_back(photo, paint, source):
    full, half, none = (paint(photo, strength=strength, quality="draft")[0] for strength in (1.0, 0.5, 0.0))
    assert np.array_equal(none, source)
    assert np.abs(half - (full / 2 + source / 2)).mean() < 1


def test_abstraction_leaves_less_of_the_footage(photo, paint, source):
    plain, some, most = (likeness(paint(photo, abstraction=amount)[0], source) for amount in (0.0, 0.5, 1.0))
    assert plain > some > most


def test_a_seed_repeats_and_a_draft_predicts(photo, paint):
    first, other, again, draft = (
        paint(photo, **settings)[0] for settings in ({}, {"seed": 1}, {}, {"quality": "draft"})
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert likeness(first, draft) > 0.9


@pytest.mark.parametrize("size", [0.5, 1.0, 2.0])
def test_a_blank_wall_gets_the_paintings_forms_at_the_stroke_size(photo, paint, tmp_path, size):
    stripes = 128 + 60 * np.sin(np.arange(96) * 2 * np.pi / 8)
    write_colour(tmp_path / "stripes.png", np.broadcast_to(stripes[:, None], (72, 96, 3)).astype(np.uint8))
    write_colour(photo.colour_file(0), np.full((72, 96, 3), 128, np.uint8))
    wall = paint(photo, tmp_path / "stripes.png", stroke_size=size)[0].mean(-1)
    spectrum = np.abs(np.fft.rfft(wall - wall.mean())).mean(0)
    assert 96 / spectrum.argmax() == pytest.approx(8 * size, rel=0.2)
    assert wall.std() > 15


@given(st.integers(360, 4320), st.floats(0.5, 3), st.sampled_from(["final", "draft"]))
def test_strokes_are_relative_to_the_frame_and_the_work_is_bounded(height, size, quality):
    plan = plan_passes((height, height * 16 // 9), (3000, 4000), LookSettings(stroke_size=size, quality=quality))
    for each in plan.passes:
        area = each.shape[0] * each.shape[1]
        assert area < 1.02 * LARGEST_AREA
        if each.painting_area != 3000 * 4000:  # grain is not enlarged beyond the painting's own pixels
            assert each.painting_area / area == pytest.approx(size**2, rel=0.1)
        if each.steps:
            assert area < 1.02 * 4 * STROKE_AREA
    if quality == "final" and height <= 2160:
        assert plan.canvas[0] > 0.73 * height
