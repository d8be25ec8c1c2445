from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stereopaint.demo.paths import EYE, cameras_at, handheld_path, look_at
from stereopaint.errors import UserError
from stereopaint.events import ignore
from stereopaint.settings import RenderSettings
from stereopaint.shot.images import read_colour, write_colour, write_depth, write_mask
from stereopaint.stereo import comfortable_rig
from stereopaint.views.paths import nearest_positions
from stereopaint.views.stage import render

CPU = torch.device("cpu")


def rendered(shot, out, layout="sbs", frames="", cameras=None):
    render(shot, out, "", RenderSettings(layout, frames), CPU, ignore, cameras)
    return {int(path.stem): read_colour(path) for path in out.glob("*.png")}


def aside(cameras, offset):
    poses = cameras.world_from_camera.copy()
    poses[:, :3, 3] += offset * poses[:, :3, 0]
    return replace(cameras, world_from_camera=poses)


def test_mono_is_the_look_itself(exact_shot, tmp_path):
    frames = rendered(exact_shot, tmp_path / "out", "mono", "3-5")
    assert sorted(frames) == [3, 4, 5]
    assert all(np.array_equal(frames[p], read_colour(exact_shot.colour_file(p))) for p in frames)


def test_a_range_renders_as_it_does_within_the_whole(exact_shot, tmp_path):
    whole, part = rendered(exact_shot, tmp_path / "whole"), rendered(exact_shot, tmp_path / "part", frames="6-7")
    assert sorted(part) == [6, 7]
    assert all(np.array_equal(part[number], whole[number]) for number in part)


def test_each_eye_matches_a_ray_cast_off_axis_view_to_its_very_edges(exact_shot, scene, tmp_path):
    frame, cameras = rendered(exact_shot, tmp_path / "out", frames="8")[8], exact_shot.cameras.subset([8])
    focal = cameras.intrinsics[0, 0]
    rig = comfortable_rig(exact_shot.manifest.takes[0], focal / cameras.width)
    for eye, offset in zip(np.hsplit(frame, 2), (-rig.separation / 2, rig.separation / 2), strict=True):
        shifted = cameras.intrinsics + np.array([0, 0, focal * offset / rig.convergence, 0])
        truth = scene.view(replace(aside(cameras, offset), intrinsics=shifted)).colour
        assert cv2.PSNR(eye, truth) > 29
        assert cv2.PSNR(eye[:, [0, -1]], truth[:, [0, -1]]) > 24


def test_near_things_have_crossed_disparity_and_far_things_uncrossed(shot_copy, tmp_path):
    take = shot_copy.manifest.takes[0]
    colour, depth = np.zeros((144, 192, 3), np.uint8), np.full((144, 192), take.far, np.float32)
    colour[20:40, 90:100], colour[100:120, 90:100], depth[80:] = 255, 255, take.near
    write_colour(shot_copy.colour_file(8), colour)
    write_depth(shot_copy.depth_file(8), depth)
    left, right = np.hsplit(rendered(shot_copy, tmp_path / "out", frames="8")[8][..., 0], 2)

    def parallax(row):
        return np.subtract(*(np.average(np.arange(60, 130), weights=eye[row, 60:130]) for eye in (right, left)))

    assert parallax(110) == pytest.approx(-192 * 0.02 / 3, abs=0.2)
    assert parallax(30) == pytest.approx(192 * 0.02 * 2 / 3, abs=0.2)


def test_neighbours_fill_holes_with_what_is_really_there(exact_shot, make_shot, scene, tmp_path):
    free = aside(exact_shot.cameras.subset([8]), 0.35)
    truth, alone = scene.view(free).colour, make_shot(scene, exact_shot.cameras.subset([8]))
    helped, unhelped = (
        cv2.PSNR(rendered(shot, tmp_path / name, "mono", cameras=free)[8], truth)
        for name, shot in (("helped", exact_shot), ("alone", alone))
    )
    assert helped > max(unhelped + 2, 26)


def magenta_share(shot, neighbours, out):
    for position in neighbours:
        write_colour(shot.colour_file(position), np.full((144, 192, 3), (255, 0, 255), np.uint8))
    (view,) = rendered(shot, out, "mono", cameras=aside(shot.cameras.subset([0]), 0.3)).values()
    return (view == (255, 0, 255)).all(-1).mean()


def test_neighbours_fill_only_holes_and_never_with_moving_things(shot_copy, tmp_path):
    assert 0.005 < magenta_share(shot_copy, range(1, 16), tmp_path / "still") < 0.15
    for position in range(16):
        write_mask(shot_copy.moving_file(position), np.ones((144, 192), bool))
    assert magenta_share(shot_copy, range(1, 16), tmp_path / "moving") == 0


def test_nothing_crosses_a_cut(make_shot, scene, tmp_path):
    shot = make_shot(scene, handheld_path(3, 192, 144, travel=0.6), cuts=(1,))
    assert magenta_share(shot, [1, 2], tmp_path / "out") == 0


@pytest.mark.parametrize("size", [(64, 48), (288, 216), (101, 60)])
def test_given_cameras_have_their_own_size_and_numbers(exact_shot, scene, tmp_path, size):
    cameras = replace(cameras_at(exact_shot.cameras.world_from_camera[[2, 15]], *size), numbers=np.array([2, 40]))
    frames = rendered(exact_shot, tmp_path / "out", "mono", cameras=cameras)
    assert sorted(frames) == [2, 40]
    assert cv2.PSNR(frames[40], scene.view(cameras, 1).colour) > 23


def test_a_camera_that_looks_away_sees_black(exact_shot, tmp_path):
    away = cameras_at(look_at(EYE, np.add(EYE, (0, -1, 0))), 64, 48)
    assert not rendered(exact_shot, tmp_path / "out", cameras=away)[0].any()


def test_a_video_has_both_eyes_and_every_frame(exact_shot, tmp_path):
    render(exact_shot, tmp_path / "out.mp4", "", RenderSettings(frames="0-4"), CPU, ignore)
    with av.open(tmp_path / "out.mp4") as video:
        assert [(frame.width, frame.height) for frame in video.decode()] == [(384, 144)] * 5


def test_a_damaged_shot_gets_one_line_and_leaves_no_output(shot_copy, tmp_path):
    shot_copy.depth_file(9).unlink()
    with pytest.raises(UserError, match="missing or damaged"):
        render(shot_copy, tmp_path / "out.mp4", "", RenderSettings(), CPU, ignore)
    assert [path.name for path in tmp_path.iterdir()] == ["copy.shot"]


@given(st.sets(st.integers(0, 50), min_size=1), st.integers(0, 60))
def test_a_view_is_of_the_nearest_moment(numbers, wanted):
    numbers = np.array(sorted(numbers))
    assert nearest_positions(numbers, np.array([wanted]))[0] == np.abs(numbers - wanted).argmin()
