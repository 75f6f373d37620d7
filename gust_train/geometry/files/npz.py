"""NumPy's ``.npz``: a cell set, or one stack of cells among other arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from math import prod
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet, checked_indices
from gust_train.geometry.files.arrays import cell_axes, choose_array, named_after, solid_stack
from gust_train.geometry.files.limits import check_bytes, check_cells
from gust_train.geometry.files.npy import check_not_pickled, read_header
from gust_train.outputs import replacing_file

FORMAT = 1

_KEYS = [field.name for field in fields(CellSet)]
_OF_CELLS = ("fabricated", "design", "block", "build", "source")
_MANY_CELLS_BYTES = 1 << 26


def write_cellset(cellset: CellSet, path: str | Path) -> None:
    """Write a compressed cell set, whole or not at all. The same content gives the same bytes."""
    with writing_cellset(cellset, path):
        pass


@contextmanager
def writing_cellset(cellset: CellSet, path: str | Path, **more: np.ndarray) -> Iterator[ZipFile]:
    """As `write_cellset`, with `more` arrays, and the file still open for others."""
    arrays: dict[str, Any] = {"format": np.int64(FORMAT)}
    for key in _KEYS:
        value = getattr(cellset, key)
        if value is not None and np.size(value):
            # An array of strings keeps the width of entries that it no longer has.
            arrays[key] = value.tolist() if np.asarray(value).dtype.kind == "U" else value
    # NumPy's own level of compression takes several times as long as simulating the cells does.
    with replacing_file(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
        for key, value in (arrays | more).items():
            with new_member(zipped, key) as stream:
                np.lib.format.write_array(stream, np.asarray(value), allow_pickle=False)
        yield zipped


def new_member(zipped: ZipFile, key: str) -> IO[bytes]:
    return zipped.open(f"{key}.npy", "w", force_zip64=True)


def is_plain_cellset(path: Path) -> bool:
    """Whether the file is a cell set and nothing else, so that writing it again loses nothing."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as zipped:
        keys = {member.removesuffix(".npy") for member in zipped.namelist()}
    return "nominal" in keys and keys <= {"format", *_KEYS}


def read_npz(path: Path, with_cells: bool = True) -> CellSet:
    """Without `with_cells`, a large set's cells are left out. A small set's are still checked."""
    with ZipFile(path) as zipped:
        archive = Archive(zipped)
        if "format" in archive.headers:
            _check_format(archive.load(["format"])["format"])
        if "nominal" in archive.headers:
            if not with_cells and archive.design_of_many_cells() is not None:
                archive.headers = {key: header for key, header in archive.headers.items() if key not in _OF_CELLS}
            return _read_cellset(archive)
        if {"fabricated", "design"} <= archive.headers.keys():
            raise InputError("It has 'fabricated' and 'design' but no 'nominal'. Add the designs.")
        return _read_stack(archive, path)


class Archive:
    """The arrays of an open file, each known by its header until it is loaded."""

    def __init__(self, zipped: ZipFile) -> None:
        self._zipped = zipped
        self.headers = {}
        for member in zipped.namelist():
            if member.endswith(".npy"):
                with zipped.open(member) as stream:
                    self.headers[member.removesuffix(".npy")] = read_header(stream)

    def load(self, keys: list[str]) -> dict[str, Any]:
        """Those of ``keys`` that are present."""
        headers = {key: self.headers[key] for key in keys if key in self.headers}
        check_bytes(sum(prod(shape) * max(1, dtype.itemsize) for shape, dtype, _ in headers.values()))
        arrays = {}
        for key, header in headers.items():
            check_not_pickled(header, f"'{key}'")
            with self._zipped.open(f"{key}.npy") as stream:
                arrays[key] = np.lib.format.read_array(stream, allow_pickle=False)
        return arrays

    def design_of_many_cells(self) -> np.ndarray | None:
        """Each cell's design, if this is a large cell set whose cells lie whole, one after the other."""
        if not {"nominal", "fabricated"} <= self.headers.keys():
            return None
        (shape, dtype, fortran_order), designs = self.headers["fabricated"], self.headers["nominal"].shape
        size = prod(shape) * dtype.itemsize
        if size <= _MANY_CELLS_BYTES or fortran_order or len(shape) != 3 or shape[1:] != designs[-2:]:
            return None
        with self._zipped.open("fabricated.npy") as stream:
            read_header(stream)
            if dtype.kind not in "biuf" or stream.tell() + size != self._zipped.getinfo("fabricated.npy").file_size:
                return None
        check_cells(shape[0], (shape[1], shape[2]), layout=True, streamed=True)
        return checked_indices(self.load(["design"]).get("design"), shape[0], prod(designs[:-2]))


def _check_format(version: np.ndarray) -> None:
    if version.size != 1 or version.dtype.kind not in "iuf" or not version.item() >= 1:
        raise InputError(f"'format' must be a version number. Remove it, or set it to {FORMAT}.")
    if version.item() > FORMAT:
        raise InputError(
            f"It is a cell set of format {version.item()}, newer than the {FORMAT} that this release reads. "
            "Upgrade GUST."
        )


def _read_cellset(archive: Archive) -> CellSet:
    shapes = {key: archive.headers[key].shape for key in ("nominal", "fabricated") if key in archive.headers}
    stacks = {key: shape for key, shape in shapes.items() if len(shape) in (2, 3)}
    periodic = archive.load(["periodic"]).get("periodic", np.True_)
    if periodic.size != 1 or periodic.item() not in (0, 1):
        raise InputError("'periodic' must be a single True or False.")
    for shape in stacks.values():
        check_cells(prod(shape[:-2]), (shape[-2], shape[-1]), layout=not periodic.item())
    # People also save coordinates under the name 'grid'.
    foreign = "grid" in archive.headers and prod(archive.headers["grid"].shape) != 1
    arrays = archive.load([key for key in _KEYS if not (foreign and key == "grid")])
    for key, shape in stacks.items():
        arrays[key] = solid_stack(arrays[key], tuple(range(len(shape))))
    return CellSet(**arrays)


def _read_stack(archive: Archive, path: Path) -> CellSet:
    shapes = {key: shape for key, (shape, dtype, _) in archive.headers.items() if dtype.kind in "biuf"}
    if all(len(shape) < 2 for shape in shapes.values()):
        for key, header in archive.headers.items():
            check_not_pickled(header, f"'{key}'")
    key = choose_array(shapes)
    axes = cell_axes(shapes[key], path)
    arrays = archive.load([key, "name", "cell_mm"])
    designs = named_after(path, solid_stack(arrays.pop(key), axes))
    return replace(designs, **arrays)
