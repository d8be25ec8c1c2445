"""A view cut into square tiles. Smooth fields live on their corners, and each frame is read only where it counts."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import ceil

import torch
import torch.nn.functional as F
from jaxtyping import Float, Int
from torch import Tensor

from .clouds import Camera

Nodes = Float[Tensor, "*batch node_row node_column"]
Tiled = Float[Tensor, "*batch tile pixel"]
Tiles = Int[Tensor, " tile"]

PIXELS_AT_ONCE = 2**19
WINDOW = 4  # nodes to each side


@dataclass(frozen=True)
class Tiling:
    view: Camera
    device: torch.device

    @cached_property
    def shape(self) -> tuple[int, int]:
        return ceil(self.view.height / self.view.cell), ceil(self.view.width / self.view.cell)

    @cached_property
    def nodes(self) -> Camera:
        """The camera that has a pixel on each corner."""
        intrinsics = self.view.strided(self.view.cell, -0.5).intrinsics
        return Camera(intrinsics, self.view.world_from_camera, self.shape[0] + 1, self.shape[1] + 1)

    @cached_property
    def node_pixels(self) -> Float[Tensor, "2 node_row node_column"]:
        rows, columns = (torch.arange(side + 1, device=self.device) * self.view.cell - 0.5 for side in self.shape)
        return torch.stack(torch.meshgrid(columns, rows, indexing="xy"))

    @cached_property
    def corner_shares(self) -> Float[Tensor, "4 pixel"]:
        along = (torch.arange(self.view.cell, device=self.device) + 0.5) / self.view.cell
        ends = torch.stack([1 - along, along])
        return torch.kron(ends, ends)

    def interpolated(self, field: Nodes, tiles: Tiles | None = None) -> Tiled:
        """The field at each pixel of these tiles, or of all."""
        if tiles is None:
            return torch.stack(corners(field), -3).flatten(-2).mT @ self.corner_shares
        width = self.shape[1]
        first = tiles + tiles.div(width, rounding_mode="floor")
        index = (first + first.new_tensor([0, 1, width + 1, width + 2])[:, None]).flatten()
        values = torch.stack(
            [plane.index_select(0, index) for plane in field.flatten(-2).view(-1, field.shape[-2] * field.shape[-1])]
        )
        return (values.view(-1, 4, len(tiles)).mT @ self.corner_shares).view(*field.shape[:-2], len(tiles), -1)

    def batches(self, tiles: Tiles) -> tuple[Tiles, ...]:
        """So that memory does not grow with the view."""
        return tiles.split(PIXELS_AT_ONCE // self.view.cell**2) if len(tiles) else ()

    def located(self, pixels: Int[Tensor, "*batch"]) -> Int[Tensor, "*batch"]:
        """From indices into a flattened picture to indices into a flattened tiled one."""
        cell, width = self.view.cell, self.view.width
        rows, columns = (torch.arange(side, device=self.device) for side in (self.view.height, width))
        down, across = (
            rows // cell * self.shape[1] * cell**2 + rows % cell * cell,
            columns // cell * cell**2 + columns % cell,
        )
        row = pixels // width
        return down.take(row) + across.take(pixels - row * width)

    def cut(self, planes: Float[Tensor, "*batch height width"]) -> Tiled:
        (rows, columns), cell = self.shape, self.view.cell
        if (rows * cell, columns * cell) != planes.shape[-2:]:
            margins = (0, columns * cell - planes.shape[-1], 0, rows * cell - planes.shape[-2])
            planes = F.pad(planes[None], margins, "replicate")[0]
        return (
            planes.unflatten(-1, (columns, cell))
            .unflatten(-3, (rows, cell))
            .transpose(-3, -2)
            .flatten(-2)
            .flatten(-3, -2)
        )

    def joined(self, tiled: Tiled) -> Float[Tensor, "*batch height width"]:
        blocks = tiled.unflatten(-1, (self.view.cell, -1)).unflatten(-3, self.shape).transpose(-3, -2)
        return blocks.flatten(-2).flatten(-3, -2)[..., : self.view.height, : self.view.width].contiguous()


def corners(field: Nodes) -> list[Tensor]:
    return [
        field[..., rows, columns] for rows in (slice(-1), slice(1, None)) for columns in (slice(-1), slice(1, None))
    ]


def tile_peaks(field: Nodes) -> Float[Tensor, "*batch tile"]:
    """The greatest value at each tile's corners."""
    a, b, c, d = corners(field)
    return torch.maximum(torch.maximum(a, b), torch.maximum(c, d)).flatten(-2)


def any_in_tile(mask: Tiled) -> Float[Tensor, " tile"]:
    """Positive where the mask is at some pixel. A product with ones is the fastest sum over so short an axis."""
    return mask @ mask.new_ones(mask.shape[-1])


def windowed(planes: Nodes, radius: int = WINDOW) -> Nodes:
    """The mean under a tent. On so small a grid, products with banded matrices are the fastest filter."""
    down, across = (tent(side, radius, planes.device) for side in planes.shape[-2:])
    return down @ (planes @ across.T)


@lru_cache(16)
def tent(side: int, radius: int, device: torch.device) -> Float[Tensor, "side side"]:
    at = torch.arange(side, device=device)
    weights = (radius + 1 - (at - at[:, None]).abs()).clamp(min=0)
    return weights / weights.sum(1, keepdim=True)
