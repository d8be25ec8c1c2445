"""A bright square before a far wall, with a bright mark on the wall, is measured in every layout."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation
from stereopaint.events import ignore
from stereopaint.settings import RenderSettings
from stereopaint.shot.cameras import Cameras, write_cameras
from stereopaint.shot.folder import Shot, open_shot
from stereopaint.shot.images import read_colour, write_colour, write_depth, write_mask
from stereopaint.shot.manifest import Manifest, Take, write_manifest
from stereopaint.stereo import Rig
from stereopaint.views.clouds import camera_at
from stereopaint.views.layouts import Anaglyph
from stereopaint.views.sphere import HalfSphere
from stereopaint.views.stage import render

WIDTH, HEIGHT, FOCAL, NEAR, FAR = 320, 160, 300.0, 2.0, 20.0
LEVEL = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
CAMERAS = Cameras(np.arange(2), np.stack([LEVEL] * 2), np.array([[FOCAL, FOCAL, 159.5, 79.5]] * 2), WIDTH, HEIGHT)


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    shot = Shot(tmp_path_factory.mktemp("marks") / "a.shot")
    colour, depth = np.full((HEIGHT, WIDTH, 3), 40, np.uint8), np.full((HEIGHT, WIDTH), FAR, np.float32)
    colour[20:60, 150:170], colour[100:140, 150:170], depth[90:150, 110:210] = 255, 255, NEAR
    for position in range(2):
        write_colour(shot.colour_file(position), colour)
        write_depth(shot.depth_file(position), depth)
        write_mask(shot.moving_file(position), depth < 0)
    write_cameras(shot.cameras_file, CAMERAS)
    write_manifest(shot.manifest_file, Manifest("a", Fraction(24), (Take(0, 2, "tripod", NEAR, FAR),), {}))

    def rendered(layout, name="out", tell=ignore, **settings):
        out = tmp_path_factory.mktemp("out") / name
        render(open_shot(shot.folder), out, "", RenderSettings(layout, "0", **settings), torch.device("cpu"), tell)
        return read_colour(out / "000000.png")

    return rendered


def marks(view):
    """The x and y of the far mark, then of the near one."""
    weights = (view.astype(float) - 60).clip(0)
    rows, columns = np.indices(view.shape)
    halves = rows < len(view) / 2, rows >= len(view) / 2
    return np.array([[np.average(axis, weights=weights * half) for axis in (columns, rows)] for half in halves])


EYES = {
    "sbs": lambda frame: np.hsplit(frame[..., 1], 2),
    "half-sbs": lambda frame: np.hsplit(frame[..., 1], 2),
    "tb": lambda frame: np.vsplit(frame[..., 1], 2),
    "anaglyph": lambda frame: (frame[..., 0], frame[..., 1]),
}


@pytest.mark.parametrize(
    ("layout", "shape"), [("sbs", (160, 640)), ("half-sbs", (160, 320)), ("tb", (320, 320)), ("anaglyph", (160, 320))]
)
def test_near_is_crossed_and_far_is_not_within_the_budget_and_level(frame, layout, shape):
    picture = frame(layout)
    left, right = EYES[layout](picture)
    (far, near), heights = (marks(right) - marks(left)).T
    assert picture.shape[:2] == shape and np.abs(heights).max() < 0.05
    assert np.array([near, far]) / left.shape[1] == pytest.approx([-0.02 / 3, 0.04 / 3], abs=0.001)


@pytest.mark.parametrize(
    ("settings", "separation", "convergence"),
    [
        ({"separation": 0.1, "convergence": 5.0}, 0.1, 5),
        ({"budget": 4.0, "convergence": NEAR}, 0.04 * WIDTH / FOCAL / 0.45, NEAR),
        ({"convergence": 0.5}, 0.02 * WIDTH / FOCAL / 1.95, 0.5),
        ({"separation": 0.02}, 0.02, 1 / 0.35),
    ],
)
def test_what_the_user_sets_is_kept(frame, settings, separation, convergence):
    left, right = EYES["sbs"](frame("sbs", **settings))
    expected = FOCAL * separation * (1 / convergence - 1 / np.array([FAR, NEAR]))
    assert (marks(right) - marks(left))[:, 0] == pytest.approx(expected, abs=0.2)


def test_an_anaglyph_keeps_greys_and_mixes_in_linear_light():
    greys = np.arange(256, dtype=np.uint8)[None, :, None].repeat(3, 2)
    assert np.abs(Anaglyph().packed([greys, greys], []).astype(int) - greys).max() <= 1
    green = np.array([[[0, 255, 0]]], np.uint8)
    assert Anaglyph().packed([green, 0 * green], []).tolist() == [[[179, 0, 0]]]  # 45% of the light


def test_a_quilt_runs_from_the_leftmost_view_at_the_bottom_left(frame):
    events = []
    quilt = frame("quilt", tell=events.append, resolution="160")[..., 1]
    assert quilt.shape == (6 * 80, 8 * 160) and "_qs8x6a2." in events[-1].text
    far, near = np.array([marks(tile) for row in np.vsplit(quilt, 6)[::-1] for tile in np.hsplit(row, 8)])[..., 0].T
    assert (np.diff(near[::2]) < 0).all() and (np.diff(far[::2]) > 0).all()
    assert (np.ptp(far) + np.ptp(near)) / 160 == pytest.approx(6 * 0.02, abs=0.005)


def test_a_quilt_takes_its_grid_from_its_name_and_stays_within_the_cone(frame):
    quilt = frame("quilt", "a_qs3x1a1", separation=5.0, convergence=0.9 * FAR)[..., 1]
    first, _, last = (np.flatnonzero(tile[40] > 150).mean() for tile in np.hsplit(quilt, 3))
    assert quilt.shape == (160, 480) and last - first == pytest.approx(
        FOCAL * 2 * np.tan(np.radians(17.5)) * 0.1, abs=1
    )


def test_vr180_has_the_true_angular_size_and_parallel_eyes(frame):
    picture = frame("vr180")[..., 1]
    (left, right), side = np.hsplit(picture, 2), len(picture)
    assert left.shape == (side, side) and 0 <= side - np.pi * FOCAL < 16
    for lit, pixels in (left[side // 2], WIDTH), (left[:, side // 2], HEIGHT):
        assert (lit > 20).sum() / side * np.pi == pytest.approx(2 * np.arctan(pixels / 2 / FOCAL), abs=0.006)
    (far, near), heights = (marks(right) - marks(left)).T * np.pi / side
    assert near == pytest.approx(far * FAR / NEAR, rel=0.15) and -1 / 30 <= near < -0.015
    assert np.abs(heights).max() < 3e-4 and frame("vr180", resolution="200").shape == (200, 400, 3)


@pytest.mark.parametrize(("tilt", "roll"), [(0, 20), (-10, -8), (9, 90)])
def test_vr180_is_level_however_the_camera_is_held(tilt, roll):
    poses = CAMERAS.world_from_camera.copy()
    poses[:, :3, :3] = LEVEL[:3, :3] @ Rotation.from_euler("YXZ", [40, tilt, roll], degrees=True).as_matrix()
    sphere = HalfSphere(np.eye(4).tolist(), 4096)
    eyes = sphere.eyes(camera_at(sphere.sized(replace(CAMERAS, world_from_camera=poses), 0, 0), 0), Rig(0.1, 2))
    assert [eye.world_from_camera[2, 3] for eye in eyes] == pytest.approx([0, 0])

    def sky_and_ground(eye):
        plane = (np.dstack(np.indices((HEIGHT, WIDTH))[::-1]) - eye.intrinsics[2:]) / FOCAL
        is_sky = plane @ eye.world_from_camera[2, :2] + eye.world_from_camera[2, 2] > 0
        return np.where(is_sky[..., None], [255, 0, 0], [0, 255, 0]).astype(np.uint8)

    above, below = np.vsplit(sphere.packed([sky_and_ground(eye) for eye in eyes], eyes), 2)
    assert above[:-2, :, 1].max() < 30 < above[..., 0].max() and below[2:, :, 0].max() < 30 < below[..., 1].max()


@pytest.mark.parametrize("tilt", [-50, -90, 90])
def test_vr180_keeps_a_steep_picture_ahead_of_the_viewer(tilt):
    poses = CAMERAS.world_from_camera.copy()
    poses[:, :3, :3] = LEVEL[:3, :3] @ Rotation.from_euler("x", tilt, degrees=True).as_matrix()
    sphere = HalfSphere(np.eye(4).tolist(), 256)
    eyes = sphere.eyes(camera_at(sphere.sized(replace(CAMERAS, world_from_camera=poses), 0, 0), 0), Rig(0.1, 2))
    picture = sphere.packed([np.full((eye.height, eye.width, 3), 200, np.uint8) for eye in eyes], eyes)
    assert picture.shape == (256, 512, 3) and (picture[128, [128, 384]] == 200).all()
