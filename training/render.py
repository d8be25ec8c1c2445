"""Renders seeded scenes with bpy 5.2, as OpenEXR files of colour and depth. Finished views are kept."""

# bpy's stubs know nothing of Cycles, nor which kind of data a node, a light or an object has.
# pyright: reportAttributeAccessIssue=false, reportOptionalMemberAccess=false, reportArgumentType=false

import argparse
from itertools import accumulate
from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix, Vector

from .layouts import LAYOUTS
from .scene import Scene, heading
from .shapes import Thing, texture_coordinates
from .stock import Stock

VIEWS_A_SCENE = 5
ASPECTS = (4 / 3, 4 / 3, 4 / 3, 16 / 9, 16 / 9, 16 / 9, 16 / 9, 3 / 4, 9 / 16, 3)


def node(tree: bpy.types.NodeTree, kind: str, inputs: dict | None = None, **settings: object) -> bpy.types.Node:
    made = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in settings.items():
        setattr(made, name, value)
    for name, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, made.inputs[name])
        else:
            made.inputs[name].default_value = value
    return made


def material(texture: Path, glossy: bool) -> bpy.types.Material:
    """The colour is the mesh's `base` plus its `gain` times the texture, so that many surfaces share a material."""
    made = bpy.data.materials.new(texture.stem)
    tree = made.node_tree
    tree.nodes.clear()
    image = node(tree, "TexImage", image=bpy.data.images.load(str(texture), check_existing=True)).outputs[0]
    gain, base = (node(tree, "Attribute", attribute_name=name).outputs["Vector"] for name in ("gain", "base"))
    colour = node(tree, "VectorMath", {0: image, 1: gain, 2: base}, operation="MULTIPLY_ADD").outputs[0]
    colour = node(tree, "VectorMath", {0: colour, 1: (0.9, 0.9, 0.9)}, operation="MINIMUM").outputs[0]
    shader = node(tree, "BsdfDiffuse", {0: colour}).outputs[0]
    if glossy:
        shine = node(tree, "BsdfAnisotropic", {"Roughness": 0.18}).outputs[0]
        shader = node(tree, "MixShader", {0: 0.12, 1: shader, 2: shine}).outputs[0]
    node(tree, "OutputMaterial", {0: shader})
    return made


def add_object(data: bpy.types.ID) -> bpy.types.Object:
    made = bpy.data.objects.new(data.name, data)
    bpy.context.scene.collection.objects.link(made)
    return made


