"""Sends a clip and a painting through the add-on's operators, in a Python that has bpy.

Prints the seconds taken and Cycles' PSNR against the look, and saves a stereo render from a moved second camera.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from math import radians
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ADDON = "bl_ext.user_default.stereopaint"
SAMPLED_FRAMES = 5
ORBIT, RISE, APPROACH = radians(7), radians(3), 0.85  # the second camera's move, about the point of convergence


def install(bpy: Any, scratch: Path, python: Path) -> None:
    subprocess.run([sys.executable, Path(__file__).parents[1] / "build.py", scratch / "dist"], check=True)
    (built,) = (scratch / "dist").iterdir()
    bpy.ops.extensions.package_install_files(filepath=str(built), repo="user_default", enable_on_install=True)
    bpy.context.preferences.addons[ADDON].preferences.python = str(python)
    bpy.context.preferences.system.use_online_access = True  # for the weights


def read(bpy: Any, path: Path) -> NDArray[np.float32]:
    image = bpy.data.images.load(str(path))
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    bpy.data.images.remove(image)
    return pixels.reshape(-1, 4)[:, :3]


def render(bpy: Any, path: Path, stereo: bool) -> float:
    """Returns the seconds taken."""
    bpy.context.scene.render.use_multiview, bpy.context.scene.render.filepath = stereo, str(path)
    began = time.perf_counter()
    bpy.ops.render.render(write_still=True)
    return time.perf_counter() - began


def add_second_camera(bpy: Any) -> None:
    from mathutils import Euler, Matrix

    scene = bpy.context.scene
    second = bpy.data.objects.new("Second camera", scene.camera.data)
    distance = second.data.stereo.convergence_distance
    turn = Euler((-RISE, ORBIT, 0)).to_matrix().to_4x4()
    move = Matrix.Translation((0, 0, -distance)) @ turn @ Matrix.Translation((0, 0, APPROACH * distance))
    second.matrix_world = scene.camera.matrix_world.normalized() @ move
    scene.collection.objects.link(second)
    scene.camera = second


def measure(bpy: Any, footage: Path, painting: Path, out: Path) -> None:
    form = bpy.context.scene.stereopaint
    form.footage, form.painting, form.shots_folder = str(footage), str(painting), str(out)
    began = time.perf_counter()
    bpy.ops.stereopaint.paint()
    scene = bpy.context.scene
    count = scene.frame_end - scene.frame_start + 1
    print(f"Blender {bpy.app.version_string}: {count} frames painted in {time.perf_counter() - began:.1f} s")

    look = Path(scene.camera.parent.stereopaint.colour.filepath).parent
    for position in sorted({round(share * (count - 1)) for share in np.linspace(0, 1, SAMPLED_FRAMES)}):
        began = time.perf_counter()
        scene.frame_set(scene.frame_start + position)
        change, seconds = time.perf_counter() - began, render(bpy, out / "tracked.png", stereo=False)
        error = np.mean((read(bpy, out / "tracked.png") - read(bpy, look / f"{position:06}.png")) ** 2)
        psnr = f"{-10 * np.log10(error):.1f} dB" if error else "exact"
        print(f"Frame {scene.frame_current}: {psnr}; frame change {change:.2f} s, Cycles {seconds:.1f} s")

    scene.frame_set(scene.frame_start + count // 2)
    add_second_camera(bpy)
    print(f"Second camera: {out / 'second.png'} in {render(bpy, out / 'second.png', stereo=True):.1f} s")
    bpy.ops.wm.save_as_mainfile(filepath=str(out / "scene.blend"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("painting", type=Path)
    parser.add_argument("out", type=Path, help="a folder for the shot, the renders and the .blend")
    parser.add_argument("--python", type=Path, required=True, help="a Python that has the backend's packages")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BLENDER_USER_RESOURCES"] = scratch  # read as bpy starts, so the user's own Blender is untouched
        import bpy

        install(bpy, Path(scratch), arguments.python.absolute())
        measure(bpy, arguments.footage.absolute(), arguments.painting.absolute(), arguments.out.absolute())


if __name__ == "__main__":
    main()
