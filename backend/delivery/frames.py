"""Delivering frames as an H.264 video or as a folder of PNGs. Both are marked, so they can be told from others."""

import itertools
import struct
import zlib
from collections.abc import Iterable, Sequence
from fractions import Fraction
from pathlib import Path

import av
import av.error
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from ..errors import UserError
from ..files import digest, staged_file
from ..footage.decoding import BT709_MATRIX, SCALING, local_url, open_container
from ..overlap import background
from ..shot.folder import frame_file
from ..shot.images import Colour
from .destination import check_destination, in_the_way, staged_additions

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
X264_OPTIONS = {"preset": "veryfast", "crf": "16"}
PNG_HEADER_BYTES = 33  # the signature and the IHDR chunk, which must come first
PNG_THREADS = 4


def is_video(out: Path) -> bool:
    return out.suffix.lower() in CONTAINERS


def check_output(out: Path) -> None:
    """Raises if frames cannot be delivered there, even with `overwrite`."""
    if out.suffix and not is_video(out) and not out.is_dir():
        raise UserError(
            f"{out} ends in {out.suffix}, which cannot be written. "
            f"End it in one of {', '.join(CONTAINERS)} for a video, or leave the suffix off for a folder of PNGs."
        )
    check_destination(out, is_folder=not is_video(out))


def check_replaceable(out: Path, numbers: Iterable[int]) -> None:
    """Raises if delivering these frames would replace anything but our own earlier output."""
    is_ours = is_our_video if is_video(out) else is_our_png
    for path in [out] if is_video(out) else (frame_file(out, number) for number in numbers):
        if path.exists() and path.stat().st_size and not is_ours(path):
            raise in_the_way(path)


def write_frames(
    out: Path, frames: Iterable[Colour], numbers: Sequence[int], rate: Fraction, overwrite: bool = False
) -> None:
    """Checks `out` before it asks for the first frame, and changes nothing there until it has had the last."""
    check_output(out)
    if not overwrite:
        check_replaceable(out, numbers)
    if is_video(out):
        write_video(out, frames, rate)
        return
    with staged_additions(out, f"{numbers[0]}-{numbers[-1]}") as draft, background(PNG_THREADS) as later:
        for number, colour in zip(numbers, frames, strict=True):
            later(write_marked_png, frame_file(draft, number), colour)


def video_mark(out: Path) -> str:
    """Tied to the name, because editors carry tags over to the copies that they save."""
    return f"Stereopaint {digest(out.name)}"


def is_our_video(path: Path) -> bool:
    try:
        with open_container(path) as container:
            return video_mark(path) in container.metadata.values()
    except av.error.FFmpegError:
        return False


def write_video(out: Path, frames: Iterable[Colour], rate: Fraction) -> None:
    frames = iter(frames)
    first = next(frames)
    kind, converter = CONTAINERS[out.suffix.lower()], VideoReformatter()
    options = {} if kind == "matroska" else {"movflags": "+faststart"}
    with staged_file(out) as draft, av.open(local_url(draft), "w", kind, container_options=options) as container:
        container.metadata["comment"] = video_mark(out)
        stream = container.add_stream("libx264", rate, X264_OPTIONS)
        assert isinstance(stream, av.VideoStream)
        stream.height, stream.width = even_sized(first).shape[:2]
        stream.pix_fmt, stream.thread_type = "yuv420p", "FRAME"
        stream.colorspace, stream.color_range = BT709_MATRIX, ColorRange.MPEG
        stream.color_primaries, stream.color_trc = ColorPrimaries.BT709, ColorTrc.BT709

        def encode(position: int, colour: Colour) -> None:
            frame = converter.reformat(
                av.VideoFrame.from_ndarray(even_sized(colour), "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                interpolation=SCALING,
            )
            frame.pts, frame.time_base = position, 1 / rate
            container.mux(stream.encode(frame))

        with background() as later:
            for position, colour in enumerate(itertools.chain([first], frames)):
                later(encode, position, colour)
        container.mux(stream.encode())


def even_sized(colour: Colour) -> Colour:
    """Players need colour at half resolution, and so even sides. An odd side repeats its last pixel."""
    height, width = colour.shape[:2]
    return np.pad(colour, ((0, height % 2), (0, width % 2), (0, 0)), "edge")


def png_mark(body: bytes) -> bytes:
    """A text chunk with a checksum of all that follows it, so a frame that someone has retouched is no longer ours."""
    chunk = b"tEXtSoftware\0Stereopaint %08x" % zlib.crc32(body)
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))


def is_our_png(path: Path) -> bool:
    marked = path.read_bytes()[PNG_HEADER_BYTES:]
    return marked.startswith(png_mark(marked[len(png_mark(b"")) :]))


def write_marked_png(path: Path, colour: Colour) -> None:
    encoded = cv2.imencode(".png", cv2.cvtColor(colour, cv2.COLOR_RGB2BGR))[1].tobytes()
    header, body = encoded[:PNG_HEADER_BYTES], encoded[PNG_HEADER_BYTES:]
    path.write_bytes(header + png_mark(body) + body)
