"""Paint against the exact geometry of the generated scene."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stereopaint.demo.courtyard import flying_ball
from stereopaint.demo.paths import cameras_at, handheld_path, look_at
from stereopaint.demo.scene import make_scene
from stereopaint.shot.images import read_depth, read_mask, write_depth

MAGENTA = (255, 0, 255)


@pytest.fixture(scope="module")
def ball_shot(make_shot):
    cameras = handheld_path(20, 256, 192, travel=0.3)
    return make_shot(make_scene(mover=True), replace(cameras, numbers=2 * cameras.numbers))


def is_paint(colour):
    return np.abs(colour.astype(int) - MAGENTA).max(-1) < 50


def assert_within(found, truth, pixels, least=0.95):
    """Nearly all of the truth's inside is painted, and next to nothing outside it."""
    around = np.ones((2 * pixels + 1,) * 2, np.uint8)
    inner, outer = (change(truth.astype(np.uint8), around) > 0 for change in (cv2.erode, cv2.dilate))
    assert (found & inner).sum() >= least * inner.sum()
    assert (found & ~outer).sum() <= 3 + 0.02 * truth.sum()


def patch(studio, key, pixel, radius):
    """For any frame, the pixels within a radius, in metres, of a point that the keyframe sees."""
    centre = studio.points(key)[pixel]
    return lambda position: np.linalg.norm(studio.points(position) - centre, axis=-1) < radius


def seen_from(studio, key, position):
    cameras, points = studio.shot.cameras, studio.points(position)
    pose, (fx, fy, cx, cy) = cameras.world_from_camera[key], cameras.intrinsics[key]
    x, y, z = np.moveaxis((points - pose[:3, 3]) @ pose[:3, :3], -1, 0).astype(np.float32)
    places = (x / z * fx + cx).astype(np.float32), (y / z * fy + cy).astype(np.float32)
    return np.abs(cv2.remap(read_depth(studio.shot.depth_file(key)), *places, cv2.INTER_NEAREST) - z) < 0.05 * z


@pytest.mark.parametrize("pixel, radius", [((30, 96), 1.3), ((128, 100), 0.5)], ids=["wall", "floor"])
def test_paint_sticks_to_a_still_surface_both_ways_and_leaves_the_rest(studio, pixel, radius):
    region = patch(studio, 7, pixel, radius)
    picture = studio.paint("a.png", 7, region(7))
    look = studio.spread(picture, frame=7)
    assert np.array_equal(studio.frame(7, look), cv2.imread(str(picture), cv2.IMREAD_COLOR_RGB))
    for position in studio.positions:
        truth, result = region(position) & seen_from(studio, 7, position), studio.frame(position, look)
        assert truth.sum() > 100
        assert_within(is_paint(result), truth, 1)
        far = cv2.dilate(truth.astype(np.uint8), np.ones((11, 11))) == 0
        assert np.array_equal(result[far], studio.frame(position)[far])


def test_paint_is_there_when_the_camera_comes_back_and_the_frames_between_are_shared(studio_of, turning_shot):
    studio = studio_of(turning_shot)
    region = patch(studio, 0, (30, 96), 1.2)
    look = studio.spread(studio.paint("a.png", 0, region(0)), frame=0)
    for position in (2, 16, 17, 18):
        assert region(position).sum() > 100
        assert_within(is_paint(studio.frame(position, look)), region(position) & seen_from(studio, 0, position), 2)
    assert all(studio.shot.colour_file(p, look).samefile(studio.shot.colour_file(p)) for p in range(7, 12))


def test_flow_corrects_a_depth_that_is_wrong_and_shakes(studio):
    region, random = patch(studio, 7, (128, 100), 0.5), np.random.default_rng(0)
    truths = [region(position) & seen_from(studio, 7, position) for position in studio.positions]
    for position in studio.positions:
        file = studio.shot.depth_file(position)
        write_depth(file, read_depth(file) * random.uniform(1.2, 1.26))
    look = studio.spread(studio.paint("a.png", 7, truths[7]), frame=7)
    for position in studio.positions:
        assert_within(is_paint(studio.frame(position, look)), truths[position], 2)


def test_a_wall_is_hidden_by_what_flies_past_and_comes_back(studio_of, ball_shot):
    studio = studio_of(ball_shot)
    balls = [read_mask(studio.shot.moving_file(position)) for position in studio.positions]
    centre = tuple(int(axis.mean()) for axis in balls[9].nonzero())
    region = patch(studio, 0, centre, 2.0)
    look = studio.spread(studio.paint("a.png", 0, region(0)), frame=0)
    assert region(9).sum() < 0.8 * region(19).sum()
    for position in studio.positions:
        truth = region(position) & seen_from(studio, 0, position)
        assert_within(is_paint(studio.frame(position, look)), truth, 2, least=0.9)


