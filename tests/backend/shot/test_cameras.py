from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.demo.paths import handheld_path
from stereopaint.errors import UserError
from stereopaint.shot.cameras import parse_frames, read_cameras, write_cameras


def test_cameras_read_back_exactly(tmp_path):
    cameras = handheld_path(3, 64, 48)
    write_cameras(tmp_path / "cameras.json", cameras)
    np.testing.assert_equal(vars(read_cameras(tmp_path / "cameras.json")), vars(cameras))


@given(st.integers(1, 4000), st.integers(1, 4000))
def test_resizing_keeps_the_rays_through_the_corners(width, height):
    def corner_rays(cameras):
        corners = np.array([[0, 0], [cameras.width, cameras.height]]) - 0.5
        return (corners - cameras.intrinsics[0, 2:]) / cameras.intrinsics[0, :2]

    cameras = replace(handheld_path(1, 64, 48), intrinsics=np.array([[50.0, 52, 30, 25]]))
    assert np.allclose(corner_rays(cameras.resized(width, height)), corner_rays(cameras))


@given(st.sets(st.integers(0, 30), min_size=1), st.integers(0, 30), st.integers(0, 30))
def test_a_range_names_frames_by_number(numbers, first, length):
    cameras = replace(handheld_path(len(numbers), 8, 6), numbers=np.array(sorted(numbers)))
    expected, text = sorted(numbers & set(range(first, first + length + 1))), f"{first}-{first + length}"
    if expected:
        assert cameras.subset(cameras.positions_in(text)).numbers.tolist() == expected
    else:
        with pytest.raises(UserError, match=f"Choose from {min(numbers)}-{max(numbers)}"):
            cameras.positions_in(text)


def test_short_and_bad_ranges():
    assert parse_frames("7") == (7, 7) and parse_frames(" 3 - 4 ") == (3, 4)
    assert parse_frames("5-")[0] == 5 and parse_frames("5-")[1] == parse_frames("")[1] > 10**9
    for text in ("9-3", "-4", "1 2", "1-2-3", "a", "1.5"):
        with pytest.raises(UserError, match="not a range"):
            parse_frames(text)
