"""MATLAB's ``.mat``: versions 4 to 7, and v7.3, which is HDF5. Cells run along the last axis."""

from math import prod
from pathlib import Path

import numpy as np

from gust_train.geometry.cellset import Cells, CellSet
from gust_train.geometry.files.arrays import cell_axes, choose_array, named_after, solid_stack
from gust_train.geometry.files.limits import check_bytes

_BYTES_OF_CLASS = {"logical": 1, "single": 4, "double": 8, "sparse": 8} | {
    f"{sign}int{bits}": bits // 8 for sign in ("", "u") for bits in (8, 16, 32, 64)
}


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
    array = io.loadmat(path, variable_names=[name])[name]
    return solid_stack(array.toarray() if sparse.issparse(array) else array, axes)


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
