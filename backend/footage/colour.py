"""Bringing HDR, wide-gamut and transparent pixels to plain sRGB. Codes are those of ITU-T H.273."""

from functools import cache

import cv2
import numpy as np
from jaxtyping import Float, UInt8, UInt16

from ..shot.images import Colour

PQ, HLG = 16, 18
HDR_TRANSFERS = (PQ, HLG)
BT709, BT2020, DCI_P3, DISPLAY_P3 = 1, 9, 11, 12
P3_CORNERS = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
CORNERS = {  # the chromaticities of red, green and blue
    BT709: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    DCI_P3: P3_CORNERS,
    DISPLAY_P3: P3_CORNERS,
}
D65 = (0.3127, 0.3290)
PAPER_WHITE, HLG_PEAK, PQ_PEAK = 203.0, 1000.0, 10000.0  # in nits
HLG_GAMMA = 1.2
KNEE = 0.5  # of paper white: darker HDR tones are kept as they are
CODES = np.linspace(0, 1, 2**16)

Light = Float[np.ndarray, "height width 3"]  # linear RGB, with white at 1


def needs_conversion(transfer: int, primaries: int) -> bool:
    return transfer in HDR_TRANSFERS or (primaries in CORNERS and primaries != BT709)


def to_srgb(signal: UInt16[np.ndarray, "height width 3"], transfer: int, primaries: int) -> Colour:
    from_xyz, to_xyz = np.linalg.inv(xyz_from_rgb(BT709)), xyz_from_rgb(primaries if primaries in CORNERS else BT2020)
    light = linear_table(transfer).take(signal)
    if transfer == HLG:  # it encodes the scene's light, to which a display adds contrast
        light *= (HLG_PEAK / PAPER_WHITE * cv2.transform(light, to_xyz[1:2]) ** (HLG_GAMMA - 1))[..., None]
    light = cv2.transform(light, from_xyz @ to_xyz)
    return encoded(rolled_off(light) if transfer in HDR_TRANSFERS else light)


def xyz_from_rgb(primaries: int) -> Float[np.ndarray, "3 3"]:
    x, y = np.transpose([*CORNERS[primaries], D65])
    xyz = np.stack([x, y, 1 - x - y]) / y
    return xyz[:, :3] * np.linalg.solve(xyz[:, :3], xyz[:, 3])


@cache
def linear_table(transfer: int) -> Float[np.ndarray, "code"]:
    """The curves of BT.2100. Any other is read as sRGB, as it is in footage that needs no conversion."""
    if transfer == PQ:
        root = CODES ** (32 / 2523)
        light = ((root - 107 / 128).clip(0) / (2413 / 128 - 299 / 16 * root)) ** (8192 / 1305) * PQ_PEAK / PAPER_WHITE
    elif transfer == HLG:
        light = np.where(CODES <= 0.5, CODES**2 / 3, (np.exp((CODES - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    else:
        light = np.where(CODES <= 0.04045, CODES / 12.92, ((CODES + 0.055) / 1.055) ** 2.4)
    return light.astype(np.float32)


def rolled_off(light: Light) -> Light:
    """Bends the highlights towards 1. All three channels are scaled alike, which keeps the hue."""
    peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2]).clip(KNEE)
    return light * ((1 - (1 - KNEE) ** 2 / (peak + 1 - 2 * KNEE)) / peak)[..., None]


@cache
def srgb_table() -> UInt8[np.ndarray, "level"]:
    return np.rint(255 * np.interp(CODES, linear_table(BT709), CODES)).astype(np.uint8)


def encoded(light: Light) -> Colour:
    return srgb_table().take((light.clip(0, 1) * (len(CODES) - 1) + 0.5).astype(np.uint16))


def over_white(colour: Colour, alpha: UInt8[np.ndarray, "height width"]) -> Colour:
    """What is stored under transparent pixels is arbitrary, so it must not show."""
    return 255 - cv2.multiply(255 - colour, cv2.merge([alpha] * 3), scale=1 / 255)
