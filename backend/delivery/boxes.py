"""Stereo and projection tags for MP4 and MOV (Spherical Video V2), which PyAV has no way to set."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

HEADER = struct.Struct(">I4s")
TO_SAMPLE_ENTRY = (b"trak", b"mdia", b"minf", b"stbl", b"stsd")  # the first track is the video
STSD_FIELDS, ENTRY_FIELDS = 8, 78  # bytes before the children
VERSION_0 = bytes(4)
QUARTER = 1 << 30  # as a 0.32 fraction
ST3D_MODES = {"tb": 1, "sbs": 2, "half-sbs": 2, "vr180": 2}


def box(kind: bytes, *parts: bytes) -> bytes:
    return HEADER.pack(HEADER.size + sum(map(len, parts)), kind) + b"".join(parts)


def layout_boxes(layout: str) -> bytes:
    stereo = box(b"st3d", VERSION_0, bytes([ST3D_MODES[layout]]))
    if layout != "vr180":
        return stereo
    front_half = box(b"equi", VERSION_0, struct.pack(">4I", 0, 0, QUARTER, QUARTER))  # top, bottom, left, right
    projection = box(b"proj", box(b"prhd", VERSION_0, bytes(12)), front_half)
    return stereo + box(b"sv3d", box(b"svhd", VERSION_0, b"Stereopaint\0"), projection)


def boxes_in(file: BinaryIO, start: int, stop: int) -> Iterator[tuple[bytes, int, int]]:
    """Each one's kind, start and end."""
    while start + HEADER.size <= stop:
        file.seek(start)
        size, kind = HEADER.unpack(file.read(HEADER.size))
        yield kind, start, start + size
        start += size


def first_box(file: BinaryIO, wanted: bytes, start: int, stop: int) -> tuple[int, int]:
    return next((begin, end) for kind, begin, end in boxes_in(file, start, stop) if kind == wanted)


def tag_layout(path: Path, layout: str) -> None:
    """The index grows into the free box that the muxer left after it, so no sample moves."""
    added, length = layout_boxes(layout), path.stat().st_size
    with path.open("r+b") as file:
        parents = [first_box(file, b"moov", 0, length)]
        free, free_end = first_box(file, b"free", parents[0][1], length)
        for kind in TO_SAMPLE_ENTRY:
            parents.append(first_box(file, kind, parents[-1][0] + HEADER.size, parents[-1][1]))
        parents.append(next(boxes_in(file, parents[-1][0] + HEADER.size + STSD_FIELDS, parents[-1][1]))[1:])
        children = list(boxes_in(file, parents[-1][0] + HEADER.size + ENTRY_FIELDS, parents[-1][1]))
        place = next((start for kind, start, _ in children if kind in (b"clap", b"pasp", b"btrt")), children[-1][2])
        file.seek(place)
        rest = file.read(free - place)
        file.seek(place)
        file.write(added + rest + HEADER.pack(free_end - free - len(added), b"free"))
        for start, end in parents:
            file.seek(start)
            file.write(struct.pack(">I", end - start + len(added)))
