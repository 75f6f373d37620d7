"""Folders: files of designs in natural order, and subfolders that each hold a design and its cells."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gust_train.errors import InputError, blaming
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files.formats import SUFFIXES, Contents, read_file
from gust_train.geometry.files.grid import NoCellsError
from gust_train.geometry.files.images import inverted_error
from gust_train.geometry.files.limits import check_cells, check_total
from gust_train.outputs import MANIFEST, is_clutter
from gust_train.wording import first_names

OUTPUT_DESIGNS = "designs.npz"
"""An output folder that holds a file of this name stands for that file."""

logger = logging.getLogger(__name__)


class Part(NamedTuple):
    path: Path
    cellset: CellSet


class Walk:
    """Reads a file or folder part by part, each resampled to ``shape`` if there is one, or as ``layouts``.

    With ``keep_cells``, cells of one design that differ in size are refused, and not resampled.
    """

    def __init__(
        self,
        solid: str | None,
        shape: tuple[int, int] | None,
        *,
        with_cells: bool,
        layouts: bool = False,
        keep_cells: bool = False,
    ) -> None:
        if solid not in (None, "black", "white"):
            raise InputError(f"--solid is '{solid}'. It must be black or white.")
        self._solid, self._shape, self._with_cells, self._layouts = solid, shape, with_cells, layouts
        self._keep_cells = keep_cells
        self._passed_over: list[Path] = []
        self._count = self._pixels = 0

    def parts(self, path: Path) -> list[Part]:
        # Unlike `Path.is_dir`, this is False also for too long a name, or behind a folder that is closed to the user.
        if os.path.isdir(path) and {MANIFEST, OUTPUT_DESIGNS} <= _names(path):  # noqa: PTH112
            path /= OUTPUT_DESIGNS
        if not os.path.isdir(path):  # noqa: PTH112
            return self._designs(path, read_file(path, self._solid, self._layouts, self._with_cells))
        parts = [self._design_folder(path)] if _nominal_files(path) else list(self._folder(path))
        if not parts:
            raise InputError(
                f"{path}: This folder holds no cells. Put files of designs in it, or one subfolder for each "
                "design, with nominal.* and its cells."
            )
        if self._passed_over:
            names = [str(entry.relative_to(path)) for entry in self._passed_over]
            logger.warning("%s: passed over %s", path, first_names(names))
        return parts

    def _folder(self, folder: Path) -> Iterator[Part]:
        entries = _entries(folder)
        paired = {entry for entry in entries if entry.is_dir() and _nominal_files(entry)}
        for entry in entries:
            if entry in paired:
                yield self._design_folder(entry)
            elif paired and entry.is_dir() and _may_hold_cells(entry):
                raise InputError(f"{entry}: It has no nominal.* file. Add its design, or move the folder away.")
            else:
                for path, contents in self._read([entry]):
                    yield from self._designs(path, contents)

    def _design_folder(self, folder: Path) -> Part:
        nominal, *others = _nominal_files(folder)
        if others:
            raise InputError(f"{folder}: Both {nominal.name} and {others[0].name} are its design. Keep one.")
        parts = self._designs(nominal, read_file(nominal, self._solid, self._layouts))
        design = parts[0].cellset
        if len(parts) > 1 or len(design.nominal) > 1:
            raise InputError(f"{nominal}: It holds several designs. Give each a subfolder of its own.")
        name = [folder.resolve().name if folder.name in ("", "..") else folder.name]
        stacks = self._cells(folder, nominal) if self._with_cells else []
        if not stacks:
            return Part(folder, CellSet(design.nominal, name=name, cell_mm=design.cell_mm, periodic=design.periodic))
        stacks = of_one_size(stacks, resample=design.periodic and not self._keep_cells)
        with blaming(nominal):
            design = design.resampled(stacks[0].cellset.shape)
        cells = np.concatenate([stack.nominal for _, stack in stacks])
        source = [f"{name[0]}/{path.name}" for path, stack in stacks for _ in stack.nominal]
        return Part(
            folder,
            CellSet(
                design.nominal,
                cells,
                name=name,
                source=source,
                cell_mm=design.cell_mm,
                periodic=design.periodic,
            ),
        )

    def _cells(self, folder: Path, nominal: Path) -> list[Part]:
        stacks, inverted = [], 0
        for path, contents in self._read(entry for entry in _entries(folder) if entry != nominal):
            inverted += contents.inverted
            for cellset in contents.sets:
                cells = cellset.fabricated if len(cellset.fabricated) else cellset.nominal
                stacks.append(self._admit(path, CellSet(cells, periodic=False)))
        # Broken struts can connect the void of one cell, so a design's cells are judged together.
        if 2 * inverted > sum(len(stack.nominal) for _, stack in stacks):
            with blaming(folder):
                raise inverted_error()
        return stacks

    def _read(self, entries: Iterable[Path]) -> Iterator[tuple[Path, Contents]]:
        for entry in entries:
            if entry.is_dir() or entry.suffix.lower() not in SUFFIXES:
                self._passed_over.append(entry)
                continue
            try:
                yield entry, read_file(entry, self._solid, self._layouts, self._with_cells)
            except NoCellsError:
                self._passed_over.append(entry)

    def _designs(self, path: Path, contents: Contents) -> list[Part]:
        if contents.inverted:
            with blaming(path):
                raise inverted_error()
        return [self._admit(path, each if self._with_cells else each.designs_only()) for each in contents.sets]

    def _admit(self, path: Path, cellset: CellSet) -> Part:
        """Count a set toward the limits, and resample it."""
        if self._layouts:
            cellset = replace(cellset, periodic=False)
        count = len(cellset.nominal) + len(cellset.fabricated)
        shape = self._shape if self._shape and cellset.periodic else cellset.shape
        self._count += count
        self._pixels += count * shape[0] * shape[1]
        with blaming(path):
            check_cells(1, shape, layout=not cellset.periodic)
            check_total(self._count, self._pixels)
            return Part(path, cellset.resampled(shape))


def of_one_size(parts: list[Part], *, resample: bool) -> list[Part]:
    """Unit cells are resampled to the largest of them, which loses no detail. The pixels of layouts are lengths."""
    largest = max(parts, key=lambda part: part.cellset.shape)
    height, width = shape = largest.cellset.shape
    others = [part for part in parts if part.cellset.shape != shape]
    if not others:
        return parts
    for path, cellset in others:
        if not resample or cellset.shape[0] * width != cellset.shape[1] * height:
            raise InputError(
                f"{path}: It has {cellset.shape[0]} × {cellset.shape[1]} pixels, and {largest.path} has "
                f"{height} × {width}. Bring them to one size, or give them separately."
            )
    with blaming(largest.path):
        check_cells(sum(len(each.nominal) + len(each.fabricated) for _, each in parts), shape)
    names = first_names([str(part.path) for part in others], 1)
    logger.warning("%s: resampled to the %d × %d pixels of %s", names, *shape, largest.path)
    return [Part(path, cellset.resampled(shape)) for path, cellset in parts]


def _names(folder: Path) -> set[str]:
    try:
        return {entry.name for entry in folder.iterdir()}
    except OSError as error:
        raise InputError(f"{folder}: It cannot be listed ({error.strerror}). Check its permissions.") from error


def _entries(folder: Path) -> list[Path]:
    from natsort import natsorted, ns

    entries = sorted(folder / name for name in _names(folder) if not is_clutter(folder / name))
    return natsorted(entries, key=lambda entry: Path(entry.name), alg=ns.PATH | ns.IGNORECASE)


def _nominal_files(folder: Path) -> list[Path]:
    named = (entry for entry in _entries(folder) if entry.stem.lower() == "nominal")
    return [entry for entry in named if entry.suffix.lower() in SUFFIXES and not entry.is_dir()]


def _may_hold_cells(folder: Path) -> bool:
    is_output = (folder / MANIFEST).exists() or folder.suffix == ".training"
    return not is_output and any(entry.suffix.lower() in SUFFIXES for entry in _entries(folder))
