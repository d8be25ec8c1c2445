"""`--method paint` on a photo: the frame, and then the hidden layer with the same brush."""

from dataclasses import replace
from pathlib import Path

import torch

from ..events import Event, Listener
from ..looks.brush import Underlay
from ..looks.pictures import Picture, as_colour, as_picture, resized
from ..looks.take import TakePainter
from ..looks.vgg import Vgg
from ..settings import LookSettings
from ..shot.folder import Shot
from ..shot.images import Colour, read_colour
from .behind import read_layers
from .filling import filled


def painted_layers(
    shot: Shot, vgg: Vgg, painting: Picture, settings: LookSettings, store: Path, tell: Listener
) -> tuple[Colour, Colour]:
    """The frame and the hidden layer, at full strength."""
    tell(Event("progress", "Painting", 0, 2))
    painter = TakePainter(shot, shot.manifest.takes[0], vgg, painting, replace(settings, strength=1.0), store)
    (frame,) = painter.frames()
    tell(Event("progress", "Painting", 1, 2))
    layers, canvas = read_layers(shot), painter.brush.plan.canvas
    front, source = (as_picture(colour, painting.device) for colour in (frame, read_colour(shot.behind_colour_file())))
    copied = filled(front, layers)
    hole = (copied != front).any(0, keepdim=True).float()
    hold = 1 - resized(hole, canvas, "bilinear")
    # A narrow band is too small for the brush to start large strokes in, so it retouches strokes that are copied there.
    under = Underlay(resized(copied, canvas), torch.ones_like(hold), hold)
    random = torch.Generator().manual_seed(settings.seed)
    paint = painter.brush.paint(painter.guide(resized(source, canvas), 0), under, random)
    behind = front.lerp(as_picture(painter.finished(paint, source), painting.device), hole)
    tell(Event("progress", "Painting", 2, 2))
    return frame, as_colour(behind)
