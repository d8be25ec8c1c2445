"""Showing a picture in Blender's image editor, beside the viewport so that the sidebar stays at hand."""

from pathlib import Path
from typing import Any

import bpy

PREVIEW = "Stereopaint preview"
EDITOR_SHARE = 0.499  # of the viewport. Below a half, the new area is the left one


def show_preview(context: Any, path: Path) -> None:
    """It is packed, because its file is a temporary one."""
    record = context.scene.stereopaint
    old, image = record.preview, bpy.data.images.load(str(path))
    image.pack()
    record.preview = image
    show(context, image, "VIEW")
    if old and not old.is_dirty:
        old.user_remap(image)
        bpy.data.images.remove(old)
    image.name = PREVIEW


def show(context: Any, image: Any, mode: str) -> None:
    if not (area := image_editor(context)):
        return
    area.spaces.active.image, area.spaces.active.ui_mode = image, mode
    if not bpy.app.background:
        region = next(region for region in area.regions if region.type == "WINDOW")
        with context.temp_override(area=area, region=region):
            bpy.ops.image.view_all(fit_view=True)


def image_editor(context: Any) -> Any:
    """The window's own or, where there is a window to look at, a new one."""
    areas = list(context.window.screen.areas)
    editor = next((area for area in areas if area.ui_type == "IMAGE_EDITOR"), None)
    if editor or bpy.app.background:
        return editor
    with context.temp_override(area=max(areas, key=lambda area: area.width * area.height)):
        bpy.ops.screen.area_split(direction="VERTICAL", factor=EDITOR_SHARE)
    editor = next((area for area in context.window.screen.areas if area not in areas), None)
    if editor:
        editor.ui_type = "IMAGE_EDITOR"
    return editor
