"""What the add-on does when Blender saves a file or ends a render."""

from typing import Any

from bpy.app import handlers

from .drawing import drawer
from .keyframes import save_painting


@handlers.persistent
def end_render(*_: Any) -> None:
    drawer.stop()


@handlers.persistent
def before_saving(*_: Any) -> None:
    save_painting()


HANDLERS: list[tuple[Any, Any]] = [
    (handlers.render_complete, end_render),
    (handlers.render_cancel, end_render),
    (handlers.save_pre, before_saving),
]
