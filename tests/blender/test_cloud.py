"""What the cloud holds, and how it renders."""

import bpy
import numpy as np
import pytest
from mathutils import Matrix


@pytest.mark.parametrize(
    ("name", "positions"), [("landscape", [9, 0, 3, 6]), ("portrait", [1, 4]), ("photo", [0]), ("layered", [0])]
)
def test_tracked_camera_sees_the_look(imported, render, read, psnr, name, positions):
    """Every pixel of this look is random, so a wrong frame, pixel or colour space cannot pass."""
    shot = imported(name)
    shot.scene.camera = shot.camera
    for position in positions:
        assert psnr(render(position), read(shot.folder / f"looks/noise/{position:06}.png")) > 45


@pytest.mark.parametrize(
    ("position", "window", "expected"),
    [(2, 0, [2]), (2, 1, [1, 2, 3]), (0, 2, [0, 1, 2]), (5, 2, [3, 4, 5]), (6, 9, [6, 7, 8, 9]), (40, 0, [9])],
)
def test_window_stays_in_its_take_and_leaves_moving_things_out(
    imported, points_of, set_input, position, window, expected
):
    shot = imported("landscape", "labels")
    set_input(shot.cloud, "Window", window)
    shot.scene.frame_set(1001 + position)
    _, colours = points_of(shot.cloud)
    frames, moving = colours[:, 0] / 20, colours[:, 1] > 0
    own = frames == min(position, 9)
    assert np.unique(frames).tolist() == expected
    assert own.sum() == 161 * 120
    assert moving[own].any() and not moving[~own].any()
    assert (~own).sum() <= 0.4 * (len(expected) - 1) * own.sum()


def test_the_viewport_is_thinned_and_a_render_is_not(imported, points_of, set_input, render, read, psnr):
    shot = imported("landscape")
    set_input(shot.cloud, "Window", 0)
    points, colours = (each.reshape(120, 161, 3) for each in points_of(shot.cloud))
    set_input(shot.cloud, "Viewport Points", 3000)
    fewer, their_colours = points_of(shot.cloud)
    assert fewer == pytest.approx(points[::3, ::3].reshape(-1, 3))
    assert np.array_equal(their_colours, colours[::3, ::3].reshape(-1, 3))
    assert psnr(render(), read(shot.folder / "looks/noise/000000.png")) > 45


def test_colours_are_right_every_time_that_an_image_is_read(imported, points_of, set_input):
    """Two nodes that are the first to read it race in Blender 5.2, about once in 50 times on a busy machine."""
    shot = imported("landscape")
    set_input(shot.cloud, "Window", 0)
    wanted = points_of(shot.cloud)[1]
    for _ in range(200):
        bpy.data.images["landscape colour"].buffers_free()
        shot.cloud.update_tag()
        assert np.array_equal(points_of(shot.cloud)[1], wanted)


def test_floor_is_level_and_the_parent_moves_everything(imported, render, points_of):
    shot = imported("photo")
    shot.scene.camera = shot.camera
    points, _ = points_of(shot.cloud)
    assert np.abs(np.sort(points[:, 2])[: len(points) // 5]).max() < 0.005
    before = render()
    assert shot.camera.parent == shot.cloud.parent
    shot.cloud.parent.location.z += 3
    assert np.array_equal(render(), before)
    assert points_of(shot.cloud)[0][:, 2].min() == pytest.approx(3, abs=0.005)


@pytest.mark.parametrize("name", ["photo", "layered"])
def test_a_second_camera_sees_the_true_scene_without_holes(imported, render, psnr, set_input, data, name):
    shot, truth = imported(name, "source"), np.load(data / "moved.npz")
    second = bpy.data.objects.new("second", bpy.data.cameras.new("second"))
    second.data.lens, second.data.clip_end = 36 * float(truth["focal"]), 1e4
    second.matrix_world = Matrix((truth["world_from_camera"] @ np.diag([1, -1, -1, 1])).tolist())
    shot.scene.collection.objects.link(second)
    shot.scene.camera = second
    filled = render()
    assert filled.max(2).min() > 0
    assert psnr(filled, truth["colour"]) > 20  # what the photo never saw is only guessed
    assert np.median(np.abs(filled - truth["colour"])) <= 4
    set_input(shot.cloud, "Fill Holes", False)
    assert (render().max(2) == 0).mean() > 0.005


def test_survives_a_save_and_renders_without_the_addon(imported, render, addon, tmp_path):
    imported("landscape")
    before = render(7, stereo=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    module = addon("ui").__package__.rpartition(".")[0]
    bpy.ops.preferences.addon_disable(module=module)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"), use_scripts=False)
        assert not hasattr(bpy.context.scene, "stereopaint")
        render(1)
        assert np.array_equal(render(7, stereo=True), before)
    finally:
        bpy.ops.preferences.addon_enable(module=module)
    assert bpy.context.scene.camera.parent.stereopaint.grade == "fair"
