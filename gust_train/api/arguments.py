"""What several functions take: designs, and a file for their report."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from numpy.typing import ArrayLike

from gust_train.geometry.cellset import CellSet
from gust_train.outputs import check_output_file, replacing_file

Designs = CellSet | ArrayLike
"""A cell set, or an array of 0 and 1: one design `(H, W)` or several `(designs, H, W)`."""


def as_cellset(given: Designs) -> CellSet:
    return given if isinstance(given, CellSet) else CellSet(given)


@contextmanager
def report_draft(report: str | Path | None, inputs: Iterable[Path] = ()) -> Iterator[Path | None]:
    """Where to write the report, if one is wanted. A place that cannot take it is refused before the work."""
    if report is None:
        yield None
        return
    check_output_file(report, inputs)
    with replacing_file(report) as draft:
        yield draft
