"""The point cloud set of the current frame, as Geometry Nodes over the shot's image sequences."""

from dataclasses import replace
from functools import reduce
from typing import Any

import bpy

from ...backend.shot.folder import Shot
from ..versions import node_material
from .backing import backing
from .frames import COLOUR, Frame, camera_table, load_sequences
from .graph import Graph, Value, new_graph
from .photo import layers
from .placed import first_frame

DEFAULT_WINDOW = 2
VIEWPORT_POINTS = 40_000
PHOTO_VIEWPORT_POINTS = 1_000_000  # a photo is worked out once, not on every frame
RADIUS = 0.95  # in pixels: the largest ball that stays clear of the rays through the neighbouring pixels
SAME_SURFACE = 1.03  # depths within this ratio are one surface
MOVING_MARGIN = 2  # in pixels: a moving thing blurs into what is behind it


def make_cloud(shot: Shot, look: str) -> bpy.types.Object:
    name = f"{shot.manifest.name} cloud"
    cloud: Any = bpy.data.objects.new(name, camera_table(shot))
    cloud.modifiers.new("Stereopaint", "NODES").node_group = cloud_nodes(shot, look, name)
    return cloud


def cloud_nodes(shot: Shot, look: str, name: str) -> bpy.types.NodeTree:
    graph, images = new_graph(name), load_sequences(shot, look)
    table = graph.parameter("Cameras", "NodeSocketGeometry")
    window = graph.parameter(
        "Window", "NodeSocketInt", default_value=DEFAULT_WINDOW, min_value=0, max_value=100,
        description="How many frames before and after the current one add what it does not see",
    )  # fmt: skip
    fill = graph.parameter(
        "Fill Holes", "NodeSocketBool", default_value=True,
        description="Continue the background behind the points, wherever no frame of the window saw it",
    )  # fmt: skip
    now = Frame(graph, images, table, current_position(graph, shot), pixel_step(graph, shot))
    if len(shot.cameras) == 1:
        now, behind = layers(now, shot, look)
        unseen, sheets = hidden_points(now, behind), graph.joined(backing(now, levels=1), backing(behind))
        bpy.data.images.remove(images.moving)  # only neighbouring frames need it
    else:
        unseen, sheets = from_neighbours(now, window), backing(now)
    sheets = graph.add("GeometryNodeSwitch", fill, input_type="GEOMETRY", **{"True": sheets})
    geometry = graph.joined(as_painted_balls(now, all_points(now)), unseen, sheets)
    graph.finish(graph.add("GeometryNodeSetMaterial", geometry, Material=unlit_material(name)))
    return graph.tree


def current_position(graph: Graph, shot: Shot) -> Value:
    """A photo's cloud does not read the time, so Blender works it out only once."""
    if len(shot.cameras) == 1:
        return graph.add("FunctionNodeInputInt")
    elapsed = graph.add("GeometryNodeInputSceneTime").output("Frame").math("ROUND") - first_frame(shot)
    return elapsed.math("MAXIMUM", 0).math("MINIMUM", len(shot.cameras) - 1)


def pixel_step(graph: Graph, shot: Shot) -> Value:
    """1 in a render, which has every point."""
    cameras = shot.cameras
    default = VIEWPORT_POINTS if len(cameras) > 1 else PHOTO_VIEWPORT_POINTS
    most = graph.parameter(
        "Viewport Points", "NodeSocketInt", default_value=default, min_value=1000, max_value=2**31 - 1,
        description="The most points that a frame has in the viewport. Fewer play faster. Renders have them all",
    )  # fmt: skip
    excess = graph.add("ShaderNodeMath", cameras.width * cameras.height, most, operation="DIVIDE")
    step = excess.math("SQRT").math("CEIL")
    return (step * graph.add("GeometryNodeIsViewport")).math("MAXIMUM", 1)


def all_points(frame: Frame) -> Value:
    return frame.points(frame.unproject)


def radius(frame: Frame) -> Value:
    """Rays lie closer together towards the frame's corners, by the cosine of their angle."""
    point = frame.graph.position()
    depth = frame.project(point).xyz()[2]
    return depth / point.math("DISTANCE", frame.centre) * depth / frame.focal * frame.step * RADIUS


