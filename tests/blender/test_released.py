"""A .blend that version 0.1.0 saved, from the `landscape` and `photo` shots, with paths relative to them."""

import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest


@pytest.fixture
def project(data, tmp_path):
    shutil.copytree(data / "landscape", tmp_path / "landscape")
    shutil.copytree(data / "layered", tmp_path / "photo")
    bpy.ops.wm.open_mainfile(filepath=str(shutil.copy(Path(__file__).parent / "data/saved-by-0.1.0.blend", tmp_path)))
    return tmp_path


def test_it_opens_whole(project, render, read, psnr):
    scene = bpy.context.scene
    form, record = scene.stereopaint, scene.camera.parent.stereopaint
    assert (form.footage, form.painting, form.frames, form.size, form.lens) == (
        "//walk.mp4",
        "//night.jpg",
        "2-9",
        640,
        28,
    )
    assert (form.strength, form.quality, form.device, form.seed, form.keep_colours) == (0.5, "draft", "cpu", 7, True)
    assert (record.grade, tuple(record.report_picture.size)) == ("fair", (240, 160))
    assert psnr(render(7), read(project / "landscape/looks/noise/000007.png")) > 45


def test_what_is_new_works_on_it(project, preferences, jobs, render, read, points_of):
    assert bpy.ops.stereopaint.show_look(look="source") == bpy.ops.stereopaint.comfortable_stereo() == {"FINISHED"}
    bpy.context.scene.render.engine = "STEREOPAINT"
    assert np.array_equal(render(7), read(project / "landscape/looks/source/000007.png"))

    bpy.context.window.scene = bpy.data.scenes["photo"]
    bpy.ops.stereopaint.show_look(look="source")
    colours = points_of(bpy.data.objects["photo cloud"])[1]
    assert np.array_equal(colours, read(project / "photo/looks/source/000000.png").reshape(-1, 3))
