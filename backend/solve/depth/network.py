"""The per-clip depth network. It corrects the prior, so it starts as the prior and learns only what is wrong."""

import numpy as np
import torch
import torch.nn.functional as F
from jaxtyping import Float, Int
from torch import Tensor, nn

WIDTH = 24
OWN_GRID = (5, 6)  # each keyframe's own coarse correction, for what the shared network cannot know


class ClipNetwork(nn.Module):
    """From a patch's features to a change in log disparity, and a gain on the prior's relief within the patch."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(channels, WIDTH, 1), nn.GELU(), nn.Conv2d(WIDTH, WIDTH, 3, padding=1), nn.GELU(),
            nn.Conv2d(WIDTH, 2, 1),
        )  # fmt: skip
        random = torch.Generator().manual_seed(0)
        for parameter in self.parameters():
            size = parameter[0].numel() ** -0.5 if parameter.ndim > 1 and len(parameter) == WIDTH else 0.0
            parameter.data = torch.randn(parameter.shape, generator=random) * size

    def forward(
        self, features: Float[Tensor, "keyframe channel rows columns"], own: Float[Tensor, "keyframe 2 5 6"]
    ) -> Float[Tensor, "keyframe 2 rows columns"]:
        return 0.3 * self.layers(features) + F.interpolate(
            2 * own, features.shape[2:], mode="bilinear", align_corners=True
        )


def corrected(prior: Float[Tensor, "2 *pixel"], correction: Float[Tensor, "2 *pixel"]) -> Float[Tensor, "*pixel"]:
    """Log disparity, from the prior's log disparity and its relief."""
    return prior[0] + correction[0] + correction[1] * prior[1]


class Atlas:
    """Maps of all keyframes in one tall image, so that one call samples any of them at any pixels."""

    def __init__(self, maps: Float[Tensor, "keyframe channel rows columns"], width: int, height: int) -> None:
        self.image, self.count = maps.movedim(0, 1).flatten(1, 2)[None], len(maps)
        self.size, self.rim = (width, height), 0.5 / maps.shape[2]

    def __call__(self, keyframe: Int[Tensor, "*#pixel"], pixel: Float[Tensor, "2 *pixel"]) -> Float[Tensor, "c *pixel"]:
        x = (pixel[0] + 0.5) / self.size[0]
        y = (((pixel[1] + 0.5) / self.size[1]).clamp(self.rim, 1 - self.rim) + keyframe) / self.count
        grid = torch.stack([x, y], -1).view(1, 1, -1, 2) * 2 - 1
        return F.grid_sample(self.image, grid, padding_mode="border", align_corners=False).view(-1, *x.shape)


def stacked(arrays: list[np.ndarray], device: torch.device, axis: int = 0) -> Tensor:
    return torch.from_numpy(np.stack(arrays, axis).astype(np.float32)).to(device)
