"""Scores a depth prior on single frames that have true depth."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from scipy.stats import rankdata

from backend.device import choose_device
from backend.events import ignore
from backend.footage.reading import open_footage
from backend.prior.model import load_prior


def scores(disparity: np.ndarray, depth: np.ndarray) -> tuple[float, float]:
    """The rank correlation, and the mean relative depth error after the best scale and shift."""
    disparity, depth = disparity[depth > 0], depth[depth > 0]
    terms = np.stack([disparity, np.ones_like(disparity)], 1)
    fitted = terms @ np.linalg.lstsq(terms * depth[:, None], np.ones_like(depth))[0]
    error = abs(1 / np.maximum(fitted, 0.5 / depth.max()) - depth) / depth
    return np.corrcoef(rankdata(disparity), rankdata(-depth))[0, 1], error.mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("depth", type=Path, help="a folder of NNNNNN.npy or 16-bit NNNNNN.png, 0 where unknown")
    parser.add_argument("--depth-model", default="builtin")
    arguments = parser.parse_args()
    prior, footage = load_prior(arguments.depth_model, choose_device(), ignore), open_footage(arguments.footage)
    truths, size = {int(path.stem): path for path in arguments.depth.iterdir()}, (footage.width, footage.height)
    results = {tokens: [] for tokens in (300, 600, 1300)}
    for number, frame in enumerate(footage.frames(0, max(truths), size)):
        if path := truths.get(number):
            depth = np.load(path) if path.suffix == ".npy" else np.asarray(Image.open(path)) / 1000
            for tokens, found in results.items():
                disparity = prior(torch.tensor(frame)[None], tokens).disparity[0].cpu().numpy()
                found.append(scores(cv2.resize(disparity, size), depth))
    for tokens, found in results.items():
        correlation, error = np.mean(found, 0)
        print(f"{tokens} patches, {len(found)} frames: rank correlation {correlation:.3f}, error {error:.3f}")


if __name__ == "__main__":
    main()
