"""The step that computes the properties of cells, and the table that holds them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from gust_train.errors import blaming
from gust_train.geometry.files.streaming import read_in_chunks
from gust_train.geometry.files.text import is_table_with
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import PROPERTIES, cell_properties
from gust_train.outputs import check_output_file, csv_writer
from gust_train.platform.staging import through_s3
from gust_train.progress import Progress

COLUMNS = ("design", "name", "cell", *PROPERTIES)


def property_rows(
    designs: Iterable[int], names: Iterable[str], cells: Iterable[int | None], properties: dict[str, np.ndarray]
) -> Iterator[tuple[object, ...]]:
    return zip(designs, names, cells, *(map(float, properties[name]) for name in PROPERTIES), strict=False)


@through_s3()
def homogenize(cells: Path, out: Path, *, material: Material, solid: str | None, progress: Progress) -> int:
    """One row for each cell, in the file's order, or for each design of a set without cells. Returns the rows."""
    check_output_file(out, [] if is_table_with(out, COLUMNS) else [cells])
    groups = read_in_chunks(cells, solid)
    with blaming(cells):
        for group in groups:
            group.designs.require_stiffness()
    total, done, first_design = sum(len(group.design) or len(group.designs.nominal) for group in groups), 0, 0
    with csv_writer(out, COLUMNS) as table:
        for designs, owners, chunks in groups:
            design = owners if len(owners) else np.arange(len(designs.nominal))
            numbers, start = _numbers_within(owners) if len(owners) else np.full(len(design), None), 0
            for pixels in chunks:
                with blaming(cells):
                    properties = cell_properties(pixels, material)
                part = slice(start, start := start + len(pixels))
                indices, names = (design[part] + first_design).tolist(), designs.name[design[part]].tolist()
                table.writerows(property_rows(indices, names, numbers[part].tolist(), properties))
                progress("Homogenizing", done := done + len(pixels), total)
            first_design += len(designs.nominal)
    return total


def _numbers_within(design: np.ndarray) -> np.ndarray:
    """Each cell's place among the cells of its own design."""
    order = np.argsort(design, kind="stable")
    numbers = np.empty_like(design)
    numbers[order] = np.arange(len(design)) - np.searchsorted(design[order], design[order])
    return numbers
