"""Everything that differs between Blender 4.3 and later versions."""

import os
from pathlib import Path
from typing import Any

import bpy

# From 4.5, a path property must declare that it takes `//` paths, or Blender paints it red.
PATH_OPTIONS: set[Any] = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


def as_output_path(folder: Path) -> str:
    """From 4.5, braces in a render's path are a template."""
    text = f"{folder}{os.sep}"
    return text.replace("{", "{{").replace("}", "}}") if bpy.app.version >= (4, 5) else text


def animation_curves(owner: Any) -> list[Any]:
    """From 4.4, one action can animate several owners, each in its own slot."""
    animation = owner.animation_data
    if bpy.app.version < (4, 4):
        return list(animation.action.fcurves)
    return list(animation.action.layers[0].strips[0].channelbag(animation.action_slot).fcurves)


def node_material(name: str) -> Any:
    material = bpy.data.materials.new(name)
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    return material
