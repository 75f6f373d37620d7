"""Grids of 0 and 1, or of densities, as text: one row of pixels on each line."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from math import isqrt
from typing import NamedTuple

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import Cells
from gust_train.geometry.files.arrays import check_not_flattened, solid_pixels
from gust_train.geometry.files.limits import MAX_CELL_PIXELS, check_cells

_LONGEST_LINE = 2**20
_MOST_LINES = 2**18
_STRAY_LETTERS = 3
_WORDS = {"true": 1.0, "false": 0.0}
# The space tells a comment from a row that starts with a spreadsheet's #N/A.
_COMMENT = re.compile(r"\s*(#|%|//)+\s")
_BLANK = re.compile(r'[\s,;|"\x1a]*')
_PACKED_ROW = re.compile(r"[01]{2,}")
_SPACED_DECIMAL_COMMAS = re.compile(r"[^\s,]+(,[^\s,]+)?( +[^\s,]+(,[^\s,]+)?)+")
# What is left of a grid or bit string, however damaged, and does not occur in prose.
_TRACE_OF_PIXELS = re.compile(r"(?<![\d.])(?:[01](?:\.0+)?[\s,;|\"']*){16}")


class NoCellsError(InputError):
    """The text holds nothing that looks like pixels."""


class _Line(NamedTuple):
    number: int
    values: np.ndarray
    """NaN where a field is empty or no number."""
    numbers: int
    """How many values are finite."""
    word: str | None
    """The first field that is neither empty nor a finite number."""
    packed: bool
    digits: int = 0
    """How many it has, if it has next to no letters."""


def read_grids(text: Iterable[str]) -> Cells:
    """``(cells, H, W)``: one grid, or several square ones with empty lines or titles between them."""
    lines: list[_Line] = []
    has_trace, run = False, 0
    for number, line in enumerate(text, 1):
        if len(line) > _LONGEST_LINE or number > _MOST_LINES:
            raise InputError(f"Line {number} is over the limit for a grid. Save the cells as .npz.")
        has_trace = has_trace or bool(_TRACE_OF_PIXELS.search(line))
        if not _BLANK.fullmatch(line) and not _COMMENT.match(line):
            follows = bool(lines) and lines[-1].number == number - 1 and lines[-1].word is None
            lines.append(_parse(number, line))
            run = run * follows + 1
            # Less a row and a column of numbers, which are no pixels.
            if (run - 1) * (lines[-1].numbers - 1) > MAX_CELL_PIXELS:
                raise InputError(f"Its grid is over the limit of {MAX_CELL_PIXELS:,} pixels. Scale it down.")
    widths = [line.numbers for line in lines if line.word is None]
    if not widths or (max(widths) < 2 and len(widths) < len(lines) / 2):
        if has_trace:
            raise InputError("No line is a whole row of numbers. Remove all but the grid of 0 and 1.")
        raise NoCellsError("It holds no grid of 0 and 1, and no column of bit strings. Give a file of cells.")
    # A line that is half numbers, or little but a row's worth of digits, is a damaged row, not a title.
    width = np.median(widths)
    rows = [
        line
        for line in lines
        if line.word is None or line.numbers >= max(2, width / 2) or line.digits >= max(6, width - 2)
    ]
    rows = _without_headings(rows)
    values = _without_margins(rows)

    runs = [len(list(each)) for _, each in groupby(row.number - index for index, row in enumerate(rows))]
    if set(runs) == {values.shape[1]}:
        check_cells(len(runs), (runs[0], runs[0]))
        return solid_pixels(values).reshape(len(runs), runs[0], runs[0])
    _check_one_grid(values, rows, lines)
    return solid_pixels(values)[None]


def _parse(number: int, line: str) -> _Line:
    if _PACKED_ROW.fullmatch(line.strip()):
        bits = np.frombuffer(line.strip().encode(), np.uint8) - np.uint8(ord("0"))
        return _Line(number, bits, len(bits), None, packed=True)
    fields = _fields(line.rstrip("\n"))
    with suppress(ValueError):
        if np.isfinite(values := np.array(fields, float)).all():
            return _Line(number, values, len(values), None, packed=False)
    fields = [field.strip() for field in fields]
    values = np.array([_number(field) for field in fields])
    words = (fields[index] for index in np.flatnonzero(~np.isfinite(values)) if fields[index])
    digits = sum(map(str.isdigit, line)) * (sum(map(str.isalpha, line.lower().replace("e", ""))) <= _STRAY_LETTERS)
    return _Line(number, values, int(np.isfinite(values).sum()), next(words, None), packed=False, digits=digits)


def _fields(line: str) -> list[str]:
    """Commas separate fields only where nothing else does; elsewhere they are decimal marks."""
    delimiter = next((mark for mark in ";|\t" if mark in line.strip()), ",")
    if delimiter == "\t" and ",\t" in line:
        delimiter = ","
    if delimiter == "," and ("," not in line or _SPACED_DECIMAL_COMMAS.fullmatch(line.strip())):
        return line.replace('"', "").split()
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _number(field: str) -> float:
    try:
        return float(field.replace(",", "."))
    except ValueError:
        return _WORDS.get(field.lower(), np.nan)


def _counts_up(values: np.ndarray) -> bool:
    """Whether these are the row or column numbers that pandas and spreadsheets add."""
    return len(values) > 2 and values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))


def _without_headings(rows: list[_Line]) -> list[_Line]:
    first = rows[0].values[np.isfinite(rows[0].values)]
    states_size = len(rows) > 2 and sorted(first) == sorted([len(rows) - 1, rows[1].numbers])
    return rows[1:] if len(rows) > 1 and (states_size or _counts_up(first)) else rows


def _without_margins(rows: list[_Line]) -> np.ndarray:
    """The rows as one array, less empty columns at its sides and a column of row numbers."""
    for row in rows:
        if row.word is not None:
            raise InputError(f"Line {row.number} has '{row.word[:20]}' among its numbers. Put 0 or 1 there.")
        if row.numbers != rows[0].numbers:
            raise InputError(
                f"It is ragged or cut short: line {row.number} has {row.numbers} numbers, and line "
                f"{rows[0].number} has {rows[0].numbers}. Give every row the same length."
            )
    start = int(np.isfinite(rows[0].values).argmax())
    kept = [row.values[start : start + row.numbers] for row in rows]
    for row, values in zip(rows, kept, strict=True):
        if np.count_nonzero(np.isfinite(values)) != row.numbers:
            raise InputError(f"Line {row.number} has an empty field. Put 0 or 1 there.")
    grid = np.stack(kept)
    if grid.shape[1] < len(rows) == len(rows[0].values):
        raise InputError("A column at its side is empty, where a square grid has pixels. Put 0 or 1 there.")
    return grid[:, 1:] if _counts_up(grid[:, 0]) else grid


def _check_one_grid(values: np.ndarray, rows: list[_Line], lines: list[_Line]) -> None:
    height, width = values.shape
    numbers = {row.number for row in rows}
    for line in lines:
        if rows[0].number < line.number < rows[-1].number and line.number not in numbers:
            raise InputError(f"Line {line.number} has text in the middle of the grid. Remove or repair it.")
    if rows[0].packed and height != width and width >= 25 and isqrt(width) ** 2 == width:
        raise InputError(
            f"Its {height} lines of {width} digits could be one grid, or a cell on each line. "
            "Put commas between a grid's digits, or a column of names beside bit strings."
        )
    check_not_flattened((height, width))
    check_cells(1, (height, width))
