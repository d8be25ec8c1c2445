"""A look of a shot, ready to be seen from any camera."""

from dataclasses import dataclass

import torch
from jaxtyping import Float, UInt8
from torch import Tensor

from ..shot.folder import Shot
from .clouds import Camera, CloudSets
from .drawing import drawn


@dataclass(frozen=True)
class View:
    colour: UInt8[Tensor, "height width 3"]
    depth: Float[Tensor, "height width"]
    seen: UInt8[Tensor, "height width"]  # alpha


class Scenery:
    def __init__(self, shot: Shot, look: str, device: torch.device) -> None:
        self.sets = CloudSets(shot, look, device)

    def views(self, cameras: list[Camera], moment: int, transparent: bool = False) -> list[View]:
        """One moment, from cameras that belong together. The result depends on the arguments alone."""
        clouds = self.sets.at(moment)
        return [View(*drawn(clouds, camera, transparent)) for camera in cameras]
