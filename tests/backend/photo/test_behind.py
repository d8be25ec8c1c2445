from fractions import Fraction

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from stereopaint.photo.behind import ensure_behind
from stereopaint.shot.images import read_colour, read_depth
from stereopaint.stereo import comfortable_rig, photo_orbit
from stereopaint.views.clouds import camera_at
from stereopaint.views.scenery import Scenery

CPU = torch.device("cpu")


def layer(shot):
    ensure_behind(shot, CPU)
    depth = read_depth(shot.behind_depth_file())
    return read_colour(shot.behind_colour_file()), depth, depth > read_depth(shot.depth_file(0))


@pytest.mark.parametrize("size", [(240, 180), (1100, 825)])
def test_the_wall_runs_on_behind_the_card_with_its_stripes(make_photo, make_card, size):
    card = make_card(*size)
    colour, depth, hidden = layer(make_photo(card.colour, card.depth))
    inward = cv2.distanceTransform(card.mask.view(np.uint8), cv2.DIST_L2, 5) / size[0]
    assert hidden[card.mask & (inward < 0.09)].all()
    assert not hidden[~card.mask].any()
    assert (depth[hidden] == 4).all()
    assert colour[hidden][:, 0].max() <= 32
    assert colour[hidden][:, 1].std() > 0.8 * card.wall[hidden][:, 1].std()
    uncovered = hidden & (inward < 0.04)
    assert np.abs(colour[uncovered].astype(int) - card.wall[uncovered])[:, 1].mean() < 20  # a flat fill errs by 45


def test_a_soft_edge_gives_neither_its_slope_nor_its_colour_to_the_layer(make_photo, make_card):
    card = make_card(480, 360)
    soft = [cv2.GaussianBlur(image, (5, 5), 1) for image in (card.colour, 1 / card.depth)]
    colour, depth, hidden = layer(make_photo(soft[0], 1 / soft[1]))
    assert hidden[card.mask].mean() > 0.5
    assert depth[hidden].min() > 3.7
    assert colour[hidden][:, 0].max() < 45
    assert colour[~card.mask][:, 0].max() < 45 < soft[0][~card.mask][:, 0].max()


def test_the_backgrounds_own_detail_beside_an_edge_is_kept(make_photo, make_card):
    card = make_card(480, 360)
    card.colour[85:95, 148] = 0, 255, 255  # the card starts at 151
    assert (layer(make_photo(card.colour, card.depth))[0][85:95, 148] == (0, 255, 255)).all()


def test_each_of_two_backgrounds_runs_on_at_its_own_depth(make_photo):
    colour, depth = np.full((150, 200, 3), (20, 20, 200), np.uint8), np.full((150, 200), 8, np.float32)
    colour[75:], depth[75:] = (20, 200, 20), 2
    colour[20:130, 80:120], depth[20:130, 80:120] = (200, 20, 20), 1
    found, behind, _ = layer(make_photo(colour, depth))
    for place, surface, its_depth in (
        (np.s_[30:65, 80:88], (20, 20, 200), 8),
        (np.s_[100:120, 80:88], (20, 200, 20), 2),
    ):
        assert (behind[place] == its_depth).all()
        assert np.abs(found[place].astype(int) - surface).max() <= 3


def test_narrow_gaps_between_bars_do_not_fill_with_the_bars(make_photo):
    bars = np.broadcast_to(np.arange(200) % 25 < 15, (150, 200))
    colour = np.where(bars[..., None], np.uint8([240, 20, 20]), np.uint8([20, 160, 90]))
    found, _, hidden = layer(make_photo(colour, np.where(bars, 1, 4).astype(np.float32)))
    assert hidden[bars].all()
    assert found[hidden][:, 0].max() <= 22


def test_a_slope_hides_nothing(make_photo, card):
    ground = np.broadcast_to(1 / np.linspace(0.05, 1, 72, dtype=np.float32)[:, None], (72, 96))
    colour, _, hidden = layer(make_photo(card.colour, ground))
    assert not hidden.any()
    assert np.array_equal(colour, card.colour)


def test_neither_eye_of_the_orbit_sees_a_hole(make_photo, make_card):
    card = make_card(240, 180)
    shot = make_photo(card.colour, card.depth)
    orbit = photo_orbit(shot.cameras, shot.manifest.takes[0], Fraction(2))
    rig = comfortable_rig(shot.manifest.takes[0], orbit.intrinsics[0, 0] / orbit.width)
    eyes = [camera_at(orbit, row).eye(side * rig.separation / 2, rig.convergence) for row in (1, 6) for side in (-1, 1)]

    def unseen():
        return sum(
            int((view.seen[8:-8, 8:-8] < 128).sum()) for view in Scenery(shot, "source", CPU).views(eyes, 0, True)
        )

    without = unseen()
    ensure_behind(shot, CPU)
    assert unseen() < without / 50


@settings(max_examples=20)
@given(st.integers(1, 60), st.integers(1, 60), st.integers(1, 12), st.floats(0, 8), st.integers(0, 99))
def test_any_depth_gives_a_layer_that_is_never_in_front(make_photo, height, width, cells, spread, seed):
    random = np.random.default_rng(seed)
    blocks = np.exp(spread * random.uniform(-1, 1, (cells, cells))).astype(np.float32)
    colour = random.integers(0, 256, (height, width, 3), np.uint8)
    shot = make_photo(colour, cv2.resize(blocks, (width, height), interpolation=cv2.INTER_NEAREST))
    found, depth, _ = layer(shot)
    assert found.shape == colour.shape
    assert np.isfinite(depth).all()
    assert (depth >= read_depth(shot.depth_file(0))).all()


def test_the_layer_is_made_once_and_leaves_no_drafts(photo):
    ensure_behind(photo, CPU)
    made = {path: path.stat().st_mtime_ns for path in photo.folder.rglob("*")}
    ensure_behind(photo, CPU)
    assert made == {path: path.stat().st_mtime_ns for path in photo.folder.rglob("*")}
    assert not any(path.name.startswith(".") for path in made)
