"""Encoding a video, with its sound and its tags. It is marked, so that it can be told from others."""

import heapq
import itertools
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import av.error
import numpy as np
from av.container import OutputContainer
from jaxtyping import Float

from ..errors import UserError
from ..files import digest, staged_file
from ..footage.decoding import local_url, open_container
from ..overlap import mapped
from .boxes import ST3D_MODES, tag_layout
from .formats import CONTAINERS, check_frame_size, chosen_codec
from .planes import BT709_TAGS, Picture, even_sized, yuv_frame
from .soundtrack import Soundtrack, sound_packets

# Chroma is sited between the pixels, and kept finer than usual, since one step of it is two levels of blue.
X264, X265 = "chromaloc=1:chroma-qp-offset=-3", "chromaloc=1:cbqpoffs=-4:crqpoffs=-4:log-level=none"
ENCODERS = {
    "h264": ("libx264", {"preset": "veryfast", "crf": "16", "x264-params": X264}),
    "hevc": ("libx265", {"preset": "ultrafast", "crf": "16", "x265-params": X265}),
    "prores": ("prores_aw", {"profile": "4"}),  # 4444
}
FINE_TICK = Fraction(1, 120_000)  # seconds, for lengths and irregular frames: it divides a frame of every usual rate
SMALLEST_HEVC = 16
FEWEST_REORDERED = 3  # frames: with fewer, x265 leaves its decoding times uninitialised
FRAME_PACKING = {1: 4, 2: 3}  # H.264's codes and Matroska's names, by st3d's modes
MATROSKA_MODES = {1: "top_bottom", 2: "left_right"}
# Room for the index, before the samples. No packet needs more than 45 bytes, and sound has under 50 packets a second.
INDEX_BYTES, INDEX_BYTES_A_PACKET, SOUND_PACKETS_A_SECOND = 8192, 64, 50


@dataclass(frozen=True)
class Encoding:
    codec: str = "auto"
    layout: str = "mono"
    sound: Soundtrack | None = None


def video_mark(out: Path) -> str:
    """Tied to the name, because editors carry tags over to the copies that they save."""
    return f"Stereopaint {digest(out.name)}"


def is_our_video(path: Path) -> bool:
    try:
        with open_container(path) as container:
            return video_mark(path) in container.metadata.values()
    except av.error.FFmpegError:
        return False


def write_video(out: Path, pictures: Iterable[Picture], count: int, rate: Fraction, encoding: Encoding) -> None:
    pictures = iter(pictures)
    first, kind, sound = even_sized(next(pictures)), CONTAINERS[out.suffix.lower()], encoding.sound
    codec = chosen_codec(out, encoding.codec, max(first.shape[:2]))
    times = sound.times - sound.times[0] if sound else np.arange(count + 1) / float(rate)
    room = INDEX_BYTES + INDEX_BYTES_A_PACKET * (count + round(SOUND_PACKETS_A_SECOND * times[-1]) * bool(sound))
    options = {} if kind == "matroska" else {"moov_size": str(room), "movie_timescale": str(FINE_TICK.denominator)}
    with staged_file(out) as draft:
        with av.open(local_url(draft), "w", kind, container_options=options) as container:
            container.metadata["comment"] = video_mark(out)
            stream = add_video(container, codec, rate, first, encoding.layout)
            audio = sound_packets(container, sound, "pcm_s24le" if codec == "prores" else "aac") if sound else ()
            # The encoder's thread must end before the container closes, whatever fails.
            with closing(picture_packets(stream, itertools.chain([first], pictures), times, rate)) as video:
                for packet in heapq.merge(video, audio, key=lambda p: float((p.dts or 0) * (p.time_base or 0))):
                    container.mux(packet)
        if kind != "matroska" and encoding.layout in ST3D_MODES:
            tag_layout(draft, encoding.layout)


def picture_packets(
    stream: av.VideoStream, pictures: Iterable[Picture], times: Float[np.ndarray, " boundary"], rate: Fraction
) -> Generator[av.Packet]:
    """Converts and encodes in the background, while the next pictures are made."""
    beats = times * float(rate)
    tick = stream.codec_context.time_base = 1 / rate if np.abs(beats - np.rint(beats)).max() < 1e-3 else FINE_TICK
    order = np.arange(len(times))  # each frame gets at least one tick
    stamps = (np.maximum.accumulate(np.rint(times / float(tick)).astype(int) - order) + order).tolist()
    durations = {start: stop - start for start, stop in itertools.pairwise(stamps)}
    if len(durations) < FEWEST_REORDERED:
        stream.codec_context.max_b_frames = 0

    def encode(stamped: tuple[int, Picture] | None) -> list[av.Packet]:
        if stamped is None:
            return stream.encode(None)
        frame = yuv_frame(stamped[1], str(stream.pix_fmt))
        frame.pts, frame.time_base = stamped[0], tick
        return stream.encode(frame)

    for packets in mapped(encode, itertools.chain(zip(durations, pictures, strict=True), [None])):
        for packet in packets:
            packet.duration = durations[packet.pts or 0]
            yield packet


def add_video(container: OutputContainer, codec: str, rate: Fraction, sample: Picture, layout: str) -> av.VideoStream:
    (height, width, channels), mode = sample.shape, ST3D_MODES.get(layout)
    check_frame_size(width, height)
    if codec == "hevc" and min(height, width) < SMALLEST_HEVC:
        raise UserError(f"HEVC cannot hold a frame as small as {width}x{height}. Choose a larger --resolution.")
    name, options = ENCODERS[codec]
    if codec == "h264" and mode:
        options = options | {"x264-params": f"{options['x264-params']}:frame-packing={FRAME_PACKING[mode]}"}
    # ProRes 422 would be smaller, but FFmpeg's default decoding makes it two levels too dark.
    pixel_format = "yuv420p" if codec != "prores" else "yuva444p10le" if channels == 4 else "yuv444p10le"
    stream = container.add_stream(name, rate, options)
    assert isinstance(stream, av.VideoStream)
    stream.height, stream.width, stream.pix_fmt, stream.thread_type = height, width, pixel_format, "FRAME"
    stream.codec_context.sample_aspect_ratio = Fraction(1)
    for key, tag in BT709_TAGS.items():
        setattr(stream, key, tag)
    if container.format.name == "matroska":
        stream.metadata.update({"stereo_mode": MATROSKA_MODES[mode]} if mode else {})
    elif codec == "hevc":
        stream.codec_context.codec_tag = "hvc1"  # Apple's players refuse the default, hev1
    return stream
