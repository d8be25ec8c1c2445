"""Changing the look that a cloud shows."""

from typing import Any

import bpy

from .cloud import cloud_nodes
from .frames import check_images, has_hidden_layer, load_image
from .placed import Placed


def show_look(placed: Placed, look: str) -> None:
    """The images are replaced, not redirected: undo would restore their paths and keep the pixels that it had read."""
    shot, look = placed.shot, placed.shot.choose_look(look)
    check_images(shot, look)
    stills = [image for image in placed.images if image.source == "FILE" and not image.colorspace_settings.is_data]
    if bool(stills) != has_hidden_layer(shot, look):
        rebuild(placed, look)
        return
    for image in stills:
        replace(image, load_image(shot.behind_colour_file(look), image.name, "FILE"))
    replace(placed.colour, load_image(shot.colour_file(0, look), placed.colour.name, "SEQUENCE"))


def replace(old: Any, new: Any) -> None:
    name = old.name
    old.user_remap(new)
    bpy.data.images.remove(old)
    new.name = name


def rebuild(placed: Placed, look: str) -> None:
    """Only some of a photo's looks may have a hidden layer, which takes nodes of its own."""
    old, images = placed.modifier.node_group, placed.images
    material = next(node.inputs["Material"].default_value for node in old.nodes if node.type == "SET_MATERIAL")
    old.user_remap(cloud_nodes(placed.shot, look, material))
    placed.colour.user_remap(Placed(placed.cloud, placed.modifier).colour)
    bpy.data.batch_remove([old, *images])
