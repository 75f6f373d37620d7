"""NumPy's ``.npy``: one grid, or a stack of them."""

from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files.arrays import Shape, cell_axes, named_after, solid_stack

_LONGEST_HEADER = 10_000  # NumPy's limit, which it applies only after reading up to 4 GiB.


class Header(NamedTuple):
    shape: Shape
    dtype: np.dtype
    fortran_order: bool


def read_header(stream: IO[bytes]) -> Header:
    """Leaves the stream at the array's first value."""
    old = np.lib.format.read_magic(stream) == (1, 0)
    length = stream.read(2 if old else 4)
    header = BytesIO(length + stream.read(min(int.from_bytes(length, "little"), _LONGEST_HEADER)))
    parse = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
    shape, fortran_order, dtype = parse(header)
    if min(shape, default=0) < 0:
        raise ValueError(f"its shape is {shape}")
    return Header(shape, dtype, fortran_order)


def check_not_pickled(header: Header, label: str) -> None:
    if header.dtype.hasobject:
        raise InputError(
            f"{label} holds pickled objects, which are never loaded, as they can run code. "
            "Save plain arrays: cells of one size as uint8, and names as str."
        )


def read_npy(path: Path) -> CellSet:
    with path.open("rb") as stream:
        header = read_header(stream)
    check_not_pickled(header, "It")
    axes = cell_axes(header.shape, path)
    return named_after(path, solid_stack(np.load(path, mmap_mode="r"), axes))
