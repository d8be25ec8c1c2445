"""Every setting, defined once. The CLI's options and Blender's properties are derived from these classes."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal


@dataclass(frozen=True)
class Setting:
    """How one field is shown and checked. Its type is the type of its default."""

    name: str
    default: bool | int | float | str
    label: str
    help: str
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    path: Literal["file", "folder"] | None = None

    @property
    def option(self) -> str:
        return "--" + self.name.replace("_", "-")


def setting(default: Any, label: str, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"label": label, "help": help, **details})


def describe(group: type) -> list[Setting]:
    return [Setting(item.name, item.default, **item.metadata) for item in fields(group)]  # pyright: ignore[reportArgumentType]


def as_options(settings: Any) -> list[str]:
    """The command-line words that reproduce a group of settings. Every switch is off by default."""
    changed = [(s, v) for s in describe(type(settings)) if (v := getattr(settings, s.name)) != s.default]
    return [s.option if value is True else f"{s.option}={value}" for s, value in changed]


@dataclass(frozen=True)
class DeviceSettings:
    device: str = setting(
        "auto", "Device", "The processor to use. auto takes CUDA, then MPS, then the CPU",
        choices=("auto", "cuda", "mps", "cpu"),
    )  # fmt: skip


@dataclass(frozen=True)
class SolveSettings:
    frames: str = setting("", "Frames", "The frames to solve, as A-B, counted from 0. Empty for all")
    size: int = setting(
        1920, "Working Size", "Larger footage is scaled down to this many pixels on its longer side",
        limits=(64, 8192),
    )  # fmt: skip
    lens: float = setting(
        0.0, "Lens", "The focal length in mm, for a frame whose longer side is 36 mm. 0 estimates it",
        limits=(0.0, 2000.0),
    )  # fmt: skip
    depth_model: str = setting(
        "", "Depth Model", "A folder with a Depth Anything V2 model, or builtin. Empty takes the best available",
        path="folder",
    )  # fmt: skip


@dataclass(frozen=True)
class LookSettings:
    method: str = setting(
        "paint", "Method", "paint lays the painting's own strokes. artnv is the slow published method, for photos",
        choices=("paint", "artnv"),
    )  # fmt: skip
    strength: float = setting(1.0, "Strength", "1 is all paint. Less lets the footage show through", limits=(0.0, 1.0))
    stroke_size: float = setting(
        1.0, "Stroke Size", "At 1, strokes are as large in the frame as they are in the painting",
        limits=(0.5, 3.0),
    )  # fmt: skip
    abstraction: float = setting(
        0.0, "Abstraction", "0 keeps small objects. At 1 they give way to the painting's own forms",
        limits=(0.0, 1.0),
    )  # fmt: skip
    keep_colours: bool = setting(False, "Keep Colours", "Take the painting's strokes, but the footage's colours")
    quality: str = setting(
        "final", "Quality", "draft is quicker and rougher, with strokes of the same size",
        choices=("final", "draft"),
    )  # fmt: skip
    seed: int = setting(0, "Seed", "Another number lays the strokes another way", limits=(0, 2**31 - 1))


@dataclass(frozen=True)
class RenderSettings:
    layout: str = setting(
        "sbs", "Layout", "mono is the camera's own view. sbs is both eyes at full width, left eye first",
        choices=("sbs", "mono"),
    )  # fmt: skip
    frames: str = setting("", "Frames", "The frames to render, as A-B, counted from 0. Empty for all")
