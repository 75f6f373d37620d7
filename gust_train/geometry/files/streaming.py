"""Cell sets whose cells are never all in memory: written as they are made, and read a few at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile, is_zipfile

import numpy as np

from gust_train.geometry.cellset import Cells, CellSet
from gust_train.geometry.files.arrays import solid_pixels
from gust_train.geometry.files.formats import reading_file
from gust_train.geometry.files.npy import read_header
from gust_train.geometry.files.npz import Archive, new_member, writing_cellset
from gust_train.geometry.files.reading import read_designs, read_groups

_CHUNK_PIXELS = 1 << 24


@contextmanager
def writing_copies(
    designs: CellSet, copies: int, path: Path, **labels: np.ndarray
) -> Iterator[Callable[[Cells], None]]:
    """Yield a function that takes the next cells, design by design. The file appears if the block gives them all."""
    designs.check_copies(copies, streamed=True)
    total, given = copies * len(designs.nominal), 0
    header = {"descr": "|u1", "fortran_order": False, "shape": (total, *designs.shape)}
    with (
        writing_cellset(designs.designs_only(), path, **{"design": np.arange(total) // copies, **labels}) as zipped,
        new_member(zipped, "fabricated") as stream,
        # Some cells are compressed while the next are made.
        ThreadPoolExecutor(1) as writer,
    ):
        written: Future[object] = writer.submit(np.lib.format.write_array_header_1_0, stream, header)

        def add(cells: Cells) -> None:
            nonlocal written, given
            written.result()
            written, given = (
                writer.submit(stream.write, cells.astype(np.uint8, copy=False).tobytes()),
                given + cells.size,
            )

        yield add
        written.result()
        if given != total * prod(designs.shape):
            raise ValueError(f"Got {given:,} pixels for {total:,} cells of shape {designs.shape}.")


class Group(NamedTuple):
    """Designs of one size, and their cells if they have any."""

    designs: CellSet
    design: np.ndarray
    """Each cell's index into the designs."""
    chunks: Iterator[Cells]
    """The cells in order, or the designs if there are none."""


def read_in_chunks(path: Path, solid: str | None) -> list[Group]:
    """As `read_groups`. A large cell set is checked to its end, and read again as its chunks are asked for."""
    with reading_file(path):
        design = _design_of_many_cells(path)
    if design is None:
        return [_in_memory(group) for group in read_groups(path, solid=solid)]
    designs = read_designs(path, solid=solid)
    for _ in _unpacked(path):
        pass
    return [Group(designs, design, _unpacked(path))]


def _design_of_many_cells(path: Path) -> np.ndarray | None:
    if not (path.is_file() and is_zipfile(path)):
        return None
    with ZipFile(path) as zipped:
        return Archive(zipped).design_of_many_cells()


def _in_memory(group: CellSet) -> Group:
    pixels, size = group.fabricated if len(group.fabricated) else group.nominal, _chunk_size(group.shape)
    return Group(group, group.design, (pixels[start : start + size] for start in range(0, len(pixels), size)))


def _unpacked(path: Path) -> Iterator[Cells]:
    with reading_file(path), ZipFile(path) as zipped, zipped.open("fabricated.npy") as stream:
        header = read_header(stream)
        shape = header.shape[1:]
        while chunk := stream.read(_chunk_size(shape) * prod(shape) * header.dtype.itemsize):
            yield solid_pixels(np.frombuffer(chunk, header.dtype).reshape(-1, *shape))


def _chunk_size(shape: tuple[int, ...]) -> int:
    """Even of large cells, enough to share among some threads."""
    return max(_CHUNK_PIXELS // prod(shape), 8)
