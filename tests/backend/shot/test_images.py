import numpy as np
import pytest
from PIL import Image
from stereopaint.errors import UserError
from stereopaint.shot.images import read_colour, read_depth, read_mask, write_colour, write_depth, write_mask

RANDOM = np.random.default_rng(0)
COLOUR, MASK = RANDOM.integers(0, 256, (31, 45, 3), np.uint8), RANDOM.random((31, 45)) < 0.5
DEPTH = 10 ** RANDOM.uniform(-3, 4, (31, 45))


def test_images_read_back(tmp_path):
    colour, mask, depth = (tmp_path / "é 映画 %d" / name for name in ("colour.png", "mask.png", "depth.exr"))
    write_colour(colour, COLOUR)
    write_mask(mask, MASK)
    write_depth(depth, DEPTH.T)
    assert np.array_equal(read_colour(colour), COLOUR) and np.array_equal(Image.open(colour), COLOUR)
    assert np.array_equal(read_mask(mask), MASK) and np.array_equal(Image.open(mask), MASK)
    assert np.allclose(read_depth(depth), DEPTH.T, rtol=1e-3, atol=0)


def test_stored_depth_is_positive_and_finite(tmp_path):
    write_depth(tmp_path / "a.exr", np.array([[0, -1, 1e9, np.inf]]))
    depth = read_depth(tmp_path / "a.exr")
    assert np.isfinite(depth).all() and depth.min() > 0


@pytest.mark.parametrize(
    ("write", "read", "pixels"), [(write_colour, read_colour, COLOUR), (write_depth, read_depth, DEPTH)]
)
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_a_lost_or_truncated_image_is_named(tmp_path, write, read, pixels, kept):
    write(tmp_path / "whole", pixels)
    if kept is not None:
        data = (tmp_path / "whole").read_bytes()
        (tmp_path / "hurt").write_bytes(data[: int(kept * len(data))])
    with pytest.raises(UserError, match="hurt is missing or damaged"):
        read(tmp_path / "hurt")
