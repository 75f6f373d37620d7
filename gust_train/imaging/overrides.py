"""A small table of corrections to what `segment` made of some photos."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gust_train.errors import InputError, blaming

COLUMNS = ("photo", "block", "action", "value")

_MOST_BYTES = 2**20
_TURNS = {"0": 0, "90": 1, "180": 2, "270": 3}


@dataclass
class Correction:
    """For one block."""

    skip: bool = False
    separate: bool = False
    design: int | None = None
    orientation: int | None = None
    keep: list[tuple[int, int]] = field(default_factory=list)
    drop: list[tuple[int, int]] = field(default_factory=list)


@dataclass
class Corrections:
    """For one photo."""

    skip: bool = False
    corners: list[np.ndarray] = field(default_factory=list)
    blocks: dict[int, Correction] = field(default_factory=dict)

    def of(self, number: int) -> Correction:
        return self.blocks.get(number, Correction())


def read_overrides(path: Path, photos: Sequence[str], designs: Sequence[str], grid: int) -> dict[str, Corrections]:
    """Corrections by the name of their photo."""
    found: dict[str, Corrections] = {}
    with blaming(path):
        for line, (photo, block, action, value) in _rows(path):
            try:
                corrections = found.setdefault(_photo_named(photo, photos), Corrections())
                _apply(corrections, block, action.lower(), value, designs, grid)
            except InputError as error:
                raise InputError(f"Line {line}: {error}") from None
    return found


def _rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError("At over 1 MB it is too large for overrides. Give a CSV file with a row for each.")
        lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    except OSError as error:
        raise InputError(f"It cannot be read ({error.strerror}). Check the path.") from None
    except UnicodeError:
        raise InputError("It is not UTF-8 text. Save it as CSV in UTF-8.") from None
    for delimiter in ",;\t|":
        reader, header = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), None
        try:
            for row in reader:
                fields = [each.strip() for each in row]
                if set(COLUMNS) <= set(names := [each.lower() for each in fields]):
                    header = names
                elif header and any(fields) and not (fields[0].startswith("#") and not any(fields[1:])):
                    if any(fields[len(header) :]):
                        raise InputError(f"Line {reader.line_num} has too many fields. Put spaces within a value.")
                    record = dict(zip(header, fields, strict=False))
                    yield reader.line_num, [record.get(column, "") for column in COLUMNS]
        except csv.Error as error:
            raise InputError(f"Line {reader.line_num} is not CSV ({error}). Save it as CSV in UTF-8.") from None
        if header:
            return
    raise InputError(f"It has no header. Start it with the line {','.join(COLUMNS)}")


def _photo_named(name: str, photos: Sequence[str]) -> str:
    # The table of cells guards a name such as -1.jpg with an apostrophe.
    for spelling in (name, name.removeprefix("'"), name.replace("\\", "/"), name.replace("\\", "/").split("/")[-1]):
        if found := _places(spelling, photos):
            return photos[found[0]]
    raise InputError(f"No photo is called '{name}'. Name it as the review page does, such as '{photos[0]}'.")


def _places(name: str, names: Sequence[str]) -> list[int]:
    """macOS stores an accent in a file's name as a character of its own, and keyboards do not type it so."""
    if name in names:
        return [index for index, each in enumerate(names) if each == name]
    composed = unicodedata.normalize("NFC", name)
    return [index for index, each in enumerate(names) if unicodedata.normalize("NFC", each) == composed]


def _apply(corrections: Corrections, block: str, action: str, value: str, designs: Sequence[str], grid: int) -> None:
    if action == "corners":
        corrections.corners.append(_corners(value))
        return
    if action == "skip" and not block:
        corrections.skip = True
        return
    number = re.fullmatch(r"([1-9]\d{0,3})(?:[.,]0+)?", block or "1")
    if not number:
        raise InputError(f"The block is '{block}'. Give its number on the review page, or nothing for the first.")
    correction = corrections.blocks.setdefault(int(number[1]), Correction())
    if action in ("skip", "separate"):
        setattr(correction, action, True)
    elif action in ("keep", "drop"):
        getattr(correction, action).extend(_cells(value, grid))
        if set(correction.keep) & set(correction.drop):
            raise InputError("A cell is both kept and dropped. Remove one of the two.")
    elif action == "design":
        correction.design = _design(value, designs)
    elif action in ("turn", "mirror"):
        if (value or "0") not in _TURNS:
            raise InputError(f"The turn is '{value}'. Give 0, 90, 180 or 270 degrees, anticlockwise.")
        correction.orientation = _TURNS[value or "0"] + 4 * (action == "mirror")
    else:
        raise InputError(f"'{action}' is no action. Give skip, design, turn, mirror, keep, drop, separate or corners.")


def _cells(value: str, grid: int) -> list[tuple[int, int]]:
    if value.lower() == "all":
        return list(np.ndindex(grid, grid))
    cells = []
    for word in re.split(r"[\s,;]+", value):
        place = re.fullmatch(r"r(\d{1,3})c(\d{1,3})", word.lower())
        if not place or not all(1 <= int(each) <= grid for each in place.groups()):
            raise InputError(f"'{word}' is no cell. Give cells from r1c1 to r{grid}c{grid}, or all.")
        cells.append((int(place[1]) - 1, int(place[2]) - 1))
    return cells


def _design(value: str, designs: Sequence[str]) -> int:
    if len(found := _places(value, designs)) == 1:
        return found[0]
    if value.isdecimal() and len(value) < 9 and int(value) < len(designs):
        return int(value)
    raise InputError(
        f"'{value}' is not the name of one design. Give its name, or its index from 0 to {len(designs) - 1}."
    )


def _corners(value: str) -> np.ndarray:
    from shapely import MultiPoint

    if re.fullmatch(r"(-?\d{1,6}(\.\d+)?\s+){8}", f"{value} "):
        corners = np.array(value.split(), float).reshape(4, 2)
        hull = MultiPoint(corners).convex_hull
        if hull.area > max(100, hull.length**2 / 40) and len(hull.exterior.coords) == 5:
            return corners
    raise InputError(f"'{value}' are no corners of a block. Give x and y of all four, in pixels, with spaces between.")
