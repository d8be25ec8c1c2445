"""Text files with a row of values on each line, as programs write them and as people edit them."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float
from scipy.spatial.transform import Rotation

from ...errors import UserError

SEPARATORS = re.compile(r"""[\s,;"']+""")
EDGES = " \t\r\n,;\"'\ufeff\x1a"  # a BOM is left inside files that were joined, and Ctrl-Z ends some from Windows
LARGEST_INDEX = 999_999_999
UNIT_TOLERANCE = 0.02


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    text: str

    def fields(self) -> list[str]:
        return SEPARATORS.split(self.text.partition("#")[0].strip(EDGES))

    def fault(self, cause: str, remedy: str = "Correct that line") -> UserError:
        return UserError(f"{self.path}, line {self.line}: {cause}. {remedy}.")

    def numbers(self, fields: list[str], columns: str) -> list[float]:
        """One finite number for each of the space-separated columns."""
        remedy = f"Give just `{columns}`, in that order and with points for decimals"
        if wrong := [field for field in fields if not is_number(field)]:
            raise self.fault(f"{wrong[0][:40]!r} is not a number", remedy)
        if len(fields) != len(columns.split()):
            raise self.fault(f"there are {len(fields)} numbers, not {len(columns.split())}", remedy)
        return [float(field) for field in fields]

    def whole(self, value: float, name: str) -> int:
        if not (value.is_integer() and 0 <= value <= LARGEST_INDEX):
            raise self.fault(f"the {name} {value:.15g} is not a whole number from 0 to {LARGEST_INDEX}")
        return int(value)

    def pose(self, xyzw: list[float], translation: list[float]) -> Float[np.ndarray, "4 4"]:
        if abs(math.hypot(*xyzw) - 1) > UNIT_TOLERANCE:
            raise self.fault(f"the quaternion's length is {math.hypot(*xyzw):.3g}, not 1", "Check the columns' order")
        return pose_matrix(xyzw, translation)


def is_number(field: str) -> bool:
    try:
        return math.isfinite(float(field))
    except ValueError:
        return False


def pose_matrix(xyzw: list[float], translation: list[float]) -> Float[np.ndarray, "4 4"]:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = Rotation.from_quat(xyzw).as_matrix(), translation
    return pose


def read_rows(path: Path) -> Iterator[Row]:
    """Without blank lines and comments."""
    if not path.is_file():
        raise UserError(f"{path} is missing. Restore it, or choose another folder.")
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))  # UTF-8, with or without a BOM, or PowerShell's UTF-16
    with path.open(encoding=encoding, errors="replace") as file:
        for line, text in enumerate(file, 1):
            if (text := text.strip(EDGES)) and not text.startswith("#"):
                yield Row(path, line, text)


def read_table(path: Path, columns: str) -> dict[int, tuple[Row, list[float]]]:
    """The numbers that follow each row's index, in the order of the indices. A row may name the columns."""
    table: dict[int, tuple[Row, list[float]]] = {}
    for row in read_rows(path):
        if " ".join(row.fields()).casefold() != columns:
            first, *values = row.numbers(row.fields(), columns)
            if (index := row.whole(first, "index")) in table:
                raise row.fault(f"index {index} is also on line {table[index][0].line}", "Remove one of them")
            table[index] = row, values
    if not table:
        raise UserError(f"{path} has no rows. Write `{columns}` for each frame.")
    return dict(sorted(table.items()))


def as_line(values: Iterable[object]) -> str:
    return " ".join(f"{value:.12g}" if isinstance(value, float) else str(value) for value in values) + "\n"


def write_table(path: Path, rows: Iterable[Iterable[object]]) -> None:
    path.write_text("".join(map(as_line, rows)), encoding="utf-8", newline="\n")
