"""Turns rendered views into camera-like pictures, and caches the frozen backbone's features of each."""

import argparse
import io
from pathlib import Path

import cv2
import numpy as np
import OpenEXR
import torch
from jaxtyping import Float, UInt8
from numpy.random import Generator
from PIL import Image
from safetensors.torch import save_file

from backend.device import choose_device
from backend.events import ignore
from backend.files import staged_file
from backend.prior.backbone import PATCH, network_input, patch_grid, tapped_features
from backend.prior.model import BUILTIN_BACKBONE, TAPS, read_weights
from backend.weights import hub_weights

Light = Float[np.ndarray, "height width 3"]  # linear
Disparity = Float[np.ndarray, "height width"]  # 0 for sky

SKY_DEPTH = 1e5


def read_view(path: Path) -> tuple[Light, Disparity]:
    channels = {
        name: channel.pixels for part in OpenEXR.File(str(path)).parts for name, channel in part.channels.items()
    }
    light, depth = channels["ViewLayer.Combined"][..., :3].astype(np.float32), channels["ViewLayer.Depth.Z"]
    return np.nan_to_num(light).clip(0, 100), np.where(depth < SKY_DEPTH, 1 / depth, 0)


def usable(light: Light, disparity: Disparity) -> bool:
    """Not inside an object, pressed against one, or looking only at the sky."""
    solid = disparity[disparity > 0]
    lit = (light.mean(2) > 0.004).mean() > 0.6
    return lit and solid.size > 0.1 * disparity.size and np.quantile(solid, 0.98) < min(14, 12 * np.median(solid))


def cropped(rng: Generator, light: Light, disparity: Disparity) -> tuple[Light, Disparity]:
    shape = np.array(disparity.shape)
    height, width = (shape * (rng.uniform(0.75, 1.1) + rng.normal(0, 0.03, 2)).clip(max=1)).astype(int)
    top, left = rng.integers(0, shape - [height, width] + 1)
    return light[top : top + height, left : left + width], disparity[top : top + height, left : left + width]


def through_lens(rng: Generator, light: Light, disparity: Disparity) -> Light:
    """Haze, shallow focus, shake, softness and vignetting."""
    if rng.random() < 0.4 and disparity.min() == 0:
        haze = (1 - np.exp(-1 / (np.maximum(disparity, 1e-3) * rng.uniform(200, 900)))) * (disparity > 0)
        light = light + haze[..., None] * (light[disparity == 0].mean(0) - light)
    if rng.random() < 0.25:
        defocus = cv2.GaussianBlur(abs(disparity / np.quantile(disparity, 0.92) - 1).clip(0, 1), (0, 0), 1)
        blurred = cv2.GaussianBlur(light, (0, 0), rng.uniform(1, 3.5))
        light = light + (1.5 * defocus[..., None]).clip(0, 1) * (blurred - light)
    if rng.random() < 0.15:
        end = rng.integers(0, 7, 2).tolist()
        streak = cv2.line(np.zeros((7, 7), np.float32), end, [6 - i for i in end], 1)
        light = cv2.filter2D(light, -1, streak / streak.sum())
    light = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.3, 0.7))
    rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in disparity.shape)
    return light * (1 - rng.uniform(0, 0.2) * (rows[:, None] + columns))[..., None]


def developed(rng: Generator, light: Light) -> UInt8[np.ndarray, "height width 3"]:
    """White balance, exposure, tone, saturation, noise and compression."""
    cast = light.mean((0, 1))
    light = light * (np.exp(rng.normal(0, 0.07, 3)) * (cast.mean() / cast) ** rng.uniform(0, 0.7)).astype(np.float32)
    light *= 0.32 * np.exp(rng.normal(0, 0.4)) / light.clip(max=np.quantile(light[::4, ::4], 0.9)).mean()
    image = (light / (1 + rng.uniform(0, 0.7) * light)).clip(0, 1) ** rng.uniform(0.42, 0.75)
    grey = image.mean(2, keepdims=True)
    image = grey + (image - grey) * (0 if rng.random() < 0.08 else rng.uniform(0.5, 1.2))
    image += rng.standard_normal(grey.shape, np.float32) * rng.uniform(0, 0.14) ** 2
    jpeg = io.BytesIO()
    Image.fromarray((image.clip(0, 1) * 255).astype(np.uint8)).save(jpeg, "JPEG", quality=int(rng.integers(45, 98)))
    return np.array(Image.open(jpeg))


def make_sample(view: Path, copy: int) -> tuple[torch.Tensor, torch.Tensor] | None:
    """The network's input and the true disparity at its size. Odd copies are mirrored."""
    light, disparity = read_view(view)
    rng = np.random.default_rng([*map(int, view.stem.split("-")), copy])
    # Few distinct grids, so that samples can be batched.
    tokens = round(disparity.size / PATCH**2 * rng.choice([0.7, 1.2], p=[0.6, 0.4]))
    grid = patch_grid(disparity.shape[0], disparity.shape[1], tokens)
    light, disparity = (np.ascontiguousarray(a[:, :: (-1) ** copy]) for a in cropped(rng, light, disparity))
    if not usable(light, disparity):
        return None
    image = torch.from_numpy(developed(rng, through_lens(rng, light, disparity)))
    pixels = network_input(image[None], *grid)
    return pixels, torch.from_numpy(cv2.resize(disparity, pixels.shape[:1:-1], interpolation=cv2.INTER_NEAREST_EXACT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("views", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--copies", type=int, default=2, help="differently augmented samples of each view")
    arguments = parser.parse_args()
    device = choose_device()
    backbone = read_weights(hub_weights(BUILTIN_BACKBONE, ignore), device)
    for view in sorted(arguments.views.glob("*.exr")):
        for copy in range(arguments.copies):
            path = arguments.out / f"{view.stem}-{copy}.safetensors"
            if not path.exists() and (sample := make_sample(view, copy)):
                features = torch.cat(tapped_features(backbone, sample[0].to(device), TAPS)).permute(0, 2, 3, 1)
                with staged_file(path) as draft:
                    save_file({"features": features.bfloat16().contiguous(), "disparity": sample[1].half()}, draft)


if __name__ == "__main__":
    main()
