"""Projection between pixels and points. Axes are x right, y down, z forward; pixel centres are whole numbers."""

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Bool, Float
from torch import Tensor

Intrinsics = Float[Tensor, "*batch 4"]  # fx, fy, cx, cy
Transform = Float[Tensor, "*batch 4 4"]
Pixels = Float[Tensor, "*batch height width 2"]  # x, y

NEAREST_DEPTH = 1e-6


def pixel_grid(height: int, width: int, device: torch.device) -> Float[Tensor, "height width 2"]:
    columns, rows = (torch.arange(n, dtype=torch.float32, device=device) for n in (width, height))
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1)


def transform(world_from_target: np.ndarray, world_from_source: np.ndarray) -> Transform:
    """target_from_source, worked out in float64, since imported cameras may be far from their origin."""
    return torch.from_numpy(np.linalg.solve(world_from_target, world_from_source)).float()


def intrinsic_matrix(intrinsics: Intrinsics) -> Float[Tensor, "*batch 3 3"]:
    fx, fy, cx, cy = intrinsics.unbind(-1)
    zero = torch.zeros_like(fx)
    return torch.stack([fx, zero, cx, zero, fy, cy, zero, zero, zero + 1], -1).unflatten(-1, (3, 3))


def unproject(depth: Float[Tensor, "*batch height width"], intrinsics: Intrinsics) -> Float[Tensor, "*batch h w 3"]:
    """Each pixel's point, in its own camera's frame."""
    focal, centre = intrinsics[..., None, None, :].split(2, -1)
    rays = (pixel_grid(*depth.shape[-2:], depth.device) - centre) / focal  # pyright: ignore[reportCallIssue]
    return F.pad(rays, (0, 1), value=1.0) * depth[..., None]


def reproject(
    depth: Float[Tensor, "*batch height width"], source: Intrinsics, target: Intrinsics, target_from_source: Transform
) -> tuple[Pixels, Float[Tensor, "*batch height width"]]:
    """Where each pixel of the source camera lands in the target camera, and its depth there (negative behind it)."""
    projection = intrinsic_matrix(target) @ target_from_source[..., :3, :]
    turn = (projection[..., :3] @ torch.linalg.inv(intrinsic_matrix(source)))[..., None, None]
    columns = torch.arange(depth.shape[-1], device=depth.device)
    rows = torch.arange(depth.shape[-2], device=depth.device)[:, None]
    # Whole planes, one for each axis, vectorise far better than a last axis of three.
    rays = turn[..., 0, :, :] * columns + (turn[..., 1, :, :] * rows + turn[..., 2, :, :])
    points = torch.addcmul(projection[..., 3, None, None], rays, depth[..., None, :, :])
    pixels = points[..., :2, :, :] / points[..., 2:, :, :].clamp(min=NEAREST_DEPTH)
    return pixels.movedim(-3, -1), points[..., 2, :, :]


def inside(pixels: Pixels, height: int, width: int) -> Bool[Tensor, "*batch height width"]:
    x, y = pixels.unbind(-1)
    return (x >= -0.5) & (x < width - 0.5) & (y >= -0.5) & (y < height - 0.5)


def sample(
    images: Float[Tensor, "batch channel rows columns"], pixels: Pixels, mode: str = "bilinear"
) -> Float[Tensor, "batch channel height width"]:
    """The images' values at those pixels. The border extends outwards."""
    step = 2 / pixels.new_tensor([images.shape[-1], images.shape[-2]])
    return F.grid_sample(images, torch.addcmul(step / 2 - 1, pixels, step), mode, "border", align_corners=False)
