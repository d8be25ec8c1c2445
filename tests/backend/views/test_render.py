from dataclasses import replace

import av
import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from stereopaint.demo.paths import cameras_at, handheld_path
from stereopaint.errors import UserError
from stereopaint.events import ignore
from stereopaint.settings import RenderSettings
from stereopaint.shot.images import read_colour, read_depth, write_depth
from stereopaint.stereo import comfortable_rig
from stereopaint.views.paths import nearest_positions
from stereopaint.views.stage import render

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def short_shot(make_shot, scene):
    return make_shot(scene, handheld_path(6, 64, 48, travel=0.5), cuts=(2,))


@pytest.fixture(scope="module")
def photo(make_shot, scene):
    return make_shot(scene, handheld_path(1, 64, 48), "photo")


def rendered(shot, out, layout="sbs", frames="", cameras=None, **settings):
    render(shot, out, "", RenderSettings(layout, frames, **settings), CPU, ignore, cameras)
    return {int(path.stem): read_colour(path) for path in out.glob("*.png")}


def aside(cameras, offset):
    poses = cameras.world_from_camera.copy()
    poses[:, :3, 3] += offset * poses[:, :3, 0]
    return replace(cameras, world_from_camera=poses)


def test_a_stabilised_view_has_the_strokes_of_its_own_frame(make_shot, scene, repaint, tmp_path):
    shot = make_shot(scene, handheld_path(12, 96, 72))
    repaint(shot, lambda position, _: np.array([200, 60, 60] if position == 6 else [60, 60, 200]))
    frame = rendered(shot, tmp_path / "out", "mono", "6-6", stabilise=True)[6]
    assert (frame == [200, 60, 60]).all(-1).mean() > 0.97


def test_mono_is_the_look_itself(exact_shot, tmp_path):
    frames = rendered(exact_shot, tmp_path / "out", "mono", "3-5")
    assert sorted(frames) == [3, 4, 5]
    assert all(np.array_equal(frames[p], read_colour(exact_shot.colour_file(p))) for p in frames)


@pytest.mark.parametrize("layout", ["sbs", "half-sbs", "tb", "anaglyph", "vr180", "quilt"])
@pytest.mark.parametrize("path", ["filmed", "stabilised", "given"])
def test_a_range_renders_as_it_does_within_the_whole(short_shot, tmp_path, layout, path):
    cameras = short_shot.cameras
    poses = cameras.world_from_camera.copy()
    poses[:, :3, 3] += np.linspace(0, 2, len(poses))[:, None] * poses[:, :3, 2]
    given = replace(cameras, world_from_camera=poses) if path == "given" else None
    whole, part = (
        rendered(short_shot, tmp_path / f"{frames}qs2x2a1", layout, frames, given, stabilise=path == "stabilised")
        for frames in ("", "3-4")
    )
    assert sorted(part) == [3, 4]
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


@pytest.mark.parametrize("size", [(64, 48), (288, 216), (101, 60)])
def test_given_cameras_have_their_own_size_and_numbers(exact_shot, scene, tmp_path, size):
    cameras = replace(cameras_at(exact_shot.cameras.world_from_camera[[2, 15]], *size), numbers=np.array([2, 40]))
    frames = rendered(exact_shot, tmp_path / "out", "mono", cameras=cameras)
    assert sorted(frames) == [2, 40]
    assert cv2.PSNR(frames[40], scene.view(cameras, 1).colour) > 23


@pytest.mark.parametrize(("resolution", "shape"), [("96", (72, 96)), ("144x144", (144, 144)), ("301x101", (101, 301))])
def test_a_resolution_scales_the_view_and_crops_it_to_shape(exact_shot, scene, tmp_path, resolution, shape):
    frame, (height, width) = rendered(exact_shot, tmp_path / "out", "mono", "8", resolution=resolution)[8], shape
    scale = max(width / 192, height / 144)
    shift = [(width - 192 * scale + scale - 1) / 2], [(height - 144 * scale + scale - 1) / 2]
    truth = cv2.warpAffine(
        read_colour(exact_shot.colour_file(8)), np.hstack([scale * np.eye(2), shift]), (width, height), borderMode=1
    )
    assert frame.shape[:2] == shape and cv2.PSNR(frame, truth) > 27


def test_depth_and_alpha_are_packed_as_the_colour_is(exact_shot, scene, tmp_path):
    free = aside(exact_shot.cameras.subset([15]), 1.5)
    rendered(exact_shot, tmp_path, "tb", cameras=free, depth=True, transparent=True, budget=0)
    alpha, depth = np.asarray(Image.open(tmp_path / "000015.png"))[..., 3], read_depth(tmp_path / "000015.exr")
    assert alpha.shape == depth.shape == (288, 192) and 0.02 < (alpha == 0).mean() < 0.7
    truth = np.vstack([scene.view(free).depth] * 2)
    assert np.median(np.abs(depth / truth - 1)[alpha == 255]) < 0.03
    rendered(exact_shot, tmp_path, "mono", "15", depth=True)
    write_depth(tmp_path / "000015.exr", depth)
    with pytest.raises(UserError, match=r"000015\.exr exists"):
        rendered(exact_shot, tmp_path, "mono", "15", depth=True)


def test_a_photo_is_an_orbit_in_a_video_and_one_frame_in_a_folder(photo, tmp_path):
    render(photo, tmp_path / "out.mp4", "", RenderSettings("mono"), CPU, ignore)
    with av.open(tmp_path / "out.mp4") as video:
        assert len(list(video.decode())) == 96
    assert list(rendered(photo, tmp_path / "still")) == [0] and photo.behind_depth_file().exists()
    for frames in "0-1", "24", "94-":
        orbit = rendered(photo, tmp_path / "orbit", frames=frames, orbit=True)
    before, seam, after, far = (
        cv2.norm(orbit[a], orbit[b], cv2.NORM_L1) for a, b in [(94, 95), (95, 0), (0, 1), (0, 24)]
    )
    assert sorted(orbit) == [0, 1, 24, 94, 95] and 0 < seam < 1.3 * max(before, after) < far / 3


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
