"""Fitting the per-clip network to a snippet of keyframes."""

from itertools import cycle

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from ...descent import Adam, descend
from .keyframes import Keyframe, at
from .losses import Samples, flow_loss, geometric_loss, photometric_loss
from .network import OWN_GRID, Atlas, ClipNetwork, corrected, stacked
from .pairs import Pair

BATCHES, BATCH, PHOTOMETRIC_BATCH = 10, 256, 48  # pixels of each pair
LANDMARKS = 256  # of each keyframe
RATE, BETAS = 0.007, (0.8, 0.99)
WEIGHTS = {"flow": 1.0, "photometric": 1.0, "geometric": 2.0, "landmarks": 1.0, "smooth": 1.0, "size": 0.02}


def prior_maps(keyframe: Keyframe, is_settled: bool) -> Float[np.ndarray, "2 height width"]:
    """Log disparity and its local relief. A settled keyframe shows its result, and takes no correction."""
    log = np.log(keyframe.disparity if is_settled else keyframe.prior)
    ground = (~keyframe.sky).astype(np.float32)
    around = cv2.blur(log * ground, (25, 25)) / (cv2.blur(ground, (25, 25)) + 1e-6)
    return np.stack([log, (log - around).clip(-0.7, 0.7) * ground])


def sampled(pairs: list[Pair], priors: dict[Keyframe, np.ndarray], device: torch.device) -> Samples:
    random, rows = np.random.default_rng(0), []
    for pair in pairs:
        usable, width = pair.valid & ~pair.source.sky, pair.valid.shape[1]
        index = random.choice(np.flatnonzero(usable) if usable.any() else 1, BATCHES * BATCH)
        maps = priors[pair.source], pair.infinity, pair.match, pair.unbend, pair.source.sharpness
        pixel, weight = np.stack([index % width, index // width]), np.full(len(index), usable.mean())
        picked = (planes.reshape(len(planes), -1).take(index, 1) for planes in maps)
        rows.append((pixel, *picked, weight, ~pair.source.moving.take(index)))
    return Samples(*(stacked(list(column), device, -2) for column in zip(*rows, strict=True)))


def landmark_rows(keyframe: Keyframe) -> Float[np.ndarray, "4 landmark"]:
    """x, y, log disparity and weight, repeated or thinned to one length."""
    marks = keyframe.landmarks
    weight = marks.weight**2 * (marks.disparity > 0) * ~at(keyframe.moving | keyframe.sky, marks.pixel)
    rows = np.stack([*marks.pixel.T, np.log(marks.disparity + 1e-9), weight * min(len(weight) / LANDMARKS, 1)])
    return rows[:, np.linspace(0, len(weight) - 1, LANDMARKS, dtype=int)] if len(weight) else np.zeros((4, LANDMARKS))


def fit_snippet(network: ClipNetwork, keyframes: list[Keyframe], pairs: list[Pair], settled: int, steps: int) -> None:
    """Sets the disparity of all but the first, settled keyframes, which stay in the losses to carry the scale on."""
    device, (height, width) = keyframes[0].features.device, keyframes[0].grey.shape
    maps = {keyframe: prior_maps(keyframe, index < settled) for index, keyframe in enumerate(keyframes)}
    samples, prior_stack = sampled(pairs, maps, device), stacked(list(maps.values()), device)
    priors = Atlas(prior_stack, width, height)
    greys = Atlas(stacked([keyframe.grey[None] for keyframe in keyframes], device) / 255, width, height)
    ends = [(keyframes.index(pair.source), keyframes.index(pair.target)) for pair in pairs]
    source, target = torch.tensor(ends, device=device).T[..., None]
    epipole = stacked([pair.epipole for pair in pairs], device, 1)[..., None]
    marks = stacked([landmark_rows(keyframe) for keyframe in keyframes], device, 1)
    every = torch.arange(len(keyframes), device=device)[:, None]
    prior_at_marks = priors(every, marks[:2])
    features = torch.stack([keyframe.features for keyframe in keyframes[settled:]])
    features = (features / features.std()).contiguous(memory_format=torch.channels_last)
    own = torch.zeros(len(features), 2, *OWN_GRID, device=device, requires_grad=True)

    def loss(batch: Samples) -> Tensor:
        free = network(features, own)
        corrections = Atlas(F.pad(free, (0, 0, 0, 0, 0, 0, settled, 0)), width, height)
        log_disparity = corrected(batch.prior, corrections(source, batch.pixel))
        homogeneous = batch.infinity + epipole * log_disparity.exp()
        depth_ratio = homogeneous[2].clamp(min=0.05)
        landed, matched = homogeneous[:2] / depth_ratio, batch.match + batch.unbend
        found = corrected(priors(target, matched), corrections(target, matched))
        off_marks = corrected(prior_at_marks, corrections(every, marks[:2])) - marks[2]
        few = slice(PHOTOMETRIC_BATCH)
        terms = {
            "flow": flow_loss(batch, landed),
            "photometric": photometric_loss(batch.part(few), landed[..., few], greys, source, target),
            "geometric": geometric_loss(batch, log_disparity - depth_ratio.log(), found),
            "landmarks": (torch.log1p((off_marks**2 + 1e-4).sqrt() / 0.1) * marks[3]).mean() / 4,
            "smooth": sum(free.diff(dim=axis).square().mean() for axis in (2, 3)),
            "size": free.square().mean() + 5 * free[:, 1].square().mean(),
        }
        return sum(WEIGHTS[name] * term for name, term in terms.items())  # pyright: ignore[reportReturnType]

    batches = cycle(samples.part(slice(start, start + BATCH)) for start in range(0, BATCHES * BATCH, BATCH))
    rates = (RATE * min((step + 1) / 4, 2 - 2 * step / steps, 1) for step in range(steps))
    descend(Adam([*network.parameters(), own], BETAS), lambda: [loss(next(batches))], rates)
    with torch.no_grad():
        correction = F.interpolate(network(features, own), (height, width), mode="bilinear")
        results = corrected(prior_stack[settled:].movedim(1, 0), correction.movedim(1, 0)).exp().cpu().numpy()
    for keyframe, result in zip(keyframes[settled:], results, strict=True):
        keyframe.disparity = np.where(keyframe.sky, keyframe.prior, result)