def as_painted_balls(frame: Frame, points: Value) -> Value:
    coloured = frame.coloured(points, frame.project(frame.graph.position()))
    return frame.graph.add("GeometryNodeSetPointRadius", coloured, Radius=radius(frame))


def hidden_points(front: Frame, behind: Frame) -> Value:
    """The points of a photo's hidden layer that are not the photo's own."""
    pixel = front.project(front.graph.position())
    same = pixel.xyz()[2] < front.depth(pixel) * SAME_SURFACE
    return as_painted_balls(behind, front.graph.add("GeometryNodeDeleteGeometry", all_points(behind), same))


def from_neighbours(now: Frame, window: Value) -> Value:
    """The still points of the window's other frames that the current frame does not see."""
    graph = now.graph
    index = graph.add("GeometryNodeInputIndex")
    apart = (index - now.position).math("ABSOLUTE")
    same_take = graph.attribute("take", "FLOAT").math("COMPARE", now.stored("take"), 0.5)
    opening, closing = graph.zone("ForeachGeometryElement")
    graph.feed(opening, now.table, (apart > 0) & (apart < window + 1) & same_take)
    # In a viewport that is thinned, they are thinned more, as nearly all of their points are thrown away.
    other = replace(now, position=Value(opening.outputs["Index"]), step=now.step * ((now.step > 1) * 2 + 1))
    points = all_points(other)
    # One look at the depth removes nearly all of them, so the thorough tests see only a few.
    for unwanted in seen(now, other, thorough=False), seen(now, other, thorough=True) | unreliable(other):
        points = graph.add("GeometryNodeDeleteGeometry", points, unwanted)
    graph.feed(closing, Geometry=as_painted_balls(other, points))
    return Value(next(socket for socket in closing.outputs if socket.identifier == "Generation_0"))


def most_around(frame: Frame, image: bpy.types.Image, pixel: Value, reach: Value | float) -> Value:
    """The image's greatest value at the four corners of a square about the pixel."""
    step = frame.graph.vector(reach, reach)
    corners = (step.math("MULTIPLY_ADD", (x, y, 0), pixel) for x in (-1, 1) for y in (-1, 1))
    return reduce(lambda a, b: a.math("MAXIMUM", b), (frame.grey(image, corner, "CLIP") for corner in corners))


def seen(now: Frame, other: Frame, thorough: bool) -> Value:
    """Whether a point lies on or before the current frame's surface. If `thorough`, any part of its ball counts."""
    pixel = now.project(now.graph.position())
    depth = pixel.xyz()[2]
    if thorough:
        surface = most_around(now, now.images.depth, pixel, radius(other) * now.focal / depth * 0.75)
    else:
        surface = now.grey(now.images.depth, pixel, "CLIP")
    return (depth > 0) & (depth < surface * SAME_SURFACE)


def unreliable(frame: Frame) -> Value:
    """Moving things were elsewhere at that time, and pixels on an outline float between two surfaces."""
    pixel = frame.project(frame.graph.position())
    on_outline = most_around(frame, frame.images.depth, pixel, 1) > pixel.xyz()[2] * SAME_SURFACE**2
    moving = frame.grey(frame.images.moving, pixel) + most_around(frame, frame.images.moving, pixel, MOVING_MARGIN)
    return on_outline | (moving > 0.5)


def unlit_material(name: str) -> bpy.types.Material:
    material = node_material(name)
    nodes, links = material.node_tree.nodes, material.node_tree.links
    nodes.clear()
    colour, emission, output = map(nodes.new, ("ShaderNodeAttribute", "ShaderNodeEmission", "ShaderNodeOutputMaterial"))
    colour.attribute_name = COLOUR
    emission.location.x, output.location.x = 200, 400
    links.new(colour.outputs["Color"], emission.inputs["Color"])
    links.new(emission.outputs[0], output.inputs["Surface"])
    material.cycles.emission_sampling = "NONE"  # or Cycles would treat every face as a lamp
    return material
