"""Tables with a column of bit strings: one design a record, its pixels from the top left, by rows or by columns."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby
from math import isqrt
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import Cells, CellSet
from gust_train.geometry.files.limits import MAX_CELL_PIXELS, check_cells, check_total

# Longer than the decimals of any printed number.
_BITS = re.compile(r"[01]{25,}")
# Up to this length, a line with nothing but bits is more likely a row of a grid than a whole cell.
_WIDEST_PACKED_ROW = 256
_ORDER_LINE = re.compile(r"^\W*bit[_ -]?order *[:=] *(\w*)", re.IGNORECASE | re.MULTILINE)
_ORDERS: dict[str, Literal["C", "F"]] = {"rows": "C", "columns": "F"}

logger = logging.getLogger(__name__)


class _Record(NamedTuple):
    line: int
    fields: list[str]


def find_delimiter(head: str) -> str | None:
    """The delimiter of the table that starts like this, or None if it has no column of bit strings."""
    if not _BITS.search(head):
        return None
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_PIXELS))
    for delimiter in ",;\t| ":
        with suppress(InputError):
            for _, fields in _records(io.StringIO(head), delimiter):
                if bits := next(filter(_BITS.fullmatch, fields), None):
                    is_cell = len(bits) > _WIDEST_PACKED_ROW and isqrt(len(bits)) ** 2 == len(bits)
                    if is_cell or sum(map(bool, fields)) > 1:
                        return delimiter
                    break
    return None


def stated_order(head: str) -> str | None:
    """What a line such as `# bit_order: columns` says, for the table that starts like this."""
    found = _ORDER_LINE.search(_BITS.split(head, maxsplit=1)[0])
    return found[1] if found else None


def read_table(text: Iterable[str], delimiter: str, path: Path, order: str | None) -> list[CellSet]:
    """The table's designs, as runs of equal size. `order` holds for records that state none."""
    records = _records(text, delimiter)
    above = []
    for first in records:
        if columns := [index for index, field in enumerate(first.fields) if _BITS.fullmatch(field)]:
            break
        if not _ORDER_LINE.match(delimiter.join(first.fields)):
            above.append(first)
    if len(columns) > 1:
        raise InputError(f"Line {first.line} has {len(columns)} bit strings. Keep one column of them.")
    column = columns[0]
    header = _header(above, column, len(first.fields))
    headings = [heading.lower().replace(" ", "_") for heading in header]

    designs: list[tuple[str, Cells]] = []
    total, order_assumed = 0, False
    for line, fields in chain([first], records):
        if fields == header:
            continue
        if len(fields) < len(first.fields) or any(fields[len(first.fields) :]):
            raise InputError(
                f"It is ragged or cut short: line {line} has {len(fields)} fields, and line {first.line} has "
                f"{len(first.fields)}. Repair or remove that line."
            )
        named = dict(zip(headings, fields, strict=False))
        stated = named.get("bit_order") or order
        pixels = _pixels(fields[column], named, line, len(first.fields[column]), "rows" if stated is None else stated)
        order_assumed = order_assumed or (stated is None and not np.array_equal(pixels, pixels.T))
        name = named.get("name") or named.get("id") or f"{path.stem}-{len(designs)}"
        if "\ufffd" in name:
            raise InputError(f"The name on line {line} is not UTF-8. Save the table as UTF-8.")
        designs.append((name, pixels))
        total += pixels.size
        check_total(len(designs), total)

    if len(first.fields) == 1 and len(designs) == designs[0][1].size:
        # As many bare lines as digits on each: these were the rows of one large grid.
        return [CellSet(np.stack([pixels.ravel() for _, pixels in designs]), name=[path.stem])]
    if order_assumed:
        logger.warning(
            "%s: read its bit strings row by row. Start it with the line '# bit_order: rows' to confirm that, "
            "or with '# bit_order: columns'.",
            path,
        )
    runs = (list(run) for _, run in groupby(designs, lambda design: design[1].shape))
    return [CellSet([pixels for _, pixels in run], name=[name for name, _ in run]) for run in runs]


def _records(text: Iterable[str], delimiter: str) -> Iterator[_Record]:
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for fields in reader:
            # An apostrophe is how people keep a spreadsheet from turning bits into a number.
            cleaned = [field.strip().removeprefix("'") for field in fields]
            if any(cleaned) and (any(cleaned[1:]) or not cleaned[0].startswith("# ")):
                yield _Record(line, cleaned)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {line} is not part of a table ({error}). Repair or remove it.") from error


def _header(above: list[_Record], column: int, width: int) -> list[str]:
    """The headings among the lines above the first bit string. A damaged record is not taken for a title."""
    full = [record for record in above if len(record.fields) > column and record.fields[column]]
    for line, fields in above:
        if any(map(_BITS.search, fields)):
            raise _damaged(line)
    if not full or len(full[-1].fields) < width:
        return []
    line, fields = above[-1] if len(above[-1].fields) == width else full[-1]
    if not fields[column][:1].isalpha() or any(field.isdigit() for field in fields):
        raise _damaged(line)
    return fields


def _pixels(bits: str, named: dict[str, str], line: int, usual_length: int, order: str) -> Cells:
    if order.lower() not in _ORDERS:
        raise InputError(f"The bit_order of line {line} is '{order[:20]}'. Give rows or columns.")
    # Anything but the two digits wraps around to more than 1.
    pixels = np.frombuffer(bits.encode(), np.uint8) - np.uint8(ord("0"))
    if not bits or pixels.max() > 1:
        raise _damaged(line)
    shape = _stated_shape(named, line)
    if shape is None and len(bits) != usual_length:
        raise InputError(
            f"Line {line} has {len(bits)} bits, and the first has {usual_length}. Repair it, or give each "
            "size in columns x_pixels and y_pixels."
        )
    height, width = shape or (isqrt(len(bits)),) * 2
    if height * width != len(bits):
        raise InputError(
            f"The {len(bits)} bits on line {line} do not fill {height} × {width} pixels. Repair them, "
            "or give the size in columns x_pixels and y_pixels."
        )
    check_cells(1, (height, width))
    return pixels.reshape((height, width), order=_ORDERS[order.lower()])


def _stated_shape(named: dict[str, str], line: int) -> tuple[int, int] | None:
    sides = [
        next((value for key, value in named.items() if re.search(f"(^|[_ -]){axis}[_ -]?pixels$", key)), "")
        for axis in "yx"
    ]
    if not all(sides):
        return None
    matches = [re.fullmatch(r"(\d{1,9})([.,]0*)?", side) for side in sides]
    if not (matches[0] and matches[1]):
        raise InputError(f"Line {line} gives its size as {sides[1]} by {sides[0]}. Use whole numbers.")
    return int(matches[0][1]), int(matches[1][1])


def _damaged(line: int) -> InputError:
    return InputError(
        f"Line {line} has no whole string of 0 and 1 in the column of bit strings. Repair or remove it. "
        "A spreadsheet destroys such a column unless it is imported as text."
    )
