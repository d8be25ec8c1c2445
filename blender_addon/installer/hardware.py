"""Which computers the backend runs on, and which build of PyTorch suits the graphics card."""

from __future__ import annotations

import re
import subprocess

from .processes import NO_CONSOLE, SetupError

SUPPORTED = {("Linux", "x86_64"), ("Windows", "amd64"), ("Darwin", "arm64")}
CARD_QUERY = ("nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader")


def check_platform(system: str, machine: str) -> None:
    if (system, machine.lower()) not in SUPPORTED:
        raise SetupError(
            f"The backend's packages are not built for {'macOS' if system == 'Darwin' else system} on {machine}. "
            "Use Windows on x64, a Mac with Apple silicon, or Linux on x86-64."
        )


def first_card() -> tuple[float, int] | None:
    """The NVIDIA card's compute capability, and its driver's major version."""
    try:
        answer = subprocess.run(CARD_QUERY, capture_output=True, timeout=20, creationflags=NO_CONSOLE).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.match(rb"(\d+\.\d+), (\d+)", answer)
    return (float(match[1]), int(match[2])) if match else None


def torch_build(system: str, card: tuple[float, int] | None) -> str | None:
    """A name for uv's --torch-backend. Its own `auto` reads only the driver, and gives old cards a build that fails."""
    if system == "Darwin":
        return None  # the ordinary build has MPS
    capability, driver = card or (0.0, 0)
    if capability >= 10 or (capability >= 7.5 and driver >= 580):
        return "cu130"
    return "cu126" if capability >= 5 and driver >= 525 else "cpu"
