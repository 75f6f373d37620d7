"""MATLAB's ``.mat``: versions 4 to 7, and v7.3, which is HDF5. Cells run along the last axis."""

import struct
import zlib
from collections.abc import Iterator
from math import prod
from pathlib import Path

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import Cells, CellSet
from gust_train.geometry.files.arrays import cell_axes, choose_array, named_after, solid_stack
from gust_train.geometry.files.limits import check_bytes

_BYTES_OF_CLASS = {"logical": 1, "single": 4, "double": 8, "sparse": 8} | {
    f"{sign}int{bits}": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)
}
# Codes in the tags of versions 5 to 7.
_NUMBER_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13}
_COMPRESSED = 15
_COMPLEX_FLAG = 0x800


def read_matlab(path: Path) -> CellSet:
    import h5py

    return named_after(path, _read_hdf5(path) if h5py.is_hdf5(path) else _read_old(path))


def _read_old(path: Path) -> Cells:
    from scipy import io, sparse

    listed = {name: (shape, kind) for name, shape, kind in io.whosmat(path) if kind in _BYTES_OF_CLASS}
    name = choose_array({name: shape for name, (shape, _) in listed.items()})
    shape, kind = listed[name]
    axes = cell_axes(shape, path, cells_last=True)
    check_bytes(prod(shape) * _BYTES_OF_CLASS[kind])
    if io.matlab.matfile_version(path)[0] == 1:
        _check_real_numbers(path, name)
    array = io.loadmat(path, variable_names=[name])[name]
    return solid_stack(array.toarray() if sparse.issparse(array) else array, axes)


def _check_real_numbers(path: Path, name: str) -> None:
    """SciPy trusts the type tag of a variable's data, and a damaged one crashes the interpreter."""
    with path.open("rb") as stream:
        order = "<" if stream.read(128).endswith(b"IM") else ">"
        while tag := stream.read(8):
            kind, size = struct.unpack(f"{order}II", tag)
            end, start = stream.tell() + size, stream.read(min(size, 4096))
            parts = _parts(zlib.decompressobj().decompress(start, 4096)[8:] if kind == _COMPRESSED else start, order)
            (_, flags), _, (_, label) = next(parts), next(parts), next(parts)
            if label == name.encode("latin-1"):
                is_complex = struct.unpack_from(f"{order}I", flags)[0] & _COMPLEX_FLAG
                if is_complex or next(parts)[0] not in _NUMBER_TYPES:
                    raise InputError(f"'{name}' is complex or damaged. Save it again, as real numbers.")
                return
            stream.seek(end)


def _parts(variable: bytes, order: str) -> Iterator[tuple[int, bytes]]:
    """The type and bytes of a variable's flags, dimensions, name and data."""
    offset = 0
    while True:
        kind, size = struct.unpack_from(f"{order}II", variable, offset)
        # Up to four bytes are packed into the tag itself.
        kind, size, start = (kind & 0xFFFF, kind >> 16, offset + 4) if kind >> 16 else (kind, size, offset + 8)
        yield kind, variable[start : start + size]
        offset = (start + size + 7) // 8 * 8


def _read_hdf5(path: Path) -> Cells:
    import h5py

    # Without locking, files on read-only and network drives open too.
    with h5py.File(path, "r", locking=False) as file:
        # Links and external storage would read from other files.
        own = {name: file[name] for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)}
        numeric = {
            name: data
            for name, data in own.items()
            if isinstance(data, h5py.Dataset)
            and not (data.external or data.is_virtual)
            and np.bytes_(data.attrs.get("MATLAB_class", "double")).decode() in _BYTES_OF_CLASS
        }
        # MATLAB stores columns first, so HDF5 sees every array with its axes reversed.
        data = numeric[choose_array({name: data.shape[::-1] for name, data in numeric.items()})]
        axes = cell_axes(data.shape[::-1], path, cells_last=True)
        check_bytes(prod(data.chunks or ()) * data.dtype.itemsize)
        return solid_stack(data, tuple(data.ndim - 1 - axis for axis in axes))
