"""Command-line options, derived from the settings."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..settings import Setting, describe

Group = TypeVar("Group")


def add_settings(parser: ArgumentParser, group: type, without: tuple[str, ...] = ()) -> None:
    section = parser.add_argument_group(f"{group.__name__.removesuffix('Settings').lower()} options")
    for setting in describe(group):
        if setting.name not in without:
            section.add_argument(setting.option, dest=destination(group, setting), **argument_details(setting))


def chosen(options: Namespace, group: type[Group]) -> Group:
    """A setting that the command does not offer keeps its default."""
    return group(**{s.name: getattr(options, destination(group, s), s.default) for s in describe(group)})


def destination(group: type, setting: Setting) -> str:
    """Two groups may each have a setting of one name."""
    return f"{group.__name__}.{setting.name}"


def argument_details(setting: Setting) -> dict[str, Any]:
    kind, explanation = type(setting.default), setting.help.replace("%", "%%")
    if kind is bool:
        return {"action": "store_true", "help": explanation}
    facts = ["{:g} to {:g}".format(*setting.limits)] if setting.limits else []
    facts += [f"default {setting.default}"] if setting.default else []
    details = {"default": setting.default, "help": explanation + (f" ({', '.join(facts)})" if facts else "")}
    if setting.choices:
        return details | {"choices": setting.choices}
    if kind is str:
        return details | {"metavar": (setting.path or setting.name).upper()}
    return details | {"type": number_reader(setting), "metavar": "N"}


def number_reader(setting: Setting) -> Callable[[str], float]:
    kind = int if isinstance(setting.default, int) else float
    low, high = setting.limits or (-math.inf, math.inf)

    def read(text: str) -> float:
        try:
            if low <= kind(text) <= high:
                return kind(text)
        except ValueError:
            pass
        raise ArgumentTypeError(f"{text!r} is not a {'whole ' * (kind is int)}number from {low:g} to {high:g}")

    return read


def path(text: str) -> Path:
    """An unset shell variable must not come to mean the present folder."""
    if not text:
        raise ArgumentTypeError("the path is empty")
    return Path(text)
