"""A scene for a shot. It is always a new one, because exact colour needs settings that would change the user's work."""

from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from ...backend.shot.folder import Shot, open_shot
from ..properties import absolute, copy_form
from ..versions import as_output_path
from .camera import make_camera, pixel_aspect
from .cloud import make_cloud
from .frames import check_images, load_sequences

LAST_FRAME = 1_048_574  # Blender's


def import_shot(context: Any, folder: Path, look: str = "") -> None:
    shot = open_shot(folder)
    scene: Any = make_scene(shot, shot.choose_look(look))
    copy_form(context.scene.stereopaint, scene.stereopaint)
    enter(context, scene)


def show_painted(context: Any, folder: Path, look: str) -> None:
    """A new look of the shot that is on show replaces the old one there, so the user's cameras and objects stay."""
    shot, record = open_shot(folder), shot_record(context.scene)
    if record and look_folder(record).parent.resolve() == shot.look_folder(look).parent.resolve():
        check_images(shot, look)
        record.colour.filepath = str(shot.colour_file(0, look))
        record.colour.reload()
    else:
        import_shot(context, folder, look)
        # The default folder changes when the .blend is first saved, and the next painting would solve all over again.
        context.window.scene.stereopaint.shots_folder = str(folder.parent)


def make_scene(shot: Shot, look: str) -> bpy.types.Scene:
    check_images(shot, look)
    report = shot.report
    scene: Any = bpy.data.scenes.new(shot.manifest.name)
    match_clip(scene, shot)
    render_exactly(scene)
    render_side_by_side(scene)
    # A new scene would render into the .blend's own folder, over any numbered frames that are there.
    scene.render.filepath = as_output_path(shot.folder.with_name(f"{shot.folder.stem} renders"))

    images = load_sequences(shot, look)
    parent: Any = bpy.data.objects.new(shot.manifest.name, None)
    parent.empty_display_size = 0.1 * shot.manifest.takes[0].near
    parent.matrix_basis = Matrix(shot.manifest.upright_from_world)
    scene.collection.objects.link(parent)
    scene.camera = make_camera(shot, scene.frame_start)
    for child in scene.camera, make_cloud(shot, images, scene.frame_start):
        child.parent = parent
        scene.collection.objects.link(child)

    record = parent.stereopaint
    record.colour = images.colour
    if report:
        record.report, record.grade = "\n".join(report.lines()), report.grade
    if shot.report_picture.is_file():
        record.report_picture = bpy.data.images.load(str(shot.report_picture))
    return scene


def match_clip(scene: Any, shot: Shot) -> None:
    """The timeline counts as the footage does, so the report's frame numbers can be found on it."""
    cameras, rate, render = shot.cameras, shot.manifest.rate, scene.render
    first = int(cameras.numbers[0]) if cameras.numbers[0] + len(cameras) <= LAST_FRAME else 0
    scene.frame_start, scene.frame_end, scene.frame_current = first, first + len(cameras) - 1, first
    render.resolution_x, render.resolution_y, render.resolution_percentage = cameras.width, cameras.height, 100
    render.pixel_aspect_x, render.pixel_aspect_y = max(1 / pixel_aspect(cameras), 1), max(pixel_aspect(cameras), 1)
    render.fps = max(round(rate), 1)
    render.fps_base = float(render.fps / rate)
    scene.sync_mode = "FRAME_DROP"


def render_exactly(scene: Any) -> None:
    """With these, the tracked camera sees the look's own pixels. Each of Blender's defaults blurs or tints them."""
    scene.view_settings.view_transform = "Standard"
    scene.render.dither_intensity = 0
    scene.render.engine = "CYCLES"
    scene.render.filter_size = scene.cycles.filter_width = 0.01
    scene.cycles.use_denoising = False
    scene.cycles.samples = scene.eevee.taa_render_samples = 1  # paint gives off its own light, so it has no noise


def render_side_by_side(scene: Any) -> None:
    scene.render.use_multiview, scene.render.views_format = True, "STEREO_3D"
    scene.render.image_settings.views_format = "STEREO_3D"
    scene.render.image_settings.stereo_3d_format.display_mode = "SIDEBYSIDE"


def shot_record(scene: Any) -> Any:
    """The record on the parent of the scene's shot, or None."""
    return next((item.stereopaint for item in scene.objects if item.stereopaint.colour), None)


def look_folder(record: Any) -> Path:
    """Read from the image, so that it stays right after Blender's own Find Missing Files."""
    return absolute(record.colour.filepath).parent


def enter(context: Any, scene: bpy.types.Scene) -> None:
    """Shows the scene through its camera. Solid shading draws points without their colour."""
    context.window.scene = scene
    for area in context.window.screen.areas:
        if area.type == "VIEW_3D":
            view = area.spaces.active
            view.shading.type, view.region_3d.view_perspective = "MATERIAL", "CAMERA"
            view.stereo_3d_camera = "LEFT"  # in place of a red and cyan double image
