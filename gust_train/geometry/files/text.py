"""Text files: tell a table of bit strings from a grid, and both from a note."""

from collections.abc import Sequence
from pathlib import Path

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files.arrays import named_after
from gust_train.geometry.files.grid import NoCellsError, read_grids
from gust_train.geometry.files.limits import MAX_GRID_BYTES, check_bytes
from gust_train.geometry.files.table import find_delimiter, read_table, stated_order

SUFFIXES = {".txt", ".csv", ".tsv", ".dat", ".asc"}

_HEAD_CHARACTERS = 2**21
# Designs that are named by numbers would make a table of their properties look like a damaged grid.
_RESULT_COLUMNS = ("design", "name")


def read_text(path: Path) -> list[CellSet]:
    """The file's designs. Raises ``NoCellsError`` if it is prose, or a table of something else."""
    check_bytes(path.stat().st_size)
    # Titles and notes in another encoding do no harm: digits and delimiters are the same in all of them.
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        head = stream.read(_HEAD_CHARACTERS)
        if "\0" in head:
            raise InputError("It is not UTF-8 text. Save it as UTF-8, or give it its format's extension.")
        if not head.strip():
            raise InputError("It is empty. Save the cells again.")
        stream.seek(0)
        if delimiter := find_delimiter(head):
            return read_table(stream, delimiter, path, stated_order(head))
        if is_table_with(path, _RESULT_COLUMNS):
            raise NoCellsError("It is a table of results, with no pixels. Give a file of cells.")
        check_bytes(path.stat().st_size, MAX_GRID_BYTES)
        return [named_after(path, read_grids(stream))]


def is_table_with(path: Path, columns: Sequence[str]) -> bool:
    """Whether this is a CSV file whose header starts with these columns."""
    if not path.is_file():
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.readline(_HEAD_CHARACTERS).strip().split(",")[: len(columns)] == list(columns)
