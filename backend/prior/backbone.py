"""DINOv2, as functions of its weights under the names that transformers gives them. Sizes come from the weights."""

import math
from collections.abc import Mapping, Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float, UInt8
from torch import Tensor

Weights = Mapping[str, Tensor]
Tokens = Float[Tensor, "batch token channel"]
FeatureMap = Float[Tensor, "batch channel rows columns"]

PATCH = 14
HEAD_WIDTH = 64
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def patch_grid(height: int, width: int, tokens: int) -> tuple[int, int]:
    """The rows and columns of about `tokens` patches that keep an image's aspect."""
    scale = math.sqrt(tokens / (height * width))
    return max(1, round(height * scale)), max(1, round(width * scale))


def network_input(
    images: UInt8[Tensor, "batch height width 3"], rows: int, columns: int
) -> Float[Tensor, "batch 3 h w"]:
    size = (rows * PATCH, columns * PATCH)
    # One at a time: a batch of full-size frames in float32 would outweigh the network.
    resized = [
        F.interpolate(image[None].permute(0, 3, 1, 2).float(), size, mode="bicubic", antialias=True) for image in images
    ]
    pixels = torch.cat(resized).clamp(0, 255) / 255
    return (pixels - pixels.new_tensor(MEAN)[:, None, None]) / pixels.new_tensor(DEVIATION)[:, None, None]


def tapped_features(weights: Weights, pixels: Float[Tensor, "batch 3 h w"], taps: Sequence[int]) -> list[FeatureMap]:
    """The normalised patch tokens after each tapped layer, counted from 1, in the weights' number format."""
    grid = (pixels.shape[2] // PATCH, pixels.shape[3] // PATCH)
    tokens, tapped = embed(weights, pixels), []
    for index in range(max(taps)):
        tokens = block(weights, f"encoder.layer.{index}", tokens)
        if index + 1 in taps:
            tapped.append(norm(weights, "layernorm", tokens[:, 1:]).unflatten(1, grid).permute(0, 3, 1, 2))
    return tapped


def embed(weights: Weights, pixels: Float[Tensor, "batch 3 h w"]) -> Tokens:
    kernel, bias = parameters(weights, "embeddings.patch_embeddings.projection")
    patches = pixels.to(kernel.dtype).unfold(2, PATCH, PATCH).unfold(3, PATCH, PATCH).permute(0, 2, 3, 1, 4, 5)
    tokens = F.linear(patches.flatten(3), kernel.flatten(1), bias)
    positions = weights["embeddings.position_embeddings"].float()
    side = math.isqrt(positions.shape[1])
    square = positions[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
    tokens = tokens + F.interpolate(square, tokens.shape[1:3], mode="bicubic").permute(0, 2, 3, 1)
    summary = (weights["embeddings.cls_token"] + positions[:, :1]).expand(len(pixels), -1, -1)
    return torch.cat([summary, tokens.flatten(1, 2)], 1).to(kernel.dtype)


def block(weights: Weights, name: str, tokens: Tokens) -> Tokens:
    def linear(part: str, values: Tokens) -> Tokens:
        return F.linear(values, *parameters(weights, f"{name}.{part}"))

    normed = norm(weights, f"{name}.norm1", tokens)
    query, key, value = (
        linear(f"attention.attention.{part}", normed).unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2)
        for part in ("query", "key", "value")
    )
    attended = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
    tokens = tokens.addcmul(linear("attention.output.dense", attended), weights[f"{name}.layer_scale1.lambda1"])
    hidden = F.gelu(linear("mlp.fc1", norm(weights, f"{name}.norm2", tokens)))
    return tokens.addcmul(linear("mlp.fc2", hidden), weights[f"{name}.layer_scale2.lambda1"])


def norm(weights: Weights, name: str, tokens: Tokens) -> Tokens:
    return F.layer_norm(tokens, tokens.shape[-1:], *parameters(weights, name), eps=1e-6)


def parameters(weights: Weights, name: str) -> tuple[Tensor, Tensor | None]:
    return weights[f"{name}.weight"], weights.get(f"{name}.bias")
