"""The built zip, installed in real bpy. STEREOPAINT_PYTHON names a Python that has the backend, as start.py does."""

import atexit
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp(prefix="blender-user-")  # read as bpy starts
atexit.register(shutil.rmtree, os.environ["BLENDER_USER_RESOURCES"], ignore_errors=True)

import bpy  # noqa: E402

REPOSITORY = Path(__file__).parents[2]
ADDON = "bl_ext.user_default.stereopaint"


@pytest.fixture(scope="session")
def backend_python():
    return os.environ["STEREOPAINT_PYTHON"]


@pytest.fixture(scope="session")
def data(backend_python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data 2024 é")
    subprocess.run([backend_python, Path(__file__).with_name("make_data.py"), folder], check=True)
    return folder


@pytest.fixture(scope="session")
def built_zip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-S", REPOSITORY / "build.py", folder], check=True)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="session")
def addon(built_zip):
    """Imports one of the installed extension's modules."""
    bpy.ops.extensions.package_install_files(filepath=str(built_zip), repo="user_default", enable_on_install=True)
    return lambda name: importlib.import_module(f"{ADDON}.{name}")


@pytest.fixture(autouse=True)
def new_file(addon):
    bpy.ops.wm.read_homefile()


@pytest.fixture
def preferences(addon, backend_python):
    chosen = bpy.context.preferences.addons[ADDON].preferences
    chosen.python, bpy.context.preferences.system.use_online_access = backend_python, True
    yield chosen
    chosen.python, bpy.context.preferences.system.use_online_access = "", False


@pytest.fixture
def imported(data):
    def run(name, look=""):
        assert bpy.ops.stereopaint.import_shot(directory=str(data / name), look=look) == {"FINISHED"}
        scene = bpy.context.scene
        (cloud,) = (item for item in scene.objects if item.modifiers)
        return SimpleNamespace(scene=scene, camera=scene.camera, cloud=cloud, folder=data / name)

    return run


@pytest.fixture(scope="session")
def read():
    def pixels(path):
        image = bpy.data.images.load(str(path))
        values = np.array(image.pixels).reshape(image.size[1], image.size[0], 4)
        bpy.data.images.remove(image)
        return np.rint(255 * values[::-1, :, :3])

    return pixels


@pytest.fixture
def render(read, tmp_path):
    def run(position=0, stereo=False):
        scene = bpy.context.scene
        scene.frame_set(scene.frame_start + position)
        scene.render.use_multiview, scene.render.filepath = stereo, str(tmp_path / "render.png")
        bpy.ops.render.render(write_still=True)
        return read(scene.render.filepath)

    return run


@pytest.fixture(scope="session")
def psnr():
    return lambda a, b: 10 * np.log10(255**2 / max(np.mean((a - b) ** 2), 1e-5))
