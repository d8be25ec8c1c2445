"""PNG and EXR files that carry their own checksum, so that ours can be told from others and from changed ones."""

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import OpenEXR

from ..shot.images import Depth
from .planes import Picture

PNG_HEADER_BYTES = 33  # the signature and the IHDR chunk, which must come first


def png_mark(body: bytes) -> bytes:
    """A text chunk with a checksum of all that follows it, so a frame that someone has retouched is no longer ours."""
    chunk = b"tEXtSoftware\0Stereopaint %08x" % zlib.crc32(body)
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))


def marked_png(encoded: bytes) -> bytes:
    header, body = encoded[:PNG_HEADER_BYTES], encoded[PNG_HEADER_BYTES:]
    return header + png_mark(body) + body


def is_our_png(path: Path) -> bool:
    marked = path.read_bytes()[PNG_HEADER_BYTES:]
    return marked.startswith(png_mark(marked[len(png_mark(b"")) :]))


def write_marked_png(path: Path, picture: Picture) -> None:
    order = cv2.COLOR_RGBA2BGRA if picture.shape[2] == 4 else cv2.COLOR_RGB2BGR
    path.write_bytes(marked_png(cv2.imencode(".png", cv2.cvtColor(picture, order))[1].tobytes()))


def exr_mark(depth: Depth) -> str:
    return f"Stereopaint {zlib.crc32(depth.tobytes()):08x}"


def is_our_exr(path: Path) -> bool:
    try:
        file = OpenEXR.File(str(path))
        return list(file.channels()) == ["Y"] and file.header().get("software") == exr_mark(file.channels()["Y"].pixels)
    except (RuntimeError, LookupError, ValueError):
        return False


def write_marked_exr(path: Path, depth: Depth) -> None:
    depth = np.ascontiguousarray(depth, np.float32)
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage, "software": exr_mark(depth)}
    OpenEXR.File(header, {"Y": depth}).write(str(path))
