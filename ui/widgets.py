"""Pieces that the sidebar and the preferences share."""

import textwrap
from pathlib import Path
from typing import Any

import bpy

from ..blender_addon.job import Job
from ..blender_addon.work import status

LETTER_WIDTH, MARGINS = 5.9, 62  # in pixels, at an interface scale of 1


def paragraph(layout: Any, context: Any, text: str, icon: str = "NONE", alert: bool = False) -> None:
    """Labels do not wrap by themselves."""
    letters = (context.region.width / context.preferences.system.ui_scale - MARGINS) / LETTER_WIDTH
    column = layout.column(align=True)
    column.alert, column.scale_y = alert, 0.8
    for index, line in enumerate(textwrap.wrap(text, max(int(letters) - 3 * (icon != "NONE"), 12))):
        column.label(text=line, icon=icon if index == 0 or icon == "NONE" else "BLANK1", translate=False)


def path_field(layout: Any, owner: Any, name: str, label: str, icon: str) -> None:
    """The label goes above, because a path needs the sidebar's whole width."""
    column = layout.column(align=True)
    column.label(text=label, icon=icon)
    column.prop(owner, name, text="")


def open_button(layout: Any, path: Path, text: str, icon: str) -> None:
    layout.operator("wm.path_open", text=text, icon=icon).filepath = str(path)


def draw_set_up(layout: Any, context: Any, text: str = "Set Up Backend") -> None:
    if not bpy.app.online_access:
        paragraph(layout, context, "Setting up needs Blender's online access.", "INTERNET_OFFLINE")
        layout.operator("screen.userpref_show", text="Open Preferences", icon="PREFERENCES").section = "SYSTEM"
    row = layout.row()
    row.enabled, row.scale_y = bpy.app.online_access, 1.5
    row.operator("stereopaint.set_up", text=text, icon="IMPORT")


def draw_status(layout: Any, context: Any) -> None:
    job = status.job
    if job and job.running:
        draw_progress(layout.box(), context, job)
    for warning in job.warnings if job else ():
        paragraph(layout, context, warning, "INFO")
    if status.failure:
        box = layout.box()
        paragraph(box, context, status.failure, "ERROR", alert=True)
        if job:
            open_button(box, job.log, "Open Log", "TEXT")


def draw_progress(layout: Any, context: Any, job: Job) -> None:
    done, total, left = job.progress.done, job.progress.total, job.seconds_left()
    count = f"{done} of {total}" if total else str(done or "")
    remaining = "" if left is None else f", {left // 60:.0f}:{int(left % 60):02} left"
    paragraph(layout, context, job.progress.text)
    layout.progress(text=count + remaining, factor=done / total if total else 0)
    if job.note:
        paragraph(layout, context, job.note)
    layout.operator("stereopaint.cancel", icon="CANCEL")
