"""`solve`: footage in, a whole shot out."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from ..errors import UserError
from ..events import Event, Listener, counted
from ..files import staged_folder
from ..footage.reading import Footage, open_footage
from ..overlap import THREADS, background, mapped
from ..prior.model import DepthPrior, load_prior
from ..settings import SolveSettings
from ..shot.cameras import Cameras, parse_frames, write_cameras
from ..shot.folder import Shot, open_shot
from ..shot.images import Colour, read_colour, write_colour
from ..shot.making import already_made, measured_take
from ..shot.manifest import Manifest, write_manifest
from ..shot.report import Report, write_report
from .cameras.cuts import split_at_cuts
from .cameras.solution import Solution, solve_take, under_given_cameras
from .cameras.tracker import Prepared, prepare, track
from .cameras.tracks import Tracks
from .depth.keyframes import choose_keyframes
from .depth.landmarks import Survey
from .depth.snippets import Stages
from .depth.take import read_keyframe, working_cameras, write_every_frame, write_keyframes
from .grading import graded
from .lens import Lens, lens_of, pinhole_cameras
from .levelling import evenly, footing, thumbnail, upright_from_world
from .picture import report_picture

SHORTEST_SIDE = 48


@dataclass(frozen=True)
class SolvedTake:
    positions: range
    solution: Solution
    cameras: Cameras
    lens: Lens | None  # none for cameras that were given


def solve(
    footage_path: Path, folder: Path, settings: SolveSettings, device: torch.device, tell: Listener,
    overwrite: bool = False, stages: Stages = Stages(),  # noqa: B008
) -> Shot:  # fmt: skip
    footage = open_footage(footage_path)
    first, last = parse_frames(settings.frames)
    numbers, size = footage.numbers(settings.frames), working_size(footage, settings.size)
    recipe = {"footage": footage.fingerprint, **asdict(settings), "frames": [first, last]}
    if already_made(folder, recipe, overwrite):
        return open_shot(folder)
    for note in footage.notes:
        tell(Event("note", note))
    prior = load_prior(settings.depth_model, device, tell)
    with staged_folder(folder) as draft:
        shot = Shot(draft)
        tracks = tracked(shot, footage.frames(first, last, size), len(numbers), tell)
        takes = solved_cameras(shot, tracks, first, size, settings.lens, tell)
        complete(shot, takes, Manifest(footage.name, footage.rate, (), recipe), prior, stages, tell)
    return open_shot(folder)


def solve_depth(
    frames: Iterable[Colour], cameras: Cameras, folder: Path, *, name: str, rate: Fraction, recipe: dict[str, Any],
    settings: SolveSettings, device: torch.device, tell: Listener,
) -> Shot:  # fmt: skip
    """A whole shot for known cameras, in their coordinates."""
    check_size(name, cameras.width, cameras.height)
    prior = load_prior(settings.depth_model, device, tell)
    with staged_folder(folder) as draft:
        shot = Shot(draft)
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


def complete(
    shot: Shot, takes: list[SolvedTake], manifest: Manifest, prior: DepthPrior, stages: Stages, tell: Listener
) -> None:
    """Adds the depth, the cameras, the report and the manifest to a shot that has its frames."""
    keyframes = [choose_keyframes(take.solution) for take in takes]
    with TemporaryDirectory(dir=shot.folder) as scratch:
        jobs = [
            DepthJob(shot, take, frames, Path(scratch, str(take.positions.start)))
            for take, frames in zip(takes, keyframes, strict=True)
        ]
        solving = (frame for job in jobs for frame in job.solve_keyframes(prior, stages))
        list(counted(solving, "Solving depth", sum(map(len, keyframes)), tell))
        cameras, scales = zip(*(job.levelled() for job in jobs), strict=True)
        writing = (frame for job, scale in zip(jobs, scales, strict=True) for frame in job.write_frames(scale))
        list(counted(writing, "Spreading depth", takes[-1].positions.stop, tell))
    arrays = {
        name: np.concatenate([getattr(part, name) for part in cameras])
        for name in ("numbers", "world_from_camera", "intrinsics")
    }
    write_cameras(shot.cameras_file, replace(cameras[0], **arrays))
    upright = np.eye(4) if takes[0].lens else upright_from_world(shot, takes[0].positions)
    measured = tuple(measured_take(shot, take.positions, take.solution.motion) for take in takes)
    write_manifest(
        shot.manifest_file,
        replace(manifest, takes=measured, depth_prior=prior.name, upright_from_world=upright.tolist()),
    )
    grades = [graded(take.solution, take.cameras.numbers, take.cameras.width) for take in takes]
    report = Report(tuple(grade for grade, _ in grades), tuple(span for _, weak in grades for span in weak))
    write_report(shot.report_file, report)
    write_colour(shot.report_picture, report_picture(shot, report, upright))


@dataclass(frozen=True)
class DepthJob:
    shot: Shot
    take: SolvedTake
    keyframes: list[int]
    folder: Path

    def solve_keyframes(self, prior: DepthPrior, stages: Stages) -> Iterator[int]:
        self.folder.mkdir()
        survey = Survey(self.take.solution, working_cameras(self.take.cameras), self.take.lens)
        return write_keyframes(self.shot, self.take.positions, survey, self.keyframes, prior, stages, self.folder)

    def levelled(self) -> tuple[Cameras, float]:
        """The take's final cameras, and what they scale its depth by. Given cameras keep their coordinates."""
        cameras, chosen = self.take.cameras, evenly(self.keyframes)
        if self.take.lens is None:
            return cameras, 1.0
        found = footing(
            cameras.subset(chosen), [thumbnail(1 / read_keyframe(self.folder, frame).disparity) for frame in chosen]
        )
        return found.applied_to(cameras), found.scale

    def write_frames(self, scale: float) -> Iterator[int]:
        cameras = working_cameras(self.take.cameras)
        return write_every_frame(self.shot, self.take.positions, cameras, self.keyframes, scale, self.folder)
