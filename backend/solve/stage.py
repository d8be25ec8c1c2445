"""`solve`: footage in, a whole shot out."""

from collections.abc import Iterable
from dataclasses import asdict
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import UserError
from ..events import Event, Listener, counted
from ..footage.reading import Footage, open_footage
from ..footage.sound import keep_sound
from ..overlap import THREADS, background, mapped
from ..prior.model import load_prior
from ..settings import SolveSettings
from ..shot.cameras import Cameras, parse_frames
from ..shot.folder import Shot, open_shot
from ..shot.images import Colour, read_colour, write_colour
from ..shot.making import already_made, staged_shot
from ..shot.manifest import Manifest
from .cameras.cuts import split_at_cuts
from .cameras.solution import solve_take, under_given_cameras
from .cameras.tracker import Prepared, prepare, track
from .cameras.tracks import Tracks
from .completing import SolvedTake, complete
from .depth.snippets import Stages
from .lens import Lens, lens_of, pinhole_cameras

SHORTEST_SIDE = 48


def solve(
    source: Path | Footage, folder: Path, settings: SolveSettings, device: torch.device, tell: Listener,
    overwrite: bool = False, stages: Stages = Stages(),  # noqa: B008
) -> Shot:  # fmt: skip
    footage = source if isinstance(source, Footage) else open_footage(source)
    first, last = parse_frames(settings.frames)
    numbers, size = footage.numbers(settings.frames), working_size(footage, settings.size)
    recipe = {"footage": footage.fingerprint, **asdict(settings), "frames": [first, last]}
    if already_made(folder, recipe, overwrite):
        keep_sound(footage, shot := open_shot(folder), tell)
        return shot
    for note in footage.notes:
        tell(Event("note", note))
    prior = load_prior(settings.depth_model, device, tell)
    with staged_shot(folder) as shot:
        tracks = tracked(shot, footage.frames(first, last, size), len(numbers), tell)
        takes = solved_cameras(shot, tracks, first, size, settings.lens, tell)
        complete(shot, takes, Manifest(footage.name, footage.rate, (), recipe), prior, stages, tell)
    keep_sound(footage, shot := open_shot(folder), tell)  # outside the draft: trouble with it must not cost the solve
    return shot


def solve_depth(
    frames: Iterable[Colour], cameras: Cameras, folder: Path, *, name: str, rate: Fraction, recipe: dict[str, Any],
    settings: SolveSettings, device: torch.device, tell: Listener,
) -> Shot:  # fmt: skip
    """A whole shot for known cameras, in their coordinates."""
    check_size(name, cameras.width, cameras.height)
    prior = load_prior(settings.depth_model, device, tell)
    with staged_shot(folder) as shot:
        solution = under_given_cameras(tracked(shot, frames, len(cameras), tell), cameras)
        take = SolvedTake(range(len(cameras)), solution, cameras, None)
        complete(shot, [take], Manifest(name, rate, (), recipe), prior, Stages(), tell)
    return open_shot(folder)


def working_size(footage: Footage, longest: int) -> tuple[int, int]:
    scale = min(longest / max(footage.width, footage.height), 1)
    size = round(footage.width * scale), round(footage.height * scale)
    check_size(footage.name, *size)
    return size


def check_size(name: str, width: int, height: int) -> None:
    if min(width, height) < SHORTEST_SIDE:
        raise UserError(f"{name} is too small to solve at {width}x{height}. Each side needs {SHORTEST_SIDE} pixels.")


def tracked(shot: Shot, frames: Iterable[Colour], total: int, tell: Listener) -> Tracks:
    """Writes the source look on the way."""

    def keep(numbered: tuple[int, Colour]) -> Prepared:
        write_colour(shot.colour_file(numbered[0]), numbered[1])
        return prepare(numbered[1])

    return track(counted(mapped(keep, enumerate(frames), THREADS), "Tracking", total, tell))


def solved_cameras(
    shot: Shot, tracks: Tracks, first: int, size: tuple[int, int], lens_mm: float, tell: Listener
) -> list[SolvedTake]:
    spans, takes = split_at_cuts(tracks), []
    focal = lens_mm / 36 * max(tracks.width, tracks.height) or None
    total, done = int(tracks.is_keyframe.sum() * 1.5) + 1, count(1)  # the last third is the final adjustment

    def step_done() -> None:
        tell(Event("progress", "Solving cameras", min(next(done), total - 1), total))

    step_done()
    for span in spans:
        files = [shot.colour_file(position) for position in span]
        solution = solve_take(
            tracks.within(span), focal, lambda frame, files=files: prepare(read_colour(files[frame])), step_done
        )
        lens = lens_of(solution, *size)
        if lens.is_straightened:
            straighten(files, lens)
        takes.append(SolvedTake(span, solution, pinhole_cameras(solution, lens, first + np.array(span)), lens))
    tell(Event("progress", "Solving cameras", total, total))
    return takes


def straighten(files: list[Path], lens: Lens) -> None:
    with background(THREADS) as later:
        for frame, file in enumerate(files):
            later(lambda frame, file: write_colour(file, lens.straightened(read_colour(file), frame)), frame, file)
