"""What the add-on does when Blender saves or opens a file, or ends a render."""

from pathlib import Path
from typing import Any

from bpy.app import handlers

from .drawing import drawer
from .keyframes import save_painting
from .moving import find_left_behind, make_portable


@handlers.persistent
def end_render(*_: Any) -> None:
    drawer.stop()


@handlers.persistent
def before_saving(blend: str, *_: Any) -> None:
    save_painting()
    make_portable(Path(blend))


@handlers.persistent
def after_opening(*_: Any) -> None:
    find_left_behind()


HANDLERS: list[tuple[Any, Any]] = [
    (handlers.render_complete, end_render),
    (handlers.render_cancel, end_render),
    (handlers.save_pre, before_saving),
    (handlers.load_post, after_opening),
]
