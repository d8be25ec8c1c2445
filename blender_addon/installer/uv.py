"""Getting uv, and using it with the user's package mirror and Pythons."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from .processes import SetupError, clean_variables, run

TESTED_UV = "uv==0.14.*"
FROM_PIP = {"PIP_INDEX_URL": "UV_DEFAULT_INDEX", "PIP_FIND_LINKS": "UV_FIND_LINKS", "PIP_CERT": "SSL_CERT_FILE"}


def uv_variables(variables: dict[str, str]) -> dict[str, str]:
    """uv reads none of pip's settings. Its own win where the user has set both."""
    inherited = {theirs: variables[pips] for pips, theirs in FROM_PIP.items() if variables.get(pips)}
    if "UV_FIND_LINKS" in inherited:
        inherited["UV_FIND_LINKS"] = ",".join(inherited["UV_FIND_LINKS"].split())
    if "UV_INDEX_URL" in variables:
        inherited.pop("UV_DEFAULT_INDEX", None)
    # pyenv hides all but one of its Pythons behind shims that fail.
    pyenv = Path(variables.get("PYENV_ROOT") or Path.home() / ".pyenv")
    path = os.pathsep.join([variables.get("PATH", os.defpath), *map(str, sorted(pyenv.glob("versions/3.*/bin")))])
    merged = {"UV_SYSTEM_CERTS": "1"} | inherited | variables | {"PATH": path, "NO_COLOR": "1"}
    merged.pop("UV_TORCH_BACKEND", None)  # given as an option, and only once its index has answered
    return merged


@dataclass(frozen=True)
class Uv:
    program: Path
    variables: dict[str, str]
    echo: Callable[[str], None]

    def make_environment(self, folder: Path, versions: str) -> None:
        """On a Python that the computer has or uv can download. Failing both, on this one, which may be Blender's."""
        command = [self.program, "venv", "--quiet", "--clear", "--force", "--no-project", "--python", versions, folder]
        with_own = self.variables | {"PATH": str(Path(sys.executable).parent), "UV_PYTHON_DOWNLOADS": "never"}
        try:
            run(command, self.variables, self.echo)
        except SetupError as error:
            try:
                run(command, with_own, self.echo)
            except SetupError:
                raise SetupError(
                    f"No Python {versions} could be set up ({error}). Install one, and try again."
                ) from None

    def install(self, python: Path, *arguments: str) -> None:
        try:
            run([self.program, "pip", "install", "--python", python, *arguments], self.variables, self.echo)
        except SetupError as error:
            raise SetupError(
                f"The packages could not be installed ({error}). Check the connection and the disk's free space."
            ) from None

    def can_find(self, python: Path, *arguments: str) -> bool:
        """Downloads nothing, and gives up within seconds on an index that does not answer."""
        command = [self.program, "pip", "install", "--quiet", "--dry-run", "--no-deps", "--python", python, *arguments]
        impatient = self.variables | {"UV_HTTP_RETRIES": "0", "UV_HTTP_TIMEOUT": "10"}
        try:
            run(command, impatient, lambda line: None)
        except SetupError:
            return False
        return True


def get_uv(folder: Path, echo: Callable[[str], None]) -> Uv:
    """A private copy, so that it is a tested version. A Python without pip has to make do with the computer's."""
    variables = clean_variables()
    if not uv_in(folder) and (pip := pip_command()):
        draft = folder.with_name(f"{folder.name}.partial")
        for stale in draft, folder:
            shutil.rmtree(stale, ignore_errors=True)
        options = ["--quiet", "--disable-pip-version-check", "--only-binary=:all:", "--target", draft]
        try:
            run([*pip, "install", *options, TESTED_UV], variables | {"PIP_ROOT_USER_ACTION": "ignore"}, echo)
        except SetupError as error:
            raise SetupError(f"uv could not be downloaded ({error}). Check the connection, and try again.") from None
        draft.rename(folder)
    program = uv_in(folder) or shutil.which("uv")
    if not program:
        raise SetupError(f"{sys.executable} has no pip. Install pip (python3-pip on Debian) or uv, and try again.")
    return Uv(Path(program), uv_variables(variables), echo)


def uv_in(folder: Path) -> Path | None:
    return next((path for name in ("uv", "uv.exe") for path in folder.glob(f"*/{name}") if path.is_file()), None)


def pip_command() -> list[str | Path]:
    if find_spec("pip"):
        return [sys.executable, "-m", "pip"]
    ensurepip = find_spec("ensurepip")
    wheels = sorted(Path(ensurepip.origin).parent.glob("_bundled/pip-*.whl")) if ensurepip and ensurepip.origin else []
    return [sys.executable, wheels[-1] / "pip"] if wheels else []
