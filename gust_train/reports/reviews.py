"""What `segment` leaves: a cell set, and beside it a page to review and a table."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import write_cellset
from gust_train.outputs import check_output_file, csv_writer, replacing_file


class Outputs(NamedTuple):
    cells: Path
    page: Path
    table: Path

    @classmethod
    def beside(cls, cells: Path, added: object = None) -> "Outputs":
        """`added` describes a batch that extends a set. It gets a review of its own, so that earlier ones stay."""
        batch = "" if added is None else f"-{hashlib.sha256(repr(added).encode()).hexdigest()[:6]}"
        return cls(cells, *(cells.parent / f"{cells.stem}.review{batch}.{kind}" for kind in ("html", "csv")))

    def write(
        self, cells: CellSet, page: Callable[[Path], None], columns: Sequence[str], rows: Iterable[Iterable[object]]
    ) -> None:
        """None of the three appears until all have been written."""
        with replacing_file(self.page) as draft, csv_writer(self.table, columns) as table:
            page(draft)
            table.writerows(rows)
            write_cellset(cells, self.cells)


def check_outputs(out: Path, inputs: Iterable[Path]) -> None:
    inputs = list(inputs)
    for path in Outputs.beside(out):
        check_output_file(path, inputs)


def svg_path(lines: Iterable[np.ndarray]) -> str:
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line) for line in lines)
