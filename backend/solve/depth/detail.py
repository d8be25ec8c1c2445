"""The last word on a keyframe's depth: fine relief from the flow, steadied by the keyframe before."""

import numpy as np
import torch

from ...geometry.pinhole import transform
from ...geometry.splat import splat_depth
from .edges import smoothed
from .keyframes import Keyframe, Plane
from .pairs import Pair, product

FLOW_NOISE = 0.4  # pixels
NETWORK_NOISE = 0.06  # relative depth
AGREEMENT = 0.15  # in log depth


def triangulated(keyframe: Keyframe, pairs: list[Pair]) -> Plane:
    """Moves each pixel along its ray towards its matches, as far as they are surer than the network."""
    disparity, sharpness = keyframe.disparity, keyframe.sharpness
    evidence = np.zeros((2, *disparity.shape), np.float32)
    for pair in pairs:
        landed, slope = pair.landing(disparity)
        miss, slope = (pair.match - landed) / FLOW_NOISE, slope * (disparity / FLOW_NOISE)
        information, pull = product(sharpness, slope, slope), product(sharpness, slope, miss)
        step = pull / (information + 1e-6)
        off_line = np.abs(product(sharpness, miss, miss) - step * pull)
        weight = pair.valid * information / (1 + information * 0.02**2) / (1 + off_line) / (1 + (step / 0.3) ** 4)
        evidence += [weight * step.clip(-0.6, 1), weight]
    free = ~(keyframe.moving | keyframe.sky)
    pull, weight = smoothed(evidence * free, keyframe.colour, disparity, 4)
    return disparity * (1 + free * pull / (weight + NETWORK_NOISE**-2))


def seen_from(
    disparity: Plane, intrinsics: torch.Tensor, new_intrinsics: torch.Tensor, new_from_old: torch.Tensor
) -> Plane:
    """The disparity that another camera sees, and 0 where it is unknown."""
    depth = torch.from_numpy(disparity).reciprocal().nan_to_num_(posinf=0.0)
    splatted = splat_depth(depth, intrinsics, new_intrinsics, new_from_old, *disparity.shape)
    return splatted.reciprocal_().nan_to_num_(posinf=0.0).numpy()


def carried(earlier: Keyframe, intrinsics: torch.Tensor, world_from_camera: np.ndarray) -> Plane:
    still = earlier.disparity * ~earlier.moving
    return seen_from(still, earlier.intrinsics, intrinsics, transform(world_from_camera, earlier.world_from_camera))


def steadied(keyframe: Keyframe, earlier: Keyframe, memory: float) -> Plane:
    """Keeps a share of the earlier keyframe's depth wherever the two roughly agree."""
    before = carried(earlier, keyframe.intrinsics, keyframe.world_from_camera)
    change = np.log(np.maximum(before, 1e-12) / keyframe.disparity)
    weight = (before > 0) * ~keyframe.moving * np.exp(-((change / AGREEMENT / (1 + 2 * memory)) ** 2))
    # Smoothed, so that no seam shows where the earlier view ends.
    shift, share = smoothed(np.stack([weight * change, weight]), keyframe.colour, keyframe.disparity, 2)
    return keyframe.disparity * np.exp(memory * shift / (share + 0.05))
