"""Python environments that know what they hold, and the steps that fill the backend's."""

from __future__ import annotations

import hashlib
import os
import platform
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .hardware import check_platform, first_card, torch_build
from .processes import SOURCE, SetupError, backend_command, clean_variables, run
from .uv import Uv, get_uv

BACKEND_PYTHONS = ">=3.11,<3.15"
TESTED_TORCH = "torch==2.13.*"
PROJECT = SOURCE / "pyproject.toml"
STEPS = ("Getting uv", "Making the environment", "Installing PyTorch and the other packages", "Testing the backend")


@dataclass(frozen=True)
class Environment:
    """Each part is marked only once it is whole, so an interrupted set-up is simply done again."""

    home: Path  # holds uv, and a folder for each environment
    name: str = "backend"

    @property
    def folder(self) -> Path:
        return self.home / self.name

    @property
    def python(self) -> Path:
        return self.folder / ("Scripts/python.exe" if platform.system() == "Windows" else "bin/python")

    def marker(self, part: str) -> Path:
        """Named after all that decides the part's content, so that any change leaves it unmarked."""
        key = hashlib.sha256(PROJECT.read_bytes() + TESTED_TORCH.encode() + os.fsencode(self.folder)).hexdigest()
        return self.folder / f"ready-{part}-{key[:16]}"

    def has(self, part: str = "backend") -> bool:
        return self.python.exists() and self.marker(part).exists()

    def uv(self, echo: Callable[[str], None]) -> Uv:
        return get_uv(self.home / "uv", echo)


def set_up_backend(
    environment: Environment, begin: Callable[[str], None], echo: Callable[[str], None], warn: Callable[[str], None]
) -> None:
    """Makes the environment afresh. `begin` is told each of STEPS, and `echo` each line that the tools print."""
    check_platform(platform.system(), platform.machine())
    begin(STEPS[0])
    uv = environment.uv(echo)
    begin(STEPS[1])
    environment.marker("backend").unlink(missing_ok=True)
    uv.make_environment(environment.folder, BACKEND_PYTHONS)
    begin(STEPS[2])
    build = os.environ.get("UV_TORCH_BACKEND") or torch_build(platform.system(), first_card())
    options = torch_options(uv, environment.python, build, warn)
    uv.install(environment.python, *options, "--only-binary=:all:", "--requirements", PROJECT.name, TESTED_TORCH)
    begin(STEPS[3])
    try:
        run(backend_command(environment.python, "doctor"), clean_variables(), echo)
    except SetupError as error:
        raise SetupError(f"The backend is installed but does not work ({error}). Set it up again.") from None
    environment.marker("backend").touch()


def torch_options(uv: Uv, python: Path, build: str | None, warn: Callable[[str], None]) -> list[str]:
    """Without a card, any wheel that the user has at hand will do, and saves the download."""
    if build is None or (build == "cpu" and uv.can_find(python, "--no-index", TESTED_TORCH)):
        return []
    if uv.can_find(python, f"--torch-backend={build}", TESTED_TORCH):
        return [f"--torch-backend={build}"]
    warn(f"PyTorch's {build} build cannot be reached. Taking the package index's own, which may not suit this card.")
    return []
