"""The render stage: a look, seen along a camera path, as a video or pictures."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from math import isclose
from pathlib import Path

import numpy as np
import torch

from ..delivery import formats
from ..delivery.frames import check_output, check_replaceable, write_sequence
from ..delivery.planes import Picture
from ..delivery.soundtrack import Soundtrack, soundtrack
from ..delivery.video import Encoding, write_video
from ..device import compute_alone
from ..events import Event, Listener, counted
from ..overlap import THREADS, mapped
from ..photo.behind import ensure_behind
from ..settings import RenderSettings
from ..shot.cameras import Cameras
from ..shot.folder import Shot
from ..shot.images import Depth, read_colour
from ..stereo import layout_suffix
from .clouds import Camera, camera_at, takes_hidden_layer
from .layouts import Anaglyph, HalfSideBySide, Layout, LookingGlass, TopBottom
from .paths import CameraPath, camera_path
from .rigs import Rigs
from .scenery import Scenery, View
from .sphere import HalfSphere

Frame = tuple[Picture, Depth | None]

PIXELS_AT_ONCE = 2 * 3840 * 2160


def render(
    shot: Shot, out: Path, look: str, settings: RenderSettings, device: torch.device, tell: Listener,
    cameras: Cameras | None = None, overwrite: bool = False, rate: Fraction | None = None,
) -> None:  # fmt: skip
    """Each frame depends only on the shot and the whole path, so any range renders as it does within the whole."""
    formats.check_settings(out, settings)
    check_output(out)
    formats.check_path(settings, len(shot.cameras), cameras is not None)
    look, layout = shot.choose_look(look), chosen_layout(shot, out, settings)
    path = camera_path(shot, settings, cameras, formats.is_video(out))
    path = replace(path, cameras=layout.sized(path.cameras, *formats.parse_resolution(settings.resolution)))
    rows = path.cameras.positions_in(settings.frames)
    numbers = path.cameras.numbers[rows].tolist()
    if not overwrite:
        check_replaceable(out, numbers, settings.depth)
    if path.cameras is shot.cameras and settings.layout == "mono" and not (settings.transparent or settings.depth):
        frames = mapped(lambda position: (read_colour(shot.colour_file(position, look)), None), rows)
    else:
        if takes_hidden_layer(shot, look):
            ensure_behind(shot, device, look)
        frames = drawn_frames(Scenery(shot, look, device), Rigs(shot, path, settings), path, rows, layout, settings)
    frames = counted(frames, "Rendering", len(rows), tell)
    if formats.is_video(out):
        sound = None if settings.silent else soundtrack(shot, path.cameras.numbers, rows)
        rate, sound = retimed(shot.manifest.rate, rate, sound, tell)
        pictures = (picture for picture, _ in frames)
        write_video(out, pictures, len(rows), rate, Encoding(settings.codec, settings.layout, sound))
    else:
        write_sequence(out, frames, numbers)
    if settings.layout == "quilt" and not formats.named_quilt(out):
        fx, fy = path.cameras.intrinsics[0, :2]
        suffix = layout_suffix("quilt", path.cameras.width / fx / (path.cameras.height / fy))
        tell(Event("note", f"Looking Glass reads a quilt's grid from its file's name. End that in {suffix}."))


def retimed(
    filmed: Fraction, asked: Fraction | None, sound: Soundtrack | None, tell: Listener
) -> tuple[Fraction, Soundtrack | None]:
    """A rate such as 29.97 means the filmed one, rounded."""
    if not asked or isclose(asked, filmed, rel_tol=1e-4):
        return filmed, sound
    if sound:
        tell(Event("warning", f"At {float(asked):g} frames a second the sound would not fit, so it is left out."))
    return asked, None


def chosen_layout(shot: Shot, out: Path, settings: RenderSettings) -> Layout:
    if settings.layout == "quilt":
        return LookingGlass(formats.quilt_for(out))
    if settings.layout == "vr180":
        return HalfSphere(shot.manifest.upright_from_world, formats.LARGEST_H264 // (1 + (settings.codec == "h264")))
    return {"half-sbs": HalfSideBySide, "tb": TopBottom, "anaglyph": Anaglyph}.get(settings.layout, Layout)()


def drawn_frames(
    scenery: Scenery, rigs: Rigs, path: CameraPath, rows: range, layout: Layout, settings: RenderSettings
) -> Iterator[Frame]:
    """Several frames are drawn at once, as far as memory allows, and each is packed in the background."""

    def drawn(row: int) -> tuple[list[View], list[Camera]]:
        camera = camera_at(path.cameras, row)
        eyes = [camera] if settings.layout == "mono" else layout.eyes(camera, rigs.at(row))
        return scenery.views(eyes, int(path.moments[row]), settings.transparent, path.is_steadied), eyes

    def picture_of(view: View) -> np.ndarray:
        picture = torch.cat([view.colour, view.seen[..., None]], 2) if settings.transparent else view.colour
        return picture.cpu().numpy()

    def packed(item: tuple[list[View], list[Camera]]) -> Frame:
        views, eyes = item
        depth = layout.packed([view.depth.cpu().numpy() for view in views], eyes) if settings.depth else None
        return layout.packed([picture_of(view) for view in views], eyes), depth

    pixels = max(cameras.width * cameras.height for cameras in (path.cameras, scenery.shot.cameras))
    threads = min(THREADS, len(rows), PIXELS_AT_ONCE // pixels)
    return mapped(packed, mapped(drawn, rows, threads, compute_alone) if threads > 1 else map(drawn, rows))
