"""Sends a clip and a painting through the add-on's operators, in a Python that has bpy.

Times the preview, the painting, a frame change, Cycles, the render engine and the export. Prints each renderer's PSNR
against the look, and saves stereo renders and a video from a moved second camera.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from math import radians
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ADDON = "bl_ext.user_default.stereopaint"
SAMPLED_FRAMES = 5
ANIMATED_FRAMES = 24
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


def seconds(work: Callable[..., Any], *arguments: Any, **named: Any) -> float:
    began = time.perf_counter()
    work(*arguments, **named)
    return time.perf_counter() - began


def render(bpy: Any, path: Path, engine: str, stereo: bool, **how: bool) -> float:
    """Returns the seconds taken."""
    settings = bpy.context.scene.render
    settings.engine, settings.use_multiview, settings.filepath = engine, stereo, str(path)
    return seconds(bpy.ops.render.render, write_still=True, **how)


def add_second_camera(bpy: Any) -> None:
    from mathutils import Euler, Matrix

    scene = bpy.context.scene
    second = bpy.data.objects.new("Second camera", scene.camera.data)
    scale = scene.camera.matrix_world.median_scale
    distance = second.data.stereo.convergence_distance / scale
    turn = Euler((-RISE, ORBIT, 0)).to_matrix().to_4x4()
    move = Matrix.Translation((0, 0, -distance)) @ turn @ Matrix.Translation((0, 0, APPROACH * distance))
    second.parent, second.matrix_basis = scene.camera, move
    scene.collection.objects.link(second)
    scene.camera = second


def measure_painting(bpy: Any, footage: Path, painting: Path, out: Path) -> None:
    form = bpy.context.scene.stereopaint
    form.footage, form.painting, form.shots_folder = str(footage), str(painting), str(out)
    for quality in "draft", "final":
        form.quality = quality
        print(f"Preview, {form.quality}: {seconds(bpy.ops.stereopaint.preview):.1f} s, with the backend's start")
    taken, scene = seconds(bpy.ops.stereopaint.paint), bpy.context.scene
    print(f"Paint in 3D: {scene.frame_end - scene.frame_start + 1} frames in {taken:.1f} s")


def measure_tracked_camera(bpy: Any, out: Path) -> None:
    scene = bpy.context.scene
    frames = range(scene.frame_start, scene.frame_end + 1)
    changes = [seconds(scene.frame_set, frame) for frame in frames[1 : 2 * ANIMATED_FRAMES]]
    print(f"Frame change: median {1000 * np.median(changes):.0f} ms")
    look = Path(scene.camera.parent.stereopaint.colour.filepath).parent
    for position in sorted({round(share * (len(frames) - 1)) for share in np.linspace(0, 1, SAMPLED_FRAMES)}):
        scene.frame_set(frames[position])
        for engine in "CYCLES", "STEREOPAINT":
            taken = render(bpy, out / "tracked.png", engine, stereo=False)
            error = np.mean((read(bpy, out / "tracked.png") - read(bpy, look / f"{position:06}.png")) ** 2)
            psnr = f"{-10 * np.log10(error):.1f} dB" if error else "exact"
            print(f"Frame {scene.frame_current}, {engine.title()}: {psnr} in {taken:.1f} s")


def measure_second_camera(bpy: Any, out: Path) -> None:
    """In stereo. An animation's first frame is timed apart, since it starts the backend."""
    scene, ends = bpy.context.scene, []
    add_second_camera(bpy)
    taken, count = seconds(bpy.ops.stereopaint.export_video), scene.frame_end - scene.frame_start + 1
    print(f"Export Stereo Video: {count} frames in {taken:.1f} s")
    scene.frame_end = min(scene.frame_end, scene.frame_start + ANIMATED_FRAMES - 1)
    bpy.app.handlers.render_write.append(lambda *_: ends.append(time.perf_counter()))
    for engine in "CYCLES", "STEREOPAINT":
        ends[:] = [time.perf_counter()]
        render(bpy, out / engine.lower() / "frame", engine, stereo=True, animation=True)
        first, *others = np.diff(ends)
        print(f"Second camera, {engine.title()}: {first:.1f} s, then {np.median(others):.2f} s a frame")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="a clip, not a photo")
    parser.add_argument("painting", type=Path)
    parser.add_argument("out", type=Path, help="a folder for the shot, the renders and the .blend")
    parser.add_argument("--python", type=Path, required=True, help="a Python that has the backend's packages")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["BLENDER_USER_RESOURCES"] = scratch  # read as bpy starts, so the user's own Blender is untouched
        import bpy

        install(bpy, Path(scratch), arguments.python.absolute())
        out = arguments.out.absolute()
        print(f"Blender {bpy.app.version_string}")
        measure_painting(bpy, arguments.footage.absolute(), arguments.painting.absolute(), out)
        measure_tracked_camera(bpy, out)
        measure_second_camera(bpy, out)
        bpy.ops.wm.save_as_mainfile(filepath=str(out / "scene.blend"))


if __name__ == "__main__":
    main()
