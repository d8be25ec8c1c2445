import shutil

import cv2
import numpy as np
import pytest
from stereopaint.delivery.exchange.colmap_reading import find_model, read_colmap
from stereopaint.delivery.exchange.lenses import PARAMETERS
from stereopaint.demo.paths import cameras_at, look_at
from stereopaint.errors import UserError
from stereopaint.events import ignore
from stereopaint.shot.images import write_colour


def read(folder, images=None, tell=ignore):
    return read_colmap(find_model(folder), images, tell)


def assert_cameras_of(capture, shot):
    cameras = capture.cameras(1920)
    assert cameras.numbers.tolist() == shot.cameras.numbers.tolist()
    assert np.allclose(cameras.intrinsics, shot.cameras.intrinsics)
    assert np.allclose(cameras.world_from_camera, shot.cameras.world_from_camera)


def write_model(folder, cameras, images):
    (folder / "cameras.txt").write_text(cameras)
    (folder / "images.txt").write_text(images)
    return folder


def test_pycolmap_reads_an_export_and_we_read_its_binary(exported, awkward_shot, pycolmap, tmp_path):
    folder, cameras = exported("colmap"), awkward_shot.cameras
    seen = pycolmap("described", folder / "sparse/0", tmp_path / "binary")
    assert seen["valid"] and seen["names"] == sorted(path.name for path in (folder / "images").iterdir())
    assert np.allclose(seen["world_from_camera"], cameras.world_from_camera[:, :3])
    assert np.allclose(seen["parameters"], cameras.intrinsics + np.array([0, 0, 0.5, 0.5]))
    assert len(seen["points"]) > 1000 and min(seen["track_lengths"]) >= 2 and seen["error"] < 0.01
    assert np.percentile(np.array(seen["points"])[:, 2], [0, 20]) == pytest.approx(0, abs=0.005)  # the floor
    assert_cameras_of(read(folder), awkward_shot)
    assert_cameras_of(read(tmp_path / "binary", folder / "images"), awkward_shot)
    binary = tmp_path / "binary" / "images.bin"
    binary.write_bytes(binary.read_bytes()[:5000])
    with pytest.raises(UserError, match="damaged or incomplete"):
        read(binary.parent)


def test_every_lens_projects_as_in_pycolmap(pycolmap, tmp_path):
    rays = np.column_stack([np.random.default_rng(0).uniform(-0.7, 0.7, (20, 2)), np.ones(20)])
    expected = pycolmap("lenses", list(PARAMETERS), rays.tolist(), tmp_path)
    for index in range(len(PARAMETERS)):
        write_colour(tmp_path / "images" / f"{index + 1}.png", np.zeros((48, 64, 3), np.uint8))
    for kind in ("text", "binary"):
        ours = [np.stack(lens.pixels(*rays.T[:2]), 1) + 0.5 for lens in read(tmp_path / kind).lenses]
        assert np.allclose(ours, expected)


@pytest.mark.parametrize(("k1", "size"), [(-0.12, 192), (0.15, 192), (-0.12, 96)])
def test_pictures_become_what_the_pinhole_cameras_see(scene, tmp_path, k1, size):
    """The second picture is in portrait, and has no distortion."""
    write_colour(tmp_path / "images/a.png", scene.view(cameras_at(look_at(), 192, 144), 0, k1).colour)
    write_colour(tmp_path / "images/b.png", scene.view(cameras_at(look_at(), 192, 256)).colour)
    cameras = f"1 SIMPLE_RADIAL 384 288 326.4 192 144 {k1}\n2 SIMPLE_PINHOLE 192 256 217.6 96 128"
    capture = read(write_model(tmp_path, cameras, "1 1 0 0 0 0 0 0 1 a.png\n\n2 1 0 0 0 0 0 0 2 b.png"))
    pinholes = capture.cameras(size)
    pinholes.world_from_camera[:] = look_at()
    assert (pinholes.width, pinholes.height) == (size, size * 3 // 4)
    assert (pinholes.intrinsics[0, 0] > 0.851 * size) == (k1 > 0)  # only pincushion has to be cropped
    for colour, truth in zip(
        capture.frames(range(2), (size, size * 3 // 4)), scene.views(pinholes.resized(384, 288)), strict=True
    ):
        assert cv2.PSNR(colour, cv2.resize(truth.colour, colour.shape[1::-1], interpolation=cv2.INTER_AREA)) > 28


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: ["\ufeff# Edited", "", *(f"{line}  \r" for line in lines)],
        lambda lines: [line.replace(" ", "\t") for line in lines],
        lambda lines: [line.replace(" ", ", ") + " # checked" for line in lines],
        lambda lines: [line for line in lines if len(line) < 300][::-1],
    ],
)
def test_an_edited_model_reads_the_same(exported, awkward_shot, edit):
    folder = exported("colmap")
    for path in (folder / "sparse/0/cameras.txt", folder / "sparse/0/images.txt"):
        path.write_bytes("\n".join(edit(path.read_text().splitlines())).encode())
    assert_cameras_of(read(folder), awkward_shot)


def test_names_are_put_in_order_and_counted(tmp_path):
    names = ["my shots\\é #10.png", "my shots/é #9.png"]
    for name in names:
        write_colour(tmp_path / "images" / name.replace("\\", "/"), np.zeros((3, 4, 3), np.uint8))
    write_model(tmp_path, "1 PINHOLE 4 3 5 5 2 1.5", "")
    (tmp_path / "images.txt").write_bytes("".join(f"{i} 1 0 0 0 {i} 0 0 1 {n}\n" for i, n in enumerate(names)).encode())
    capture = read(tmp_path)
    assert capture.numbers.tolist() == [0, 1] and capture.world_from_camera[:, 0, 3].tolist() == [-1, 0]


@pytest.mark.parametrize(
    ("cameras", "images", "cause"),
    [
        ("1 FOV 4 3 5 5 2 1 0.9", "", "cameras.txt, line 1: 'FOV' .*image_undistorter"),
        ("\n1 PINHOLE 4 3 5 2 1", "", "cameras.txt, line 2: there are 6 numbers"),
        ("1 PINHOLE 4 3 5 5 2 1", "# nothing", "no images"),
        ("1 PINHOLE 4 3 5 5 2 1", "1 1 0 0 0 0 0 0 7 a.png", "images.txt, line 1: camera 7"),
        ("1 PINHOLE 4 3 5 5 2 1", "1 1 0 0 0 0 0 0 1 a.png\n2 0.8 0.6 0 0 0 0 0 1", "line 2: some values are missing"),
        ("1 PINHOLE 4 3 5 5 2 1", "1 1 0 0 0 0 0 0 1 b.png", r"b\.png, which is missing.*--images"),
        ("1 PINHOLE 30 40 5 5 2 1", "1 1 0 0 0 0 0 0 1 a.png", "is 40x30, and its camera is 30x40"),
    ],
)
def test_a_bad_model_is_explained(tmp_path, cameras, images, cause):
    write_colour(tmp_path / "images/a.png", np.zeros((30, 40, 3), np.uint8))
    with pytest.raises(UserError, match=cause):
        read(write_model(tmp_path, cameras, images)).cameras(1920)


def test_a_second_model_is_pointed_out(exported):
    folder, events = exported("colmap"), []
    shutil.copytree(folder / "sparse/0", folder / "sparse/1")
    read(folder, tell=events.append)
    assert [event.kind for event in events] == ["warning"]
