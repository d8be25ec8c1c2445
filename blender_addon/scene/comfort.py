"""Comfortable stereo for any camera, from the depth that it sees of a shot."""

from dataclasses import replace
from itertools import groupby
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...backend.errors import UserError
from ...backend.shot.folder import Shot
from ...backend.stereo import Rig, comfortable_rig
from .camera import set_stereo
from .frames import check_files, load_image
from .path import Step, walk
from .placed import Placed, held
from .viewpoint import checked_camera

SAMPLED_FRAMES = 8  # of each take
SAMPLED_PIXELS = 120  # along a frame's longer side
NEAR_AND_FAR = (2, 98)


def make_comfortable(context: Any, placed: Placed, budget: float) -> None:
    """Each take has one near and one far depth, so the stereo is steady within it and starts afresh at a cut."""
    shot, camera = placed.shot, checked_camera(context.scene.camera)
    steps = [step for step in walk(context, placed) if step.camera == camera]
    rigs, cuts = [], []
    for take, group in groupby(steps, lambda step: shot.manifest.take_at(held(shot, step.elapsed))):
        run = list(group)
        sampled = [run[index] for index in np.unique(np.linspace(0, len(run) - 1, SAMPLED_FRAMES).astype(int))]
        depths = np.concatenate([depths_in_view(shot, step) for step in sampled])
        if not len(depths):
            raise UserError(f"{camera.name} does not see the shot from frame {run[0].frame} on. Point it at the cloud.")
        near, far = np.percentile(depths, NEAR_AND_FAR)
        for step in run:
            rig = comfortable_rig(
                replace(take, near=near, far=far), step.view.intrinsics[0, 0] / step.view.width, budget
            )
            rigs.append(Rig(rig.separation * step.scale, rig.convergence * step.scale))
        cuts.append(len(rigs))
    if not rigs:
        raise UserError(f"Markers give every frame to other cameras than {camera.name}. Go to a frame in the range.")
    set_stereo(camera.data, rigs, np.array([step.frame for step in steps]), cuts)


def depths_in_view(shot: Shot, step: Step) -> NDArray[np.float64]:
    """Of a sample of the current frame's points."""
    position, view = held(shot, step.elapsed), step.view
    depth = read_depth(shot, position)
    stride = max(max(depth.shape) // SAMPLED_PIXELS, 1)
    rows, columns = np.mgrid[: depth.shape[0] : stride, : depth.shape[1] : stride].reshape(2, -1)
    focal, centre = np.split(shot.cameras.intrinsics[position], 2)
    rays = np.column_stack([(np.column_stack([columns, rows]) - centre) / focal, np.ones(len(rows))])
    view_from_frame = np.linalg.inv(view.world_from_camera[0]) @ shot.cameras.world_from_camera[position]
    points = rays * depth[rows, columns, None] @ view_from_frame[:3, :3].T + view_from_frame[:3, 3]
    points = points[points[:, 2] > 0]
    focal, centre = np.split(view.intrinsics[0], 2)
    pixels = points[:, :2] / points[:, 2:] * focal + centre + 0.5
    return points[((pixels > 0) & (pixels < (view.width, view.height))).all(1), 2]


def read_depth(shot: Shot, position: int) -> NDArray[np.float32]:
    check_files(shot.depth_file(position))
    image: Any = load_image(shot.depth_file(position), "depth", "FILE", is_data=True)
    pixels = np.empty((*reversed(image.size), image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(image)
    return pixels[::-1, :, 0]