def spot_on_ball(studio, position, number):
    ball = flying_ball(number)
    return np.linalg.norm(studio.points(position) - ball.centre - [0, -ball.radius, 0], axis=-1) < 0.18


def test_paint_rides_on_a_moving_thing(studio_of, ball_shot):
    studio = studio_of(ball_shot)
    look = studio.spread(studio.paint("a.png", 8, spot_on_ball(studio, 8, 16)), frame=16)
    for position in studio.positions:
        assert_within(is_paint(studio.frame(position, look)), spot_on_ball(studio, position, 2 * position), 2)


def test_paint_goes_with_a_thing_that_starts_to_move_later(studio_of, make_shot):
    scene, times = make_scene(mover=True), np.array([0] * 5 + list(range(1, 12)))
    cameras = cameras_at([look_at()] * len(times), 256, 192)

    class Waiting:
        def views(self, _):
            views = list(scene.views(replace(cameras, numbers=times)))
            return [replace(view, moving=view.moving & (time > 0)) for view, time in zip(views, times, strict=True)]

    studio = studio_of(make_shot(Waiting(), cameras, "tripod"))
    look = studio.spread(studio.paint("a.png", 0, spot_on_ball(studio, 0, 0)), frame=0)
    for position, time in enumerate(times):
        assert_within(is_paint(studio.frame(position, look)), spot_on_ball(studio, position, time), 2, least=0.9)


def test_a_moving_thing_is_found_again_after_it_was_out_of_view(studio_of, make_shot):
    turns = np.radians([0, 0, 0, 120, 120, 0, 0, 0])
    eye = np.array([0, -4.0, 1.5])
    poses = [look_at(eye, eye + np.array([np.sin(turn), np.cos(turn), 0])) for turn in turns]
    cameras = replace(cameras_at(poses, 320, 240), numbers=np.array([0, 1, 2, 5, 8, 11, 12, 13]))
    studio = studio_of(make_shot(make_scene(mover=True), cameras))
    look = studio.spread(studio.paint("a.png", 0, spot_on_ball(studio, 0, 0)), frame=0)
    for position, number in enumerate(cameras.numbers):
        assert_within(is_paint(studio.frame(position, look)), spot_on_ball(studio, position, number), 4, least=0.9)


def test_fine_lines_stay_sharp_far_from_the_keyframe(studio):
    region = patch(studio, 0, (30, 96), 1.3)
    stripes = np.where(np.arange(192)[:, None] // 3 % 2, 250, 5) * np.ones((144, 1, 3), np.uint8)
    look = studio.spread(studio.paint("a.png", 0, region(0), stripes[region(0)]), frame=0)
    inner = cv2.erode((region(15) & seen_from(studio, 0, 15)).astype(np.uint8), np.ones((5, 5))) > 0
    assert studio.frame(15, look)[inner].std() > 0.8 * stripes.std()


def test_paint_does_not_cross_a_cut(studio_of, make_shot, scene):
    studio = studio_of(make_shot(scene, handheld_path(6, 96, 72, travel=0.1), cuts=(3,)))
    look = studio.spread(studio.paint("a.png", 2, np.s_[10:30, 40:60]), frame=2)
    assert [a == b for a, b in zip(studio.files(look), studio.files("source"), strict=True)] == [False] * 3 + [True] * 3


@settings(max_examples=12)
@given(st.sampled_from([(16, 16), (33, 90), (200, 24)]), st.floats(0, 1), st.floats(0, 1), st.integers(1, 40))
def test_any_dab_on_a_frame_of_any_shape_is_spread(make_shot, studio_of, size, x, y, side):
    studio = studio_of(make_shot(make_scene(mover=True), handheld_path(3, *size, travel=0.02)))
    left, top = round(x * (size[0] - 1)), round(y * (size[1] - 1))
    picture = studio.paint("a.png", 1, np.s_[top : top + side, left : left + side // 2 + 1])
    look = studio.spread(picture, frame=1)
    assert np.array_equal(studio.frame(1, look), cv2.imread(str(picture), cv2.IMREAD_COLOR_RGB))
    assert is_paint(studio.frame(2, look)).sum() <= 2 * is_paint(studio.frame(1, look)).sum() + 4
