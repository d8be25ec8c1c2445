"""Depth Anything's DPT neck and head, as functions of their weights under the names that transformers gives them."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from jaxtyping import Float
from torch import Tensor

from .backbone import FeatureMap, Weights, parameters


def signed_disparity(
    weights: Weights, tapped: Sequence[FeatureMap], size: Sequence[int]
) -> Float[Tensor, "batch height width"]:
    """The network's output before its last ReLU, so negative for sky."""
    levels = [reassemble(weights, level, features) for level, features in enumerate(tapped)]
    sizes = [[2 * side for side in levels[0].shape[2:]], *(level.shape[2:] for level in levels[:-1])]
    fused = None
    for step, (level, finer) in enumerate(zip(levels[::-1], sizes[::-1], strict=True)):
        name = f"neck.fusion_stage.layers.{step}"
        fused = level if fused is None else fused + residual(weights, f"{name}.residual_layer1", level)
        # A 1x1 convolution commutes with interpolation, and costs a quarter as much before it.
        fused = convolve(weights, f"{name}.projection", residual(weights, f"{name}.residual_layer2", fused))
        fused = enlarge(fused, finer)
    assert fused is not None
    hidden = convolve(weights, "head.conv2", enlarge(convolve(weights, "head.conv1", fused), size)).relu_()
    # In bfloat16 the sum would have 256 levels, and floors would be stairs.
    return (
        hidden.permute(0, 2, 3, 1).float() @ weights["head.conv3.weight"].flatten().float() + weights["head.conv3.bias"]
    )


def reassemble(weights: Weights, level: int, features: FeatureMap) -> FeatureMap:
    """The four taps become maps of 4, 2, 1 and 1/2 cells a patch."""
    name = f"neck.reassemble_stage.layers.{level}"
    features = convolve(weights, f"{name}.projection", features)
    if level < 2:
        kernel, bias = parameters(weights, f"{name}.resize")
        features = F.conv_transpose2d(features, kernel, bias, stride=kernel.shape[-1])
    elif level == 3:
        features = convolve(weights, f"{name}.resize", features, stride=2)
    return convolve(weights, f"neck.convs.{level}", features)


def residual(weights: Weights, name: str, features: FeatureMap) -> FeatureMap:
    hidden = convolve(weights, f"{name}.convolution1", features.relu()).relu_()
    return features + convolve(weights, f"{name}.convolution2", hidden)


def convolve(weights: Weights, name: str, features: FeatureMap, stride: int = 1) -> FeatureMap:
    kernel, bias = parameters(weights, name)
    return F.conv2d(features.contiguous(memory_format=torch.channels_last), kernel, bias, stride, kernel.shape[-1] // 2)


def enlarge(features: FeatureMap, size: Sequence[int]) -> FeatureMap:
    return F.interpolate(features, tuple(size), mode="bilinear", align_corners=True)
