"""A shot's images on disk: sRGB colour as PNG, z-depth as EXR, and the mask of moving things as PNG."""

from pathlib import Path

import cv2
import numpy as np
import OpenEXR
from jaxtyping import Bool, Float, UInt8

from ..errors import UserError

Colour = UInt8[np.ndarray, "height width 3"]  # RGB
Depth = Float[np.ndarray, "height width"]  # positive and finite at every pixel
Mask = Bool[np.ndarray, "height width"]

DEPTH_LIMITS = (1e-4, 6e4)  # what half floats hold to three digits


def damaged(path: Path) -> UserError:
    return UserError(f"{path} is missing or damaged. Restore it, or make it again with --overwrite.")


def write_png(path: Path, pixels: np.ndarray, *options: int) -> None:
    # Python opens the file, because OpenCV cannot open every path on Windows.
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", pixels, options)[1].data)


def read_png(path: Path, mode: int) -> np.ndarray:
    encoded = np.fromfile(path, np.uint8) if path.is_file() else ()
    pixels = cv2.imdecode(np.asarray(encoded), mode) if len(encoded) else None
    if pixels is None:
        raise damaged(path)
    return pixels


def write_colour(path: Path, colour: Colour) -> None:
    write_png(path, cv2.cvtColor(colour, cv2.COLOR_RGB2BGR))


def read_colour(path: Path) -> Colour:
    return read_png(path, cv2.IMREAD_COLOR_RGB)


def write_mask(path: Path, mask: Mask) -> None:
    write_png(path, mask.astype(np.uint8), cv2.IMWRITE_PNG_BILEVEL, 1)


def read_mask(path: Path) -> Mask:
    return read_png(path, cv2.IMREAD_GRAYSCALE) > 0


def write_depth(path: Path, depth: Depth) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
    half = np.ascontiguousarray(depth.clip(*DEPTH_LIMITS), np.float16)
    OpenEXR.File(header, {"Y": half}).write(str(path))


def read_depth(path: Path) -> Depth:
    try:
        return OpenEXR.File(str(path)).channels()["Y"].pixels.astype(np.float32)
    except (RuntimeError, LookupError, ValueError) as error:
        raise damaged(path) from error
