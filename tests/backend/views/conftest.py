"""Exact shots and views of them, for the tests of drawing."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from stereopaint.demo.paths import cameras_at, handheld_path
from stereopaint.shot.images import read_colour, write_colour
from stereopaint.views.scenery import Scenery


@pytest.fixture(scope="session")
def wide_shot(make_shot, scene):
    """12 frames of `scene` at 256x192, from a camera that travels 3.5 m. Read-only."""
    return make_shot(scene, handheld_path(12, 256, 192, travel=3.5))


@pytest.fixture(scope="session")
def view_of():
    def view(shot, camera, moment, transparent=False, look="source"):
        return Scenery(shot, look, torch.device("cpu")).views([camera], moment, transparent)[0]

    return view


@pytest.fixture(scope="session")
def cast_view():
    """What the ray caster sees from a camera, at a time."""

    def cast(scene, camera, number=0):
        cameras = cameras_at(camera.world_from_camera, camera.width, camera.height)
        return scene.view(replace(cameras, intrinsics=camera.intrinsics[None], numbers=np.array([number])))

    return cast


@pytest.fixture(scope="session")
def repaint():
    """`repaint(shot, change, look)` writes `change(position, colour)` as every frame of that look."""

    def write(shot, change, look="source"):
        for position in range(len(shot.cameras)):
            colour = read_colour(shot.colour_file(position))
            changed = np.broadcast_to(change(position, colour), colour.shape)
            write_colour(shot.colour_file(position, look), changed.clip(0, 255).astype(np.uint8))

    return write
