"""A shot's looks in the scene: switching, adding, previewing and painting over."""

import shutil

import bpy
import numpy as np
import pytest

MAGENTA = (255, 0, 255)


def brush(image, rows, columns, colour=MAGENTA):
    """As Blender's own painting does, this changes the image and not its file. Rows count from the top."""
    pixels = np.array(image.pixels).reshape(image.size[1], image.size[0], 4)
    pixels[::-1][rows, columns, :3] = np.divide(colour, 255)
    image.pixels = pixels.ravel().tolist()


def share(picture, colour=MAGENTA):
    return (np.abs(picture - colour).max(-1) < 30).mean()


@pytest.fixture
def editor():
    area = next(area for area in bpy.context.window.screen.areas if area.type == "OUTLINER")
    area.ui_type = "IMAGE_EDITOR"
    return area.spaces.active


@pytest.fixture
def opened(imported, preferences, jobs, editor):
    """The landscape shot, with frame 1003 open for painting."""
    shot = imported("landscape", "source", copy=True)
    shot.scene.frame_set(1003)
    assert bpy.ops.stereopaint.paint_over() == {"FINISHED"}
    shot.picture = shot.folder.with_name("landscape keyframes") / "source-001003.png"
    return shot


def test_switching_changes_only_the_look(imported, render, read, psnr, set_input, points_of):
    shot = imported("landscape")
    set_input(shot.cloud, "Window", 0)
    render(4)
    names = bpy.data.images.keys()
    assert bpy.ops.stereopaint.show_look(look="source") == {"FINISHED"}
    assert psnr(render(4), read(shot.folder / "looks/source/000004.png")) > 45
    assert bpy.data.images.keys() == names and len(points_of(shot.cloud)[0]) == 161 * 120
    assert "source" in shot.cloud.parent.stereopaint.colour.filepath
    with pytest.raises(RuntimeError, match="has no look 'sepia'"):
        bpy.ops.stereopaint.show_look(look="sepia")


def test_a_photos_hidden_layer_follows_its_look(imported, data, points_of, read):
    shot, packing = imported("layered", "labels"), np.array([1, 256, 256**2])
    own = shot.cloud.modifiers[0].node_group.nodes.new("GeometryNodeImageTexture").inputs["Image"]
    own.default_value = bpy.data.images.load(str(data / "painting $1 é.png"))
    for look in "source", "labels", "noise":
        bpy.ops.stereopaint.show_look(look=look)
        files = (shot.folder / "looks" / look).glob("*.png")
        known = [read(file) @ packing for file in files]
        _, colours = points_of(shot.cloud)
        assert np.isin(colours @ packing, known).all()
        assert (len(colours) > 1.02 * 320 * 240) == (look != "labels")  # which has no hidden layer
    assert all(image.users for image in bpy.data.images if image.filepath)
    assert "painting" in own.default_value.filepath  # the user's own node is left alone


def test_the_active_shot_is_the_one_that_changes(imported, data):
    shot = imported("photo")
    bpy.ops.stereopaint.import_shot(directory=str(data / "portrait"), into_scene=True)
    bpy.context.view_layer.objects.active = bpy.data.objects["portrait camera"]
    bpy.ops.stereopaint.show_look(look="labels")
    assert "labels" in bpy.data.objects["portrait"].stereopaint.colour.filepath
    assert "noise" in shot.cloud.parent.stereopaint.colour.filepath


def test_a_preview_of_footage_needs_no_solve(data, preferences, jobs, editor, read, psnr, tmp_path):
    form = bpy.context.scene.stereopaint
    form.footage, form.painting = str(data / "-a clip's frames é"), str(data / "painting $1 é.png")
    form.quality, form.strength, form.frames, form.shots_folder = "draft", 0.3, "8-9", str(tmp_path)
    assert bpy.ops.stereopaint.preview() == {"FINISHED"}
    assert editor.image == form.preview and form.preview.packed_file and not any(tmp_path.iterdir())
    shown = 255 * np.reshape(form.preview.pixels, (120, 160, 4))[::-1, :, :3]
    likeness = [psnr(shown, read(path)) for path in sorted((data / "-a clip's frames é").iterdir())]
    assert np.argmax(likeness) == 8 and max(likeness) < 35


def test_another_look_is_painted_on_an_imported_photo(imported, data, preferences, jobs, render, read, psnr):
    shot = imported("photo", copy=True)
    form, shot.scene.camera = shot.scene.stereopaint, shot.camera
    form.painting, form.quality, form.stroke_size = str(data / "painting $1 é.png"), "draft", 3
    assert bpy.ops.stereopaint.add_look() == {"FINISHED"}
    assert bpy.context.scene == shot.scene
    assert psnr(render(), read(shot.folder / "looks/painting $1 é/000000.png")) > 45
    assert bpy.data.images["photo hidden colour"].filepath.endswith("behind.png")


def test_strokes_spread_through_the_take_and_can_be_taken_out(opened, editor, render, read):
    assert editor.ui_mode == "PAINT" and editor.image.filepath == str(opened.picture)
    assert np.array_equal(read(opened.picture), read(opened.folder / "looks/source/000002.png"))
    brush(editor.image, slice(10, 30), slice(70, 110))
    assert bpy.ops.stereopaint.spread() == {"FINISHED"}
    assert share(render(2)[10:30, 70:110]) == 1 and share(render(4)) > 0.02 and share(render(8)) == 0

    brush(editor.image, slice(10, 30), slice(70, 90), (0, 255, 0))  # second thoughts, in the same picture
    assert bpy.ops.stereopaint.spread(frame=1003) == {"FINISHED"}
    assert share(render(4), (0, 255, 0)) > 0.01 and share(render(4)) > 0.01

    assert bpy.ops.stereopaint.remove_keyframe(frame=1003) == {"FINISHED"}
    assert share(render(4)) == 0 and share(read(opened.picture)) > 0
    assert not opened.cloud.parent.stereopaint.keyframes


def test_unsaved_painting_is_never_lost(opened, editor, read, jobs, tmp_path):
    image = editor.image
    brush(image, slice(0, 60), slice(None))
    bpy.ops.stereopaint.paint_over()  # again
    assert editor.image == image and share(read(opened.picture)) == 0.5 and len(jobs) == 1

    # Another program saves over the file while there are new strokes in Blender, and then the .blend is saved.
    brush(image, slice(60, 90), slice(None))
    theirs = shutil.copy(opened.folder / "looks/noise/000002.png", opened.picture).read_bytes()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert share(read(opened.picture)) == 0.75
    assert opened.picture.with_stem("source-001003-2").read_bytes() == theirs

    # With no new strokes here, the other program's work shows.
    opened.picture.write_bytes(theirs)
    bpy.ops.stereopaint.paint_over()
    assert share(255 * np.reshape(image.pixels, (-1, 4))[:, :3]) < 0.01

    # If the picture cannot be written, the .blend keeps it.
    brush(image, slice(0, 30), slice(None))
    shutil.rmtree(opened.picture.parent)
    opened.picture.parent.write_text("in the way")
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=bpy.data.filepath)
    (keyframe,) = bpy.data.objects["landscape"].stereopaint.keyframes
    assert share(255 * np.reshape(keyframe.image.pixels, (-1, 4))[:, :3]) >= 0.25
