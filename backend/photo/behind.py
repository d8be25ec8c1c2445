"""A photo's hidden layer on disk."""

import os
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from ..looks.pictures import as_colour, as_picture
from ..shot.folder import SOURCE, Shot
from ..shot.images import Colour, Depth, read_colour, read_depth, write_colour, write_depth
from ..stereo import relief
from .continuing import continued
from .filling import filled
from .layers import Layers, layers_of


def ensure_behind(shot: Shot, device: torch.device, look: str = SOURCE) -> None:
    """Makes what is missing of the layer's depth, and of one look's colour from that look's own frame.

    A shot that cannot be written to does without, as the layer is optional.
    """
    if not os.access(shot.folder, os.W_OK):
        return
    if not shot.behind_depth_file().exists():
        write_whole(shot.behind_depth_file(), write_depth, behind_depth(shot))
    if not shot.behind_colour_file(look).exists():
        colour = filled_behind(shot, read_colour(shot.colour_file(0, look)), device)
        write_whole(shot.behind_colour_file(look), write_colour, colour)


def write_whole(path: Path, write: Callable[[Path, np.ndarray], None], image: np.ndarray) -> None:
    """Each process has a draft of its own, since several may start to render one shot at once."""
    path.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=path.parent) as drafts:
        write(Path(drafts, path.name), image)
        Path(drafts, path.name).replace(path)


def behind_depth(shot: Shot) -> Depth:
    depth = read_depth(shot.depth_file(0))
    front = reciprocal(shot, depth)
    behind = continued(front)
    return np.where(behind < front, reciprocal(shot, behind), depth)


def filled_behind(shot: Shot, colour: Colour, device: torch.device) -> Colour:
    """The hidden layer of any picture of the photo. The layer's depth must exist."""
    return as_colour(filled(as_picture(colour, device), read_layers(shot)))


def read_layers(shot: Shot) -> Layers:
    return layers_of(*(reciprocal(shot, read_depth(path)) for path in (shot.depth_file(0), shot.behind_depth_file())))


def reciprocal(shot: Shot, plane: np.ndarray) -> np.ndarray:
    """From depth to disparity in units of the photo's relief, and back."""
    (take,) = shot.manifest.takes
    return 1 / (relief(take.near, take.far) * plane)
