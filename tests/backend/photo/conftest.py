"""A red card before a striped wall, whose hidden part is known exactly."""

from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from stereopaint.demo.paths import cameras_at
from stereopaint.shot.cameras import write_cameras
from stereopaint.shot.folder import Shot, open_shot
from stereopaint.shot.images import write_colour, write_depth, write_mask
from stereopaint.shot.making import measured_take
from stereopaint.shot.manifest import Manifest, write_manifest


@pytest.fixture(scope="session")
def make_photo(tmp_path_factory):
    """`make_photo(colour, depth)` writes a shot of one frame, without a hidden layer."""

    def make(colour, depth):
        shot = Shot(tmp_path_factory.mktemp("photo") / "photo.shot")
        write_colour(shot.colour_file(0), colour)
        write_depth(shot.depth_file(0), depth)
        write_mask(shot.moving_file(0), np.zeros(depth.shape, bool))
        write_cameras(shot.cameras_file, cameras_at(np.eye(4), *depth.shape[::-1]))
        write_manifest(
            shot.manifest_file, Manifest("card", Fraction(24), (measured_take(shot, range(1), "photo"),), {})
        )
        return open_shot(shot.folder)

    return make


@pytest.fixture(scope="session")
def make_card():
    def make(width, height):
        rows, columns = np.mgrid[:height, :width] / height
        stripes = np.sin(50 * rows + 20 * columns)
        wall = np.stack([np.full_like(rows, 30), 140 + 70 * stripes, 90 + 60 * rows], -1).astype(np.uint8)
        mask = (abs(rows - 0.5) < 0.3) & (abs(columns - width / height / 2) < 0.25)
        colour = np.where(mask[..., None], np.uint8([240, 20, 20]), wall)
        return SimpleNamespace(wall=wall, mask=mask, colour=colour, depth=np.where(mask, 1, 4).astype(np.float32))

    return make


@pytest.fixture
def card(make_card):
    return make_card(96, 72)


@pytest.fixture
def photo(make_photo, card):
    return make_photo(card.colour, card.depth)
