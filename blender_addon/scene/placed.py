"""A shot as it stands in a scene. All of it is read from the cloud, so it stays right after undo, copying, appending
and Blender's own Find Missing Files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...backend.errors import UserError
from ...backend.shot.folder import Shot, open_shot
from ..properties import image_file
from .frames import WORLD_FROM_PIXEL

LAST_FRAME = 1_048_574  # Blender's


def first_frame(shot: Shot) -> int:
    """The timeline counts as the footage does, so the report's frame numbers can be found on it."""
    first = int(shot.cameras.numbers[0])
    return first if first + len(shot.cameras) <= LAST_FRAME else 0


def held(shot: Shot, elapsed: int) -> int:
    """The position that is on show. Before and after the shot, its first and last frames hold."""
    return min(max(elapsed, 0), len(shot.cameras) - 1)


@dataclass(frozen=True)
class Placed:
    cloud: Any
    modifier: Any

    @cached_property
    def read_images(self) -> set[Any]:
        """Those that the user has added to the nodes too."""
        nodes = self.modifier.node_group.nodes
        return {node.inputs["Image"].default_value for node in nodes if node.type == "IMAGE_TEXTURE"} - {None}

    @cached_property
    def colour(self) -> Any:
        """The look's image sequence, or None if the user has deleted it."""
        sequences = (image for image in self.read_images if image.source == "SEQUENCE")
        return next((image for image in sequences if image_file(image).match("looks/*/*.png")), None)

    @property
    def images(self) -> list[Any]:
        return [image for image in self.read_images if image_file(image).is_relative_to(self.folder)]

    @property
    def look(self) -> str:
        return image_file(self.colour).parent.name

    @property
    def folder(self) -> Path:
        return image_file(self.colour).parents[2]

    @cached_property
    def shot(self) -> Shot:
        if not self.folder.is_dir():
            raise UserError(f"The shot {self.folder} is missing. Use File > External Data > Find Missing Files.")
        return open_shot(self.folder)

    @property
    def record(self) -> Any:
        return (self.cloud.parent or self.cloud).stereopaint

    def elapsed(self, scene: Any) -> int:
        """The frames since the shot's first, as the cloud counts them: with the scene's Time Stretching."""
        return int(scene.frame_current_final + 0.5) - first_frame(self.shot)

    def position(self, scene: Any) -> int:
        return held(self.shot, self.elapsed(scene))

    def number(self, scene: Any) -> int:
        return int(self.shot.cameras.numbers[self.position(scene)])


def as_placed(item: Any) -> Placed | None:
    if item.type != "MESH" or WORLD_FROM_PIXEL not in item.data.attributes:
        return None
    candidates = (Placed(item, modifier) for modifier in item.modifiers if getattr(modifier, "node_group", None))
    return next((placed for placed in candidates if placed.colour), None)


def placed_shots(scene: Any) -> list[Placed]:
    return list(filter(None, map(as_placed, scene.objects)))


def active_shot(context: Any) -> Placed | None:
    """The shot that the active object belongs to, or else the scene's first."""
    shots, active = placed_shots(context.scene), context.view_layer.objects.active
    family = [active, active.parent] if active else []

    def distance(placed: Placed) -> tuple[bool, bool]:
        return placed.cloud != active, not (placed.cloud.parent and placed.cloud.parent in family)

    return min(shots, key=distance, default=None)


def required_shot(context: Any) -> Placed:
    if placed := active_shot(context):
        return placed
    raise UserError("The scene has no shot. Paint some footage, or import a shot.")