def add_mesh(parts: Thing) -> bpy.types.Object:
    starts = accumulate((len(part.vertices) for part in parts), initial=0)
    corners = np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=False)], dtype="i4")
    vertices = np.concatenate([part.vertices for part in parts], dtype="f4")
    mesh = bpy.data.meshes.new("mesh")
    mesh.vertices.add(len(vertices))
    mesh.loops.add(corners.size)
    mesh.polygons.add(len(corners))
    mesh.attributes["position"].data.foreach_set("vector", vertices.ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", corners.ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, corners.size, 3, dtype="i4"))
    coordinates = np.concatenate([texture_coordinates(part) for part in parts], dtype="f4")
    mesh.uv_layers.new(do_init=False).uv.foreach_set("vector", coordinates.ravel())

    def per_face(name: str, kind: str, key: str, values: np.ndarray) -> None:
        repeated = np.repeat(values, [len(part.triangles) for part in parts], 0)
        mesh.attributes.new(name, kind, "FACE").data.foreach_set(key, repeated.ravel())

    surfaces, slots = [part.surface for part in parts], {}
    indices = [slots.setdefault((surface.texture, surface.glossy), len(slots)) for surface in surfaces]
    per_face("material_index", "INT", "value", np.int32(indices))
    per_face("gain", "FLOAT_VECTOR", "vector", np.float32([s.tint * s.strength * 3 for s in surfaces]))
    per_face("base", "FLOAT_VECTOR", "vector", np.float32([s.tint * (1 - s.strength) for s in surfaces]))
    for slot in slots:
        mesh.materials.append(material(*slot))
    mesh.update(calc_edges=True)
    return add_object(mesh)


def add_sky(stock: Stock, indoors: bool) -> None:
    """A gradient, with clouds on a plane overhead. Indoors it is only the ambient light."""
    world = bpy.context.scene.world = bpy.data.worlds.new("sky")
    world.cycles.sampling_method = "NONE"
    tree = world.node_tree
    if indoors:
        tree.nodes["Background"].inputs[0].default_value = (*np.full(3, stock.spread(0.3, 1.5)), 1)
        return
    ray = node(tree, "TexCoord").outputs["Generated"]
    up = node(tree, "SeparateXYZ", {0: ray}).outputs["Z"]
    horizon = np.array([0.75, 0.85, 1]) if stock.chance(0.85) else np.array([1.2, 0.7, 0.4])
    zenith = np.array([0.14, 0.33, 0.9]) ** stock.uniform(0, 1.2)
    lifted = node(tree, "Math", {0: up, 1: 0.5}, operation="POWER").outputs[0]
    clear = node(tree, "MixRGB", {0: lifted, 1: (*horizon, 1), 2: (*zenith, 1)}).outputs[0]
    size = stock.spread(3, 12)
    slant = node(tree, "Math", {0: up, 1: size, 2: 0.2 * size}, operation="MULTIPLY_ADD").outputs[0]
    overhead = node(tree, "VectorMath", {0: ray, 1: slant}, operation="DIVIDE").outputs[0]
    clouds = node(tree, "TexImage", {0: overhead}, image=bpy.data.images.load(str(stock.file("clouds"))))
    cover, shade, _ = node(tree, "SeparateXYZ", {0: clouds.outputs[0]}).outputs
    white = node(tree, "Math", {0: shade, 1: stock.uniform(1, 2.2)}, operation="MULTIPLY").outputs[0]
    tree.links.new(node(tree, "MixRGB", {0: cover, 1: clear, 2: white}).outputs[0], tree.nodes["Background"].inputs[0])


def add_lamp(scene: Scene) -> None:
    stock = scene.stock
    light = bpy.data.lights.new("lamp", "POINT" if scene.indoors else "SUN")
    light.color = (1, stock.uniform(0.85, 1), stock.uniform(0.7, 1))
    lamp = add_object(light)
    if scene.indoors:
        lamp.location = [*stock.uniform(*scene.reach)[:2] * 0.7, stock.uniform(1.7, 2.1)]
        light.energy, light.shadow_soft_size = stock.spread(15, 200), stock.uniform(0.05, 0.3)
    else:
        lamp.rotation_euler = Vector(heading(stock.angle(), stock.uniform(0.2, 1.3))).to_track_quat("Z", "Y").to_euler()
        light.energy, light.angle = (stock.uniform(3, 11), 0.02) if stock.chance(0.65) else (1, 0.6)


def configure(blender: bpy.types.Scene) -> None:
    blender.render.engine, blender.render.use_persistent_data = "CYCLES", True
    cycles, output = blender.cycles, blender.render.image_settings
    cycles.samples, cycles.max_bounces, cycles.filter_width = 2, 1, 1.1
    cycles.use_adaptive_sampling = cycles.use_light_tree = cycles.caustics_reflective = False
    cycles.denoising_quality, cycles.denoising_prefilter = "FAST", "NONE"
    output.media_type, output.color_depth = "MULTI_LAYER_IMAGE", "16"
    blender.view_layers[0].use_pass_z = True


def render_scene(assets: Path, seed: int, paths: list[Path]) -> None:
    stock, blender = Stock(assets, seed), bpy.context.scene
    scene = LAYOUTS[seed % len(LAYOUTS)](stock)
    data = bpy.data
    data.batch_remove(
        [*data.objects, *data.meshes, *data.materials, *data.lights, *data.cameras, *data.worlds, *data.images]
    )
    add_mesh(scene.parts)
    if scene.shell:
        shell = add_mesh(scene.shell)
        shell.visible_shadow = shell.visible_diffuse = False
    add_sky(stock, scene.indoors)
    add_lamp(scene)
    camera = blender.camera = add_object(data.cameras.new("camera"))
    camera.data.clip_start, camera.data.clip_end = 0.02, 5000
    for path in paths:
        eye, forward, tangent = scene.camera()
        turn = Vector(forward).to_track_quat("-Z", "Y").to_matrix() @ Matrix.Rotation(stock.normal(0, 0.06), 3, "Z")
        camera.matrix_world, camera.data.lens = Matrix.LocRotScale(Vector(eye), turn, None), 18 / tangent
        aspect, pixels = stock.rng.choice(ASPECTS), 200_000 if stock.chance(0.1) else 80_000
        blender.render.resolution_x, blender.render.resolution_y = (
            round((pixels * a) ** 0.5) for a in (aspect, 1 / aspect)
        )
        draft = path.with_suffix(".partial")
        bpy.ops.render.render()
        data.images["Render Result"].save_render(str(draft))
        draft.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("assets", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scenes", type=int, default=len(LAYOUTS))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    configure(bpy.context.scene)
    for seed in range(arguments.scenes):
        paths = [arguments.out.resolve() / f"{seed:05}-{view}.exr" for view in range(VIEWS_A_SCENE)]
        if not paths[-1].exists():
            render_scene(arguments.assets.resolve(), seed, paths)


if __name__ == "__main__":
    main()
