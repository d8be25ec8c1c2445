"""shot.json and look.json: what a shot and a look are, and what made them."""

from dataclasses import asdict, dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal

from ..errors import UserError
from ..files import read_json, write_json

FORMAT = "stereopaint-shot"
VERSION = 1

Motion = Literal["travel", "pan", "tripod", "photo", "given"]


@dataclass(frozen=True)
class Take:
    """The frames between two cuts, as positions in the shot. Takes share no geometry, scale or paint."""

    start: int
    stop: int  # one past the last
    motion: Motion  # only `travel` and `given` cameras have parallax
    near: float  # robust bounds of the depth in view
    far: float

    @property
    def positions(self) -> range:
        return range(self.start, self.stop)


@dataclass(frozen=True)
class Manifest:
    name: str  # the footage's, for display
    rate: Fraction  # frames a second
    takes: tuple[Take, ...]
    recipe: dict[str, Any]  # the input's fingerprint and the settings: an equal recipe gives an equal shot
    depth_prior: str = ""  # the single-image model that was used, if any
    # Takes the shot's coordinates to Z up with the floor at 0. Imported shots keep the coordinates that they came in.
    upright_from_world: list[list[float]] = field(
        default_factory=lambda: [[float(row == column) for column in range(4)] for row in range(4)]
    )

    def take_at(self, position: int) -> Take:
        return next(take for take in self.takes if position < take.stop)


@dataclass(frozen=True)
class Look:
    name: str
    made: float  # seconds since the epoch
    recipe: dict[str, Any]


def write_manifest(path: Path, manifest: Manifest) -> None:
    write_json(path, {"format": FORMAT, "version": VERSION, **asdict(manifest), "rate": str(manifest.rate)})


def read_manifest(path: Path) -> Manifest:
    stored = read_json(path)
    if not isinstance(stored, dict) or stored.pop("format", None) != FORMAT:
        raise UserError(f"{path.parent} is not a Stereopaint shot. Choose a folder made by solve or import.")
    version = stored.pop("version")
    if version > VERSION:
        raise UserError(
            f"{path.parent} has shot format {version}, and this Stereopaint reads up to {VERSION}. Update Stereopaint."
        )
    takes = tuple(Take(**take) for take in stored["takes"])
    return Manifest(**stored | {"rate": Fraction(stored["rate"]), "takes": takes})


def write_look(path: Path, look: Look) -> None:
    write_json(path, {"made": look.made, "recipe": look.recipe})


def read_look(path: Path) -> Look:
    return Look(path.parent.name, **read_json(path))
