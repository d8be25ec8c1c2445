"""Pictures as people save them."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin
from stereopaint.demo.paths import cameras_at, handheld_path, look_at
from stereopaint.errors import UserError
from stereopaint.keyframes.changes import change_of
from stereopaint.keyframes.exporting import export_keyframe
from stereopaint.keyframes.laying import Showing, as_paint, laid
from stereopaint.keyframes.recognising import named_position
from stereopaint.shot.images import read_colour

STROKE, RED = np.s_[20:44, 80:120], (250, 10, 20)


@pytest.fixture(scope="module")
def short_shot(make_shot, scene):
    return make_shot(scene, handheld_path(5, 192, 144, travel=0.2))


@pytest.fixture
def studio(studio_of, short_shot):
    studio = studio_of(short_shot)
    studio.add_look("dusk", lambda colour: colour[..., ::-1] // 4 * 3)
    return studio


def sixteen_bit(picture, path):
    cv2.imwrite(str(path), np.array(picture)[..., ::-1].astype(np.uint16) * 257)


def with_profile(picture, path):
    picture.save(path, icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())


def turned(picture, path):
    exif = Image.Exif()
    exif[274] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, quality=95)


SAVES = {
    "stripped.png": lambda picture, path: picture.save(path),
    "opaque alpha.png": lambda picture, path: picture.convert("RGBA").save(path),
    "final v2.JPG": lambda picture, path: picture.save(path, quality=75),
    "lossy.webp": lambda picture, path: picture.save(path, quality=85),
    "deep.tif": sixteen_bit,
    "profile.png": with_profile,
    "turned.jpg": turned,
    "larger.jpg": lambda picture, path: picture.resize((500, 375), Image.Resampling.BICUBIC).save(path, quality=90),
    "smaller.png": lambda picture, path: picture.resize((125, 94), Image.Resampling.LANCZOS).save(path),
    "frame1.png": lambda picture, path: picture.save(path),  # and the name is wrong
}


@pytest.mark.parametrize("name", SAVES)
def test_frame_look_and_strokes_are_found_however_the_picture_was_saved(studio, name):
    SAVES[name](Image.open(studio.paint("a.png", 3, STROKE, RED, "dusk")), studio.folder / name)
    assert studio.spread(studio.folder / name) == "dusk-retouched"
    assert "a retouch of frame 3 of 'dusk'" in studio.said()
    result, expected = studio.frame(3, "dusk-retouched"), studio.frame(3, "dusk")
    assert np.abs(result[24:40, 84:116].astype(int) - RED).mean() < 4
    result[12:52, 72:128] = expected[12:52, 72:128]
    assert np.array_equal(result, expected)


@pytest.mark.parametrize("name", SAVES)
def test_an_unchanged_picture_is_refused(studio, name):
    SAVES[name](Image.fromarray(studio.frame(3, "dusk")), studio.folder / name)
    with pytest.raises(UserError, match="frame 3 of 'dusk', unchanged"):
        studio.spread(studio.folder / name)
    assert [look.name for look in studio.shot.looks()] == ["source", "dusk"]


def save_layer(path, scale=1):
    layer = np.zeros((144, 192, 4), np.uint8)
    layer[...] = 0, 255, 0, 0  # what lies under transparent pixels must not show
    layer[STROKE] = *RED, 128
    Image.fromarray(layer.repeat(scale, 0).repeat(scale, 1)).save(path)
    return path


@pytest.mark.parametrize("scale", [1, 3])
def test_a_transparent_layer_goes_on_the_frame_that_was_exported(studio, scale):
    export_keyframe(studio.shot, "source", 1, studio.folder / "key.png")
    look = studio.spread(save_layer(studio.folder / "strokes.png", scale))
    expected = Image.alpha_composite(
        Image.fromarray(studio.frame(1)).convert("RGBA"), Image.open(save_layer(studio.folder / "small.png"))
    )
    assert look == "source-retouched"
    assert np.abs(studio.frame(1, look).astype(int) - np.array(expected)[..., :3]).max() <= 1


def test_a_layer_replaces_its_keyframe_unless_it_was_drawn_over_an_export_that_showed_it(studio):
    old = studio.paint("old.png", 1, np.s_[100:120, 30:60], RED)
    for is_exported in (False, True):
        look = studio.spread(old, frame=1)
        if is_exported:
            export_keyframe(studio.shot, look, 1, studio.folder / "key.png")
        result = studio.frame(1, studio.spread(save_layer(studio.folder / "frame1.png")))
        assert (tuple(result[110, 45]) == RED) == is_exported and (result != studio.frame(1))[STROKE].any()


def test_a_wash_on_a_layer_of_its_own_is_a_grade(studio):
    Image.new("RGBA", (192, 144), (255, 120, 0, 60)).save(studio.folder / "wash.png")
    studio.spread(studio.folder / "wash.png", frame=2, on="source")
    assert "a grade of frame 2" in studio.said()


def test_a_layer_needs_its_frame_named_unless_only_one_was_exported(studio):
    for frame in (1, 3):
        export_keyframe(studio.shot, "dusk", frame, studio.folder / "key.png")
    with pytest.raises(UserError, match=r"transparent layer.*--frame"):
        studio.spread(save_layer(studio.folder / "strokes.png"))
    studio.spread(save_layer(studio.folder / "strokes-0003.png"))
    assert "frame 3 of 'dusk'" in studio.said()


@pytest.mark.parametrize(
    "name, position",
    [("3", 3), ("000004", 4), ("Frame_2 final", 2), ("wall-0003 copy", 3), ("take2", None), ("wall-2", None),
     ("frame99", None), ("2 of frame3", None), ("3d", None)],
)  # fmt: skip
def test_only_a_clear_name_tells_the_frame(short_shot, tmp_path, name, position):
    assert named_position(short_shot, tmp_path / f"{name}.png") == position


def test_equal_frames_are_told_apart_by_a_note_or_an_export_or_else_refused(studio_of, make_shot, scene):
    studio = studio_of(make_shot(scene, cameras_at([look_at()] * 4, 192, 144), "tripod"))
    stripped, noted = studio.paint("a.png", 2, STROKE), studio.folder / "key.png"
    with pytest.raises(UserError, match="as like frame 0 as frame 3"):
        studio.spread(stripped)
    export_keyframe(studio.shot, "source", 1, noted)
    studio.spread(stripped)
    assert "frame 1 of" in studio.said()
    export_keyframe(studio.shot, "source", 3, noted)
    chunks = PngImagePlugin.PngInfo()
    for key, text in Image.open(noted).text.items():
        chunks.add_text(key, text)
    Image.open(studio.paint("b.png", 2, STROKE, RED)).save(noted, pnginfo=chunks)
    studio.spread(noted)
    assert "frame 3 of" in studio.said()


def test_strokes_are_told_from_an_export_whose_look_has_been_repainted_since(studio):
    export_keyframe(studio.shot, "dusk", 2, studio.folder / "key.png")
    picture = studio.paint("key.png", 2, STROKE, RED, "dusk")
    studio.add_look("dusk", lambda colour: 255 - cv2.blur(colour, (3, 3)))
    expected = studio.frame(2, "dusk")
    expected[STROKE] = RED
    assert np.array_equal(studio.frame(2, studio.spread(picture)), expected)


def test_exporting_again_keeps_a_picture_that_was_painted_on(studio):
    path = studio.folder / "key.png"
    for frame in (0, None):
        export_keyframe(studio.shot, "dusk", frame, path)
    assert np.array_equal(read_colour(path), studio.frame(2, "dusk"))
    painted = studio.paint("key.png", 2, STROKE).read_bytes()
    with pytest.raises(UserError, match="--overwrite"):
        export_keyframe(studio.shot, "dusk", 2, path)
    assert path.read_bytes() == painted


def test_bad_input_is_named_and_leaves_nothing(studio):
    good = studio.paint("a.png", 1, STROKE)
    noise = np.random.default_rng(0).integers(256, size=(144, 192, 3), dtype=np.uint8)
    Image.new("RGBA", (192, 144)).save(studio.folder / "empty.png")
    cases = {
        "192x108, which is not the shape": ([studio.save("wide.png", studio.frame(1)[:108])], {}),
        "looks like no frame": ([studio.save("noise.png", noise)], {}),
        "wholly transparent": ([studio.folder / "empty.png"], {}),
        "does not exist": ([studio.folder / "none.png"], {}),
        "no frame 5": ([good], {"frame": 5}),
        "one picture": ([good, good], {"frame": 1}),
        "both frame 1": ([good, studio.paint("b.png", 1, STROKE, RED)], {}),
        "different looks": ([good, studio.paint("c.png", 2, STROKE, look="dusk")], {}),
        "no look 'dawn'": ([good], {"on": "dawn"}),
        "never change": ([good], {"name": "Source", "overwrite": True}),
        "not made from keyframes": ([good], {"name": "DUSK"}),
        "cannot be a folder": ([good], {"name": "../up"}),
        "no keyframes": ([], {"remove": [1]}),
    }  # fmt: skip
    for cause, (pictures, options) in cases.items():
        with pytest.raises(UserError, match=cause):
            studio.spread(*pictures, **options)
    assert sorted(path.name for path in (studio.shot.folder / "looks").iterdir()) == ["dusk", "source"]


@given(st.tuples(*[st.integers(0, 255)] * 3), st.floats(0.02, 1), st.integers(1, 30), st.integers(0, 9999))
def test_any_stroke_is_given_back_exactly(short_shot, colour, opacity, width, seed):
    under, alpha = read_colour(short_shot.colour_file(0)), np.zeros((144, 192), np.uint8)
    ends = np.random.default_rng(seed).integers(144, size=(2, 2)).tolist()
    share = opacity * cv2.line(alpha, *ends, 255, width, cv2.LINE_AA)[..., None] / 255
    picture = np.rint(under + share * (np.array(colour) - under)).astype(np.uint8)
    change = change_of(picture, under)
    assert change.kind == "retouch"
    assert np.array_equal(laid(under, [Showing(as_paint(0, change.strokes), None, {})], 0), picture)
