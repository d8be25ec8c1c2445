"""Pieces that the sidebar and the preferences share."""

import textwrap
from pathlib import Path
from typing import Any

import bpy

from ..blender_addon.job import Job
from ..blender_addon.work import status

LETTER_WIDTH, MARGINS = 5.9, 62  # in pixels, at an interface scale of 1
LABEL_SHARE = 0.36  # of a row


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


def section(layout: Any, name: str, label: str, icon: str = "NONE", alert: bool = False) -> Any:
    """A part of a panel that starts folded. Returns its layout, or None while it is folded."""
    header, body = layout.panel(f"STEREOPAINT_{name}", default_closed=True)
    header.alert = alert
    header.label(text=label, icon=icon)
    return body


def labelled(layout: Any, owner: Any, *names: str) -> None:
    """A column of properties. Those that cannot hold their own label get it on their left."""
    column = layout.column()
    for name in names:
        details = owner.bl_rna.properties[name]
        if details.type in ("ENUM", "STRING"):
            split = column.split(factor=LABEL_SHARE)
            split.label(text=details.name)
            split.prop(owner, name, text="")
        else:
            column.prop(owner, name)


def main_row(layout: Any) -> Any:
    """For the buttons that take the work a step on."""
    row = layout.row(align=True)
    row.scale_y = 1.3
    return row


def open_button(layout: Any, path: Path, text: str, icon: str) -> None:
    layout.operator("wm.path_open", text=text, icon=icon).filepath = str(path)


def draw_set_up(layout: Any, context: Any, text: str = "Set Up Backend") -> None:
    if not bpy.app.online_access:
        paragraph(layout, context, "Setting up needs Blender's online access.", "INTERNET_OFFLINE")
        layout.operator("screen.userpref_show", text="Open Preferences", icon="PREFERENCES").section = "SYSTEM"
    row = main_row(layout)
    row.enabled = bpy.app.online_access
    row.operator("stereopaint.set_up", text=text, icon="IMPORT")


def draw_status(layout: Any, context: Any) -> None:
    job = status.job
    if job and job.running:
        draw_progress(layout, context, job)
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
