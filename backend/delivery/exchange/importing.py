"""`import`: a shot from an RGB-D folder or a COLMAP model, in the coordinates that they came in."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from ...errors import UserError
from ...events import Event, Listener, counted
from ...files import digest, fingerprint
from ...footage.reading import Footage
from ...footage.sound import keep_sound
from ...geometry.fill import fill_depth
from ...overlap import background
from ...settings import SolveSettings
from ...shot.cameras import Cameras, write_cameras
from ...shot.folder import Shot, open_shot
from ...shot.images import Colour, read_mask, write_colour, write_depth, write_mask
from ...shot.making import already_made, measured_take, staged_shot
from ...shot.manifest import Manifest, write_manifest
from ...solve.levelling import upright_from_world
from ...solve.stage import solve_depth
from .capture import Capture, check_shape
from .colmap_reading import find_model, read_colmap
from .lenses import Size
from .rgbd import CAMERA_FILE, POSES_FILE, read_given_depth, read_rgbd

THREADS = 3


def import_shot(
    source: Path,
    folder: Path,
    settings: SolveSettings,
    device: torch.device,
    tell: Listener,
    images: Path | None = None,
    overwrite: bool = False,
) -> Shot:
    """Takes the depth that is given if every frame has some, and otherwise solves it."""
    capture = read_capture(source, images, tell)
    shot = made_shot(capture, source.resolve().name, folder, settings, device, tell, overwrite)
    if isinstance(capture.colour, Footage):
        keep_sound(capture.colour, shot, tell)
    return shot


def made_shot(
    capture: Capture, name: str, folder: Path, settings: SolveSettings, device: torch.device, tell: Listener,
    overwrite: bool,
) -> Shot:  # fmt: skip
    cameras = capture.cameras(settings.size)
    positions = cameras.positions_in(settings.frames)
    cameras = cameras.subset(positions)
    recipe = import_recipe(capture, settings)
    if already_made(folder, recipe, overwrite):
        return open_shot(folder)
    frames = capture.frames(positions, (cameras.width, cameras.height))
    given = sum(number in capture.depth_files for number in cameras.numbers.tolist())
    if given < len(cameras):
        if given:
            tell(Event("warning", f"Only {given} of {len(cameras)} frames have depth, so it is solved for them all."))
        return solve_depth(
            frames,
            cameras,
            folder,
            name=name,
            rate=capture.rate,
            recipe=recipe,
            settings=settings,
            device=device,
            tell=tell,
        )
    with staged_shot(folder) as shot:
        write_cameras(shot.cameras_file, cameras)
        write_images(shot, capture, cameras, counted(frames, "Importing frames", len(cameras), tell))
        bounds = sorted({0, *np.searchsorted(cameras.numbers, capture.cuts).tolist(), len(cameras)})
        takes = tuple(measured_take(shot, range(*span), "given") for span in pairwise(bounds))
        upright = upright_from_world(shot, max((take.positions for take in takes), key=len)).tolist()
        write_manifest(shot.manifest_file, Manifest(name, capture.rate, takes, recipe, upright_from_world=upright))
    return open_shot(folder)


def read_capture(source: Path, images: Path | None, tell: Listener) -> Capture:
    if not source.is_dir():
        raise UserError(f"{source} is not a folder. Choose an RGB-D folder or a COLMAP model.")
    model = find_model(source)
    if any((source / name).exists() for name in (CAMERA_FILE, POSES_FILE)) and not (model and images):
        if images:
            raise UserError(f"{source} is an RGB-D folder, which holds its own pictures. Leave out --images.")
        return read_rgbd(source)
    if model is None:
        raise UserError(
            f"{source} has neither {CAMERA_FILE} nor COLMAP's cameras.txt or cameras.bin. "
            "Choose an RGB-D folder or a COLMAP model."
        )
    return read_colmap(model, images, tell)


def import_recipe(capture: Capture, settings: SolveSettings) -> dict[str, Any]:
    lenses = [(lens.size, lens.intrinsics.tolist(), lens.terms, lens.fisheye) for lens in capture.lenses]
    cameras = [capture.numbers.tolist(), capture.world_from_camera.tolist(), lenses, capture.cuts, str(capture.rate)]
    # Arrays of one shape all have one size, so every file's content has to be read.
    files = (capture.depth_files, capture.moving_files)
    geometry = [{number: fingerprint(path) for number, path in paths.items()} for paths in files]
    return {"footage": capture.fingerprint(), "cameras": digest(cameras), "depth": digest(geometry), **asdict(settings)}


def write_images(shot: Shot, capture: Capture, cameras: Cameras, frames: Iterator[Colour]) -> None:
    size = cameras.width, cameras.height

    def write_frame(position: int, number: int, colour: Colour) -> None:
        path, moving = capture.depth_files[number], capture.moving_files.get(number)
        depth = fitted(path, read_given_depth(path), size)
        if not depth.any():
            raise UserError(f"{path} has no known depth at all. Remove its row from {POSES_FILE}.")
        mask = fitted(moving, read_mask(moving).astype(np.uint8), size) > 0 if moving else np.zeros_like(depth, bool)
        write_colour(shot.colour_file(position), colour)
        write_depth(shot.depth_file(position), fill_depth(torch.from_numpy(depth)).numpy())
        write_mask(shot.moving_file(position), mask)

    with background(THREADS) as later:
        for position, colour in enumerate(frames):
            later(write_frame, position, int(cameras.numbers[position]), colour)


def fitted(path: Path, plane: np.ndarray, size: Size) -> np.ndarray:
    """Scaled without blending, which would put points in the air between near and far."""
    check_shape(path, (plane.shape[1], plane.shape[0]), size)
    return cv2.resize(plane, size, interpolation=cv2.INTER_NEAREST_EXACT)
