"""A shot's points as coloured clouds, with each surface in them once."""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
import torch
from jaxtyping import Bool, Float, UInt8
from torch import Tensor

from ..events import Listener, counted
from ..geometry.pinhole import inside, reproject, unproject
from ..geometry.splat import Plane
from ..shot.folder import Shot
from ..shot.images import read_depth
from .clouds import Cloud, read_cloud, read_hidden_layer
from .graph import build_graph

Points = tuple[Float[np.ndarray, "point 3"], UInt8[np.ndarray, "point 3"]]  # in the shot's coordinates, and RGB
Mask = Bool[Tensor, "height width"]

NEIGHBOURS = (-4, 4, -8, 8, -16, 16)  # positions from the frame
HIDDEN = 1.25  # a point this many times as far as a frame's surface is not that surface
MOST_RIVALS = 12
SENIORITY = 1.3  # the last keyframe must see a surface this much larger than the first does, to take it over


def cloud_set_points(shot: Shot, look: str, position: int, device: torch.device) -> Iterator[Points]:
    """Every pixel of the frame, and then the still surfaces that its neighbours in time add."""
    own, take = read_cloud(shot, look, position, device), shot.manifest.take_at(position)
    yield points_of(own, frame_depth(shot, position, device), torch.ones_like(own.depth, dtype=torch.bool))
    if hidden := read_hidden_layer(shot, look, device):
        yield points_of(hidden, hidden.depth.float(), hidden.depth > frame_depth(shot, position, device))
    before = [own]
    for other in dict.fromkeys(min(max(position + step, take.start), take.stop - 1) for step in NEIGHBOURS):
        if other != position:
            cloud, depth = read_cloud(shot, look, other, device), frame_depth(shot, other, device)
            kept = on_still_surface(cloud, depth)
            for earlier in before:
                kept &= ~accounted_for(cloud, depth, earlier)[0]
            before.append(cloud)
            yield points_of(cloud, depth, kept)


def scene_points(shot: Shot, look: str, positions: range, device: torch.device, tell: Listener) -> Iterator[Points]:
    """The still surfaces that these positions of one take see, each from the keyframe that sees it largest."""
    graph = build_graph(shot, positions)
    keyframes = graph.positions[graph.keyframes].tolist()
    shared = graph.shared[:, graph.keyframes]
    shared = torch.maximum(shared, shared.T).fill_diagonal_(0)
    handicaps = SENIORITY ** np.linspace(0, 1, len(keyframes))
    cloud_at = lru_cache(MOST_RIVALS + 1)(partial(read_cloud, shot, look, device=device))
    for index in counted(np.argsort(keyframes).tolist(), "Fusing the scene", len(keyframes), tell):
        cloud, depth = cloud_at(keyframes[index]), frame_depth(shot, keyframes[index], device)
        kept, size = on_still_surface(cloud, depth), handicaps[index] * depth / cloud.camera.intrinsics[0]
        for rival in shared[index].argsort(descending=True)[:MOST_RIVALS].tolist():
            if shared[index, rival] > 0:
                accounted, rival_size = accounted_for(cloud, depth, cloud_at(keyframes[rival]))
                kept &= ~(accounted & (handicaps[rival] * rival_size < size))
        yield points_of(cloud, depth, kept)


def frame_depth(shot: Shot, position: int, device: torch.device) -> Plane:
    """As it was solved. A cloud's own has its outlines grown, for drawing."""
    return torch.from_numpy(read_depth(shot.depth_file(position))).to(device)


def on_still_surface(cloud: Cloud, depth: Plane) -> Mask:
    """Without moving things, and without the outlines' pixels, whose colour is mixed or which hang in the air."""
    return (cloud.depth / depth - 1).abs() < 0.05


def accounted_for(cloud: Cloud, depth: Plane, other: Cloud) -> tuple[Mask, Plane]:
    """Where the other frame sees the point or sees through it, and how large its pixels are there."""
    device, (height, width) = depth.device, other.depth.shape
    lenses = cloud.camera.lens(device), other.camera.lens(device)
    pixels, ahead = reproject(depth, *lenses, other.camera.transform_from(cloud.camera, device))
    x, y = (
        place.round().clamp(0, side - 1).long() for place, side in zip(pixels.unbind(-1), (width, height), strict=True)
    )
    seen = inside(pixels, height, width) & (ahead > 0) & (ahead < HIDDEN * other.depth[y, x].float())
    return seen, ahead / other.camera.intrinsics[0]


def points_of(cloud: Cloud, depth: Plane, kept: Mask) -> Points:
    pose, points = cloud.camera.world_from_camera, unproject(depth, cloud.camera.lens(depth.device))[kept]
    return points.cpu().numpy() @ pose[:3, :3].T + pose[:3, 3], cloud.colour.permute(1, 2, 0)[kept].cpu().numpy()
