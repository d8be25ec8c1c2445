"""One frame of a shot inside Geometry Nodes: its images and its camera.

A *pixel* here is the vector (column, row, depth), with rows counted from the top and centres at whole numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...backend.errors import UserError
from ...backend.shot.folder import Shot
from .graph import Graph, Value

COLOUR = "colour"  # the attribute that the material shows
WORLD_FROM_PIXEL = "world_from_pixel"  # the attribute that marks a mesh as a cloud's


@dataclass(frozen=True)
class Sequences:
    colour: bpy.types.Image
    depth: bpy.types.Image
    moving: bpy.types.Image
    width: int
    height: int


def check_images(shot: Shot, look: str) -> None:
    for position in range(len(shot.cameras)):
        check_files(shot.colour_file(position, look), shot.depth_file(position), shot.moving_file(position))


def check_files(*paths: Path) -> None:
    """Blender would show a missing image as an empty frame, and say nothing."""
    for path in paths:
        if not path.is_file():
            raise UserError(f"{path} is missing. Restore it, or make the shot again.")


def load_image(path: Path, name: str, source: str, is_data: bool = False) -> bpy.types.Image:
    image: Any = bpy.data.images.load(str(path))
    image.name, image.source = name, source
    if is_data:
        image.colorspace_settings.is_data = True
    return image


def load_sequences(shot: Shot, look: str) -> Sequences:
    name = shot.manifest.name
    return Sequences(
        load_image(shot.colour_file(0, look), f"{name} colour", "SEQUENCE"),
        load_image(shot.depth_file(0), f"{name} depth", "SEQUENCE", is_data=True),
        load_image(shot.moving_file(0), f"{name} moving", "SEQUENCE", is_data=True),
        shot.cameras.width,
        shot.cameras.height,
    )


def camera_table(shot: Shot) -> bpy.types.Mesh:
    """A vertex at each frame's camera, with what `Frame` needs as attributes. The cloud is a modifier on this mesh."""
    cameras = shot.cameras
    pixel_from_camera = np.tile(np.eye(4), (len(cameras), 1, 1))
    pixel_from_camera[:, [0, 1, 0, 1], [0, 1, 2, 2]] = cameras.intrinsics
    world_from_pixel = cameras.world_from_camera @ np.linalg.inv(pixel_from_camera)
    takes = [index for index, take in enumerate(shot.manifest.takes) for _ in take.positions]
    mesh: Any = bpy.data.meshes.new(f"{shot.manifest.name} cameras")
    mesh.from_pydata(cameras.world_from_camera[:, :3, 3].tolist(), [], [])
    for name, kind, values in (
        (WORLD_FROM_PIXEL, "FLOAT4X4", world_from_pixel.swapaxes(1, 2)),  # Blender stores columns
        ("pixel_from_world", "FLOAT4X4", np.linalg.inv(world_from_pixel).swapaxes(1, 2)),
        ("focal", "FLOAT", cameras.intrinsics[:, :2].max(1)),
        ("take", "FLOAT", takes),
    ):
        mesh.attributes.new(name, kind, "POINT").data.foreach_set("value", np.ravel(values).astype(np.float32))
    return mesh


@dataclass(frozen=True)
class Frame:
    graph: Graph
    images: Sequences
    table: Value  # the mesh of `camera_table`
    position: Value  # in the shot
    step: Value  # the pixels from one point to the next, across and down
    read: dict[bpy.types.Image, Value] = field(default_factory=dict, init=False)

    def looked_up(self, values: Value, data_type: str) -> Value:
        return self.graph.add("GeometryNodeSampleIndex", self.table, values, self.position, data_type=data_type)

    def stored(self, name: str, data_type: str = "FLOAT") -> Value:
        return self.looked_up(self.graph.attribute(name, data_type), data_type)

    @cached_property
    def focal(self) -> Value:
        return self.stored("focal")

    @cached_property
    def centre(self) -> Value:
        return self.looked_up(self.graph.position(), "FLOAT_VECTOR")

    def unproject(self, pixel: Value) -> Value:
        x, y, depth = pixel.xyz()
        scaled = self.graph.vector(x * depth, y * depth, depth)
        return self.graph.add("FunctionNodeTransformPoint", scaled, self.stored(WORLD_FROM_PIXEL, "FLOAT4X4"))

    def project(self, point: Value) -> Value:
        scaled = self.graph.add("FunctionNodeTransformPoint", point, self.stored("pixel_from_world", "FLOAT4X4"))
        depth = scaled.xyz()[2]
        return scaled / self.graph.vector(depth, depth, 1)

    def sample(self, image: bpy.types.Image, pixel: Value, extension: str = "EXTEND") -> Value:
        width, height = self.images.width, self.images.height
        uv = pixel.math("MULTIPLY_ADD", (1 / width, -1 / height, 0), (0.5 / width, 1 - 0.5 / height, 0))
        return self.graph.add(
            "GeometryNodeImageTexture", image, uv, self.once_read(image), interpolation="Closest", extension=extension
        )

    def once_read(self, image: bpy.types.Image) -> Value:
        """The position, but known only after one node has read the image.

        Blender 5.2 makes an image linear on its first use, and a node on another thread would read it half done.
        """
        if image not in self.read:
            first = self.graph.add("GeometryNodeImageTexture", image, self.graph.vector(0, 0), self.position)
            self.read[image] = first.output("Alpha").math("MULTIPLY_ADD", 0, self.position)
        return self.read[image]

    def grey(self, image: bpy.types.Image, pixel: Value, extension: str = "EXTEND") -> Value:
        """With the CLIP extension, it is 0 outside the frame."""
        return self.graph.add("FunctionNodeSeparateColor", self.sample(image, pixel, extension))

    def depth(self, pixel: Value) -> Value:
        return self.grey(self.images.depth, pixel)

    @cached_property
    def grid(self) -> tuple[Value, Value]:
        """The columns and rows of points."""
        columns, rows = (
            self.graph.integer("DIVIDE_CEIL", side, self.step) for side in (self.images.width, self.images.height)
        )
        return columns, rows

    def points(self, place: Callable[[Value], Value]) -> Value:
        """Row by row, each where `place` takes its pixel."""
        column, row = (index * self.step for index in grid_place(self.graph, self.grid[0]))
        pixel = self.graph.vector(column, row, self.depth(self.graph.vector(column, row)))
        return self.graph.add("GeometryNodePoints", self.graph.integer("MULTIPLY", *self.grid), place(pixel))

    def coloured(self, geometry: Value, pixel: Value) -> Value:
        colour = self.sample(self.images.colour, pixel)
        return self.graph.add(
            "GeometryNodeStoreNamedAttribute", geometry, Name=COLOUR, Value=colour, data_type="FLOAT_COLOR"
        )


def grid_place(graph: Graph, run: Value | int) -> tuple[Value, Value]:
    """Each element's place within its run of indices, and the number of that run."""
    index = graph.add("GeometryNodeInputIndex")
    return graph.integer("MODULO", index, run), graph.integer("DIVIDE", index, run)
