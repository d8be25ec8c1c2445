"""A shot's cameras as one animated Blender camera. The change of axes and of lens units is made here alone."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from ...backend.shot.cameras import Cameras
from ...backend.shot.folder import Shot
from ...backend.stereo import comfortable_rig
from ..versions import animation_curves

CAMERA_FROM_BLENDER = np.diag([1.0, -1.0, -1.0])  # a shot's camera has y down and z forward; Blender's, y up and z back
LONGER_SIDE = 36  # of the sensor, in mm, as in the solve report
NEAR_CLIP = 0.02  # of the nearest take's near depth
FAR_CLIP = 1e5  # beyond any depth that a shot can hold


def pixel_aspect(cameras: Cameras) -> float:
    """A pixel's height over its width. Blender has one for the whole scene."""
    return float(np.median(cameras.intrinsics[:, 0] / cameras.intrinsics[:, 1]))


def make_camera(shot: Shot, first_frame: int) -> bpy.types.Object:
    cameras, takes = shot.cameras, shot.manifest.takes
    width, height = cameras.width, cameras.height
    # Blender measures clipping and stereo in the scene's units, whatever the parent's scale.
    scale = float(np.cbrt(np.linalg.det(shot.manifest.upright_from_world)))
    lens: Any = bpy.data.cameras.new(f"{shot.manifest.name} camera")
    # Off-axis stereo converges at the wrong depth with any other fit.
    lens.sensor_fit, lens.sensor_width = "HORIZONTAL", LONGER_SIDE * width / max(width, height)
    lens.clip_start, lens.clip_end = NEAR_CLIP * scale * min(take.near for take in takes), FAR_CLIP * scale
    lens.display_size, lens.passepartout_alpha = lens.clip_start * 10, 1
    lens.stereo.convergence_mode, lens.stereo.pivot = "OFFAXIS", "CENTER"
    camera = bpy.data.objects.new(lens.name, lens)
    camera.rotation_mode = "QUATERNION"

    focal, _, centre_x, centre_y = cameras.intrinsics.T
    rigs = [comfortable_rig(take, float(np.median(focal[take.positions])) / width) for take in takes]
    rigs = [rig for rig, take in zip(rigs, takes, strict=True) for _ in take.positions]
    pose = {"location": cameras.world_from_camera[:, :3, 3], "rotation_quaternion": quaternions(cameras)}
    optics = {
        "lens": focal / width * lens.sensor_width,
        "shift_x": ((width - 1) / 2 - centre_x) / width,
        "shift_y": (centre_y - (height - 1) / 2) * pixel_aspect(cameras) / width,
        "stereo.interocular_distance": np.array([rig.separation * scale for rig in rigs]),
        "stereo.convergence_distance": np.array([rig.convergence * scale for rig in rigs]),
    }
    for owner, channels in (camera, pose), (lens, optics):
        animate(owner, channels, first_frame, cuts=[take.stop for take in takes])
    return camera


def quaternions(cameras: Cameras) -> NDArray[np.float64]:
    """q and -q are one rotation. Each takes the sign nearer the last, or the camera would spin between two frames."""
    turns = cameras.world_from_camera[:, :3, :3] @ CAMERA_FROM_BLENDER
    values = np.array([Matrix(turn.tolist()).to_quaternion()[:] for turn in turns])
    flips = np.where((values[1:] * values[:-1]).sum(1) < 0, -1, 1)
    values[1:] *= np.cumprod(flips)[:, None]
    return values


def animate(owner: Any, channels: dict[str, NDArray[np.float64]], first_frame: int, cuts: list[int]) -> None:
    """Keys every frame. The key before a cut holds, so that motion blur does not sweep into the next take."""
    for path in channels:
        owner.keyframe_insert(path, frame=first_frame)
    for curve in animation_curves(owner):
        values = channels[curve.data_path]
        values = values.reshape(len(values), -1)[:, curve.array_index]
        keys = curve.keyframe_points
        keys.add(len(values) - 1)
        keys.foreach_set("co", np.stack([first_frame + np.arange(len(values)), values], 1).ravel())
        for key in keys:
            key.interpolation = "LINEAR"
        for cut in cuts:
            keys[cut - 1].interpolation = "CONSTANT"
        curve.update()
