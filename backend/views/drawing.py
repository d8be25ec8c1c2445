"""Drawing a cloud set from one camera: depth is splatted forward, and colour is sampled backward."""

import torch
from jaxtyping import Bool, Float, UInt8
from torch import Tensor

from ..geometry.fill import fill_colour, fill_depth
from ..geometry.pinhole import NEAREST_DEPTH, inside, reproject, sample
from ..geometry.splat import Plane, splat_depth, spread
from .clouds import Camera, Cloud

View = UInt8[Tensor, "height width 3"]
Depths = Float[Tensor, " hole"]

SAME_DEPTH = 0.06  # relative
SEARCH_STEPS = 2
OUTLINE_CLEARNESS = 0.35
MOST_IN_FRONT = 0.85  # of the background's depth: a hole never shows something that the frame itself would have


def draw(clouds: list[Cloud], camera: Camera) -> View:
    return drawn(clouds, camera, False)[0]


def drawn(clouds: list[Cloud], camera: Camera, transparent: bool) -> tuple[View, Plane, Tensor]:
    """The first cloud has priority. The others fill its holes with still surfaces, and the background the rest."""
    own, *neighbours = clouds
    device = own.depth.device
    ours, theirs = camera.lens(device), own.camera.lens(device)
    depth = splat_depth(own.depth, theirs, ours, camera.transform_from(own.camera, device), camera.height, camera.width)
    guess = fill_depth(depth) if depth.amax() > 0 else torch.full_like(depth, float(own.depth.median()))
    pixels, ahead = reproject(guess, ours, theirs, own.camera.transform_from(camera, device))
    planes = sample(own.colour.permute(2, 0, 1)[None].float(), pixels[None], "bicubic")[0]
    view = planes.round_().clamp_(0, 255).byte().permute(1, 2, 0).contiguous()
    rows, columns = (depth == 0).nonzero().T
    view[rows, columns] = 0
    unseen = ~inside(pixels[rows, columns], own.camera.height, own.camera.width) | (ahead[rows, columns] <= 0)
    nearest = torch.where(unseen, 0, MOST_IN_FRONT * guess[rows, columns])
    for cloud in neighbours:
        if not len(rows):
            break
        found, reached, colours = look_up(cloud, camera, rows, columns, guess, nearest)
        view[rows[found], columns[found]], depth[rows[found], columns[found]] = colours, reached
        rows, columns, nearest = rows[~found], columns[~found], nearest[~found]
    seen = ((depth > 0) | (not transparent)).byte() * 255
    return smooth_outlines(fill_colour(view, depth), guess), torch.where(depth > 0, depth, guess), seen


def smooth_outlines(view: View, depth: Plane) -> View:
    """A z-buffer cuts along whole pixels. The near side's last pixel, which the clouds grew, is partly see-through."""
    height, width = depth.shape
    rows, columns = (spread(depth, torch.maximum) > (1 + SAME_DEPTH) * depth).nonzero().T
    around = torch.arange(-1, 2, device=view.device)
    y, x = (rows[:, None] + around).clamp(0, height - 1), (columns[:, None] + around).clamp(0, width - 1)
    beside = (y[:, :, None] * width + x[:, None]).flatten(1)
    behind = (depth.flatten()[beside] > (1 + SAME_DEPTH) * depth[rows, columns, None])[..., None]
    background = (view.flatten(0, 1)[beside].float() * behind).sum(1) / behind.sum(1)
    view[rows, columns] = view[rows, columns].float().lerp(background, OUTLINE_CLEARNESS).round().byte()
    return view


def look_up(
    cloud: Cloud, camera: Camera, rows: Tensor, columns: Tensor, guess: Plane, nearest: Depths
) -> tuple[Bool[Tensor, " hole"], Float[Tensor, " found"], UInt8[Tensor, "found 3"]]:
    """Slides along the rays of these pixels, from the guessed depth, until they meet the cloud's surface."""
    device, (height, width) = guess.device, cloud.depth.shape
    ours, theirs = camera.lens(device)[:, None], cloud.camera.lens(device)[:, None]
    transform = cloud.camera.transform_from(camera, device)
    rays = transform[:3, :2] @ ((torch.stack([columns, rows]) - ours[2:]) / ours[:2]) + transform[:3, 2:3]

    def probe(depth: Depths) -> tuple[Float[Tensor, "2 hole"], Tensor, Depths, Bool[Tensor, " hole"]]:
        points = torch.addcmul(transform[:3, 3:], rays, depth)
        pixels = torch.addcmul(theirs[2:], theirs[:2], points[:2] / points[2].clamp(min=NEAREST_DEPTH))
        index = pixels[1].round().clamp(0, height - 1).long() * width + pixels[0].round().clamp(0, width - 1).long()
        gap = cloud.depth.flatten()[index] - points[2]
        return pixels, index, gap, gap.abs() < SAME_DEPTH * points[2]

    depth = guess[rows, columns]
    pixels, index, gap, met = probe(depth)
    for _ in range(SEARCH_STEPS):
        depth = torch.where(met, depth, depth + gap / rays[2].clamp(min=0.1))
        pixels, index, gap, met = probe(depth)
    found = met & (depth > nearest) & inside(pixels.T, height, width) & cloud.still.flatten()[index]
    return found, depth[found], bicubic(cloud.colour, pixels[:, found])


def bicubic(colour: View, pixels: Float[Tensor, "2 point"]) -> UInt8[Tensor, "point 3"]:
    """Gathers the 4x4 pixels around each point, which spares converting the whole picture for a few points."""
    corner, around = pixels.floor(), torch.arange(-1, 3, device=pixels.device)
    x, y = ((corner[axis, :, None].long() + around).clamp(0, colour.shape[1 - axis] - 1) for axis in (0, 1))
    patches = colour.flatten(0, 1)[y[:, :, None] * colour.shape[1] + x[:, None]].permute(0, 3, 1, 2).float()
    return sample(patches, (pixels - corner + 1).T[:, None, None], "bicubic")[..., 0, 0].round().clamp(0, 255).byte()
