"""Aligning small patches under an affine warp, gain and bias. Held to its first look, a track does not drift."""

from dataclasses import dataclass, fields

import cv2
import numpy as np
from jaxtyping import Float

RADIUS = 7
OFFSETS = np.array(
    [(x, y, 1) for y in range(-RADIUS, RADIUS + 1) for x in range(-RADIUS, RADIUS + 1) if x * x + y * y <= 53],
    np.float32,
)
SHAPE_DAMPING = 0.6  # a patch says little about its shape, which would otherwise soak up noise

Image = Float[np.ndarray, "height width"]
ImageFromPatch = Float[np.ndarray, "patch 2 3"]


@dataclass
class Templates:
    values: Float[np.ndarray, "patch sample"]  # zero mean, unit length
    solver: Float[np.ndarray, "patch 6 sample"]  # takes a difference in values to a step in the warp
    looseness: Float[np.ndarray, "patch 2 2"]  # covariance of the position for a unit of noise
    contrast: Float[np.ndarray, " patch"]

    def __getitem__(self, rows: np.ndarray) -> "Templates":
        return Templates(*(getattr(self, field.name)[rows] for field in fields(self)))

    def joined(self, other: "Templates") -> "Templates":
        return Templates(*(np.concatenate([getattr(self, f.name), getattr(other, f.name)]) for f in fields(self)))


def upright_at(points: Float[np.ndarray, "patch 2"]) -> ImageFromPatch:
    return np.concatenate([np.broadcast_to(np.eye(2), (len(points), 2, 2)), points[..., None]], 2, dtype=np.float32)


def centred_samples(image: Image, warps: ImageFromPatch) -> Float[np.ndarray, "patch sample"]:
    if not len(warps):
        return np.zeros((0, len(OFFSETS)), np.float32)
    x, y = (warps[:, axis] @ OFFSETS.T for axis in (0, 1))
    values = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values - values.mean(1, keepdims=True)


def lengths(values: Float[np.ndarray, "patch sample"]) -> Float[np.ndarray, "patch 1"]:
    return np.sqrt(np.vecdot(values, values))[:, None] + 1e-3


def cut_templates(image: Image, points: Float[np.ndarray, "patch 2"]) -> Templates:
    values = centred_samples(image, upright_at(points))
    length = lengths(values)
    values /= length
    slopes = [
        (centred_samples(image, upright_at(points + step)) - centred_samples(image, upright_at(points - step))) / length
        for step in np.eye(2) / 2
    ]
    jacobian = (np.stack(slopes, 1)[:, :, None] * OFFSETS.T).reshape(len(points), 6, len(OFFSETS))
    # Steps that only change brightness or contrast must not move the patch.
    jacobian -= jacobian.mean(2, keepdims=True) + (jacobian @ values[..., None]) * values[:, None]
    damping = np.diag(np.array([SHAPE_DAMPING, SHAPE_DAMPING, 1e-4] * 2, np.float32))
    covariance = np.linalg.inv(jacobian @ jacobian.mT + damping)
    looseness = covariance[:, 2::3, 2::3]
    return Templates(values, covariance @ jacobian, looseness, length[:, 0] / len(OFFSETS) ** 0.5)


def align(
    image: Image, templates: Templates, warps: ImageFromPatch, steps: int
) -> tuple[ImageFromPatch, Float[np.ndarray, " patch"]]:
    """Inverse compositional Gauss-Newton. Also gives each patch's correlation with its template."""
    correlation = np.zeros(len(warps), np.float32)
    for _ in range(steps):
        values = centred_samples(image, warps)
        values /= lengths(values)
        correlation = np.vecdot(values, templates.values)
        step = (templates.solver @ values[..., None]).reshape(-1, 2, 3)  # the solver is blind to the template itself
        warps = warps - warps[..., :2] @ step
    return warps, correlation
