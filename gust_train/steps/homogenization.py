"""The step that computes the properties of cells, and the table that holds them."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from gust_train.errors import InputError, blaming
from gust_train.geometry.files import read_groups
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import PROPERTIES, cell_properties
from gust_train.outputs import check_output_file, csv_writer
from gust_train.platform.staging import through_s3
from gust_train.progress import Progress

COLUMNS = ("design", "name", "cell", *PROPERTIES)
_CHUNK_PIXELS = 1 << 24


def property_rows(
    designs: Iterable[int], names: Iterable[str], cells: Iterable[int | None], properties: dict[str, np.ndarray]
) -> Iterator[tuple[object, ...]]:
    return zip(designs, names, cells, *(map(float, properties[name]) for name in PROPERTIES), strict=False)


@through_s3()
def homogenize(cells: Path, out: Path, *, material: Material, solid: str | None, progress: Progress) -> int:
    """One row for each cell, in the file's order, or for each design of a set without cells. Returns the rows."""
    check_output_file(out, [cells])
    groups = read_groups(cells, solid=solid)
    if not all(group.periodic for group in groups):
        raise InputError(f"{cells} holds tiles of a free layout, which have no stiffness. Give unit cells.")
    total, done, first_design = sum(len(group.fabricated) or len(group.nominal) for group in groups), 0, 0
    with csv_writer(out, COLUMNS) as table, blaming(cells):
        for group in groups:
            has_cells = len(group.fabricated) > 0
            pixels = group.fabricated if has_cells else group.nominal
            design = group.design if has_cells else np.arange(len(pixels))
            numbers = _numbers_within(design) if has_cells else [None] * len(pixels)
            size = max(_CHUNK_PIXELS // math.prod(group.shape), 8)
            for start in range(0, len(pixels), size):
                part = slice(start, start + size)
                properties = cell_properties(pixels[part], material)
                indices, names = (design[part] + first_design).tolist(), group.name[design[part]].tolist()
                table.writerows(property_rows(indices, names, numbers[part], properties))
                done += len(indices)
                progress("Homogenizing", done, total)
            first_design += len(group.nominal)
    return total


def _numbers_within(design: np.ndarray) -> list[int | None]:
    """Each cell's place among the cells of its own design."""
    order = np.argsort(design, kind="stable")
    numbers = np.empty_like(design)
    numbers[order] = np.arange(len(design)) - np.searchsorted(design[order], design[order])
    return list(numbers.tolist())
