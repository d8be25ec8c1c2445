"""Keeping a .blend in touch with its shots when it moves, with them or without them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from .properties import image_file
from .scene.placed import as_placed
from .scene.stage import renders_folder
from .versions import as_output_path

LAST_SEEN = "stereopaint_last_seen"  # an image's absolute path when the .blend was saved


def own_images() -> set[Any]:
    images = set()
    for placed in filter(None, map(as_placed, bpy.data.objects)):
        images |= {*placed.images, placed.record.report_picture, *(each.image for each in placed.record.keyframes)}
    return {image for image in images if image and not image.library}


def make_portable(blend: Path) -> None:
    """Paths are relative if the preferences say so. On a first save, Blender makes the images' so itself."""
    context: Any = bpy.context
    is_wanted = context.preferences.filepaths.use_relative_paths
    for image in own_images():
        path = image_file(image)
        if path.is_file():
            image[LAST_SEEN] = str(path)
        if is_wanted and bpy.data.filepath:
            with suppress(ValueError):  # it is on another drive
                image.filepath_raw = bpy.path.relpath(str(path))
    for scene in bpy.data.scenes if is_wanted else ():
        shorten_folders(scene, blend.parent)


def shorten_folders(scene: Any, project: Path) -> None:
    """Only those that the add-on filled in, and that lie in the project."""
    for placed in filter(None, map(as_placed, scene.objects)):
        renders = renders_folder(placed.folder)
        if renders.is_relative_to(project):
            if scene.render.filepath == as_output_path(renders):
                scene.render.filepath = f"//{as_output_path(renders.relative_to(project))}"
            if scene.stereopaint.shots_folder == str(renders.parent):
                scene.stereopaint.shots_folder = f"//{renders.parent.relative_to(project)}"


def find_left_behind() -> None:
    """A shot that is not where its relative path says may still be where it was."""
    for image in own_images():
        if not image_file(image).is_file() and Path(image.get(LAST_SEEN, "")).is_file():
            image.filepath = image[LAST_SEEN]
