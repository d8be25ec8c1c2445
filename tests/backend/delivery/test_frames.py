import os
import shutil
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image
from stereopaint.delivery.frames import check_output, write_frames
from stereopaint.errors import UserError

CHART = np.array([[200, 30, 40], [30, 190, 60], [40, 50, 210], [0, 0, 0], [255, 255, 255]], np.uint8)
RATE = Fraction(30000, 1001)


def greys(*levels):
    return [np.full((16, 24, 3), level, np.uint8) for level in levels]


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def unwanted():
    pytest.fail("A frame was asked for")
    yield


@pytest.mark.parametrize("name", ["a.mp4", "new/é 100%d #1.MP4", "a.mkv", *["concat:a.mp4"] * (os.name != "nt")])
def test_video_is_bt709_at_the_exact_rate(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    chart = cv2.resize(CHART[None], (161, 33), interpolation=cv2.INTER_NEAREST)
    write_frames((tmp_path / name).relative_to(tmp_path), [chart] * 30, range(30), RATE)
    with (tmp_path / name).open("rb") as file, av.open(file) as container:
        stream, frames = container.streams.video[0], list(container.decode(video=0))
        assert (stream.codec_context.name, stream.average_rate, len(frames)) == ("h264", RATE, 30)
    last = frames[-1]
    assert (last.format.name, last.width, last.height) == ("yuv420p", 162, 34)
    assert (last.colorspace, last.color_primaries, last.color_trc, last.color_range) == (1, 1, 1, 1)
    luma = last.to_ndarray()[16, 16::32]
    assert np.abs(luma - (16 + 219 / 255 * CHART @ [0.2126, 0.7152, 0.0722])).max() <= 1
    assert np.abs(last.to_ndarray(format="rgb24")[16, 16::32].astype(int) - CHART).max() <= 4


def test_pngs_are_exact_and_named_by_number(tmp_path):
    frames = np.random.default_rng(0).integers(0, 256, (3, 5, 7, 3), np.uint8)
    write_frames(tmp_path / "out", frames, [4, 9, 1001], RATE)
    paths = sorted((tmp_path / "out").iterdir())
    assert [path.name for path in paths] == ["000004.png", "000009.png", "001001.png"]
    assert np.array_equal([Image.open(path) for path in paths], frames)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "folder"])
def test_our_output_is_replaced_whole_or_not_at_all(tmp_path, name):
    def failing():
        yield from greys(7, 7)
        raise KeyboardInterrupt

    for level in (50, 200):
        before = contents(tmp_path)
        with pytest.raises(KeyboardInterrupt):
            write_frames(tmp_path / name, failing(), range(3), RATE)
        assert contents(tmp_path) == before
        write_frames(tmp_path / name, greys(level) * 3, range(3), RATE)
        assert contents(tmp_path) != before


def test_other_videos_need_overwrite(tmp_path, video_file):
    (tmp_path / "text.mp4").write_text("precious")
    shutil.copy(video_file, tmp_path / "kept under another name.mp4")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(UserError, match="--overwrite"):
            write_frames(path, unwanted(), [0], RATE)
        assert path.read_bytes() == before
        write_frames(path, greys(9), [0], RATE, overwrite=True)
        assert path.read_bytes() != before


def test_a_folder_keeps_other_files_and_retouched_frames(tmp_path):
    (tmp_path / "notes.txt").write_text("precious")
    write_frames(tmp_path, greys(1, 2), [0, 1], RATE)
    Image.fromarray(greys(99)[0]).save(tmp_path / "000001.png")
    with pytest.raises(UserError, match=r"000001\.png exists"):
        write_frames(tmp_path, unwanted(), [0, 1], RATE)
    write_frames(tmp_path, greys(3, 4), [1, 2], RATE, overwrite=True)
    assert [np.max(Image.open(path)) for path in sorted(tmp_path.glob("*.png"))] == [1, 3, 4]
    assert (tmp_path / "notes.txt").read_text() == "precious"


def test_impossible_places_are_refused(shot_copy, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "folder.mp4").mkdir()
    causes = {
        "a.gif": "ends in .gif",
        "file": "is a file",
        "folder.mp4": "is a folder",
        "file/a.mp4": "Nothing can be written",
        "copy.shot": "part of the shot",
        "copy.shot/looks/source": "part of the shot",
        "copy.shot/moving": "part of the shot",
    }
    before = contents(tmp_path)
    for name, cause in causes.items():
        with pytest.raises(UserError, match=cause):
            check_output(tmp_path / name)
    check_output(tmp_path / "new" / "deeper" / "a.mp4")
    assert contents(tmp_path) == before
