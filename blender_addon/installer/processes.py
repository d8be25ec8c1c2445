"""Running other programs, out of reach of the caller's Python settings."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]  # the repository, or the installed extension
NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # or Windows flashes a terminal over Blender
POLLUTING = ("PYTHONPATH", "PYTHONHOME", "PYTHONSAFEPATH", "VIRTUAL_ENV", "PIP_USER", "PIP_REQUIRE_VIRTUALENV")
LONGEST_CAUSE = 400

running: set[subprocess.Popen[str]] = set()


class SetupError(Exception):
    """One line for the user, with the cause and then the remedy."""


def clean_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in POLLUTING} | {"PYTHONUTF8": "1"}


def backend_command(python: Path, *words: str) -> list[str]:
    """To be run in SOURCE. The backend is never copied, so it always matches the add-on that calls it."""
    return [str(python), "-m", "backend", *words]


def run(command: Sequence[str | Path], variables: Mapping[str, str], echo: Callable[[str], None]) -> None:
    """Passes on each line of output. Raises, with the program's own account of the cause, if it fails."""
    lines = []
    with subprocess.Popen(
        command, cwd=SOURCE, env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        encoding="utf-8", errors="replace", creationflags=NO_CONSOLE,
    ) as process:  # fmt: skip
        running.add(process)
        for line in filter(None, map(str.strip, process.stdout or ())):
            lines.append(line)
            echo(line)
    running.discard(process)
    if process.returncode:
        raise SetupError(cause(lines) or f"{Path(command[0]).name} stopped with status {process.returncode}")


def cause(lines: list[str]) -> str:
    """uv and pip explain themselves from their first error line on, and Python in its last line."""
    start = next((index for index, line in enumerate(lines) if re.match(r"(?i)error\b|\u00d7", line)), -1)
    return " ".join(lines[start:])[:LONGEST_CAUSE].rstrip(".")
