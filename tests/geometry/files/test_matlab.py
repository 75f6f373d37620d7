import h5py
import numpy as np
import pytest
from scipy import io, sparse

from gust_train.geometry.files import read_designs

V73_HEADER = b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM"


def save_v73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_group("#refs#")
        for name, array in variables.items():
            data = file.create_dataset(name, data=array.T, compression="gzip")
            data.attrs["MATLAB_class"] = np.bytes_({"float64": "double"}.get(array.dtype.name, "logical"))
    with path.open("r+b") as stream:
        stream.write(V73_HEADER)


@pytest.mark.parametrize("save", [io.savemat, save_v73])
@pytest.mark.parametrize("dtype", [np.float64, np.uint8])
@pytest.mark.parametrize(("count", "width"), [(1, 12), (5, 12), (12, 12), (5, 10)])
def test_cells_run_along_the_last_axis(tmp_path, cell, save, dtype, count, width):
    cells = np.array([np.roll(cell, shift, axis=0)[:, :width] for shift in range(count)])
    shapes = np.moveaxis(cells, 0, -1).squeeze().astype(dtype)
    save(tmp_path / "library.MAT", {"ShapeSpace": shapes, "PropertySpace": np.ones((count, 5))})
    assert np.array_equal(read_designs(tmp_path / "library.MAT").nominal, cells)


def test_a_stack_saved_from_python_and_a_sparse_grid(tmp_path, stack):
    io.savemat(tmp_path / "a.mat", {"x": stack.astype(bool), "title": "cells"}, do_compression=True)
    io.savemat(tmp_path / "b.mat", {"x": sparse.csc_array(stack[0] * 1.0)})
    assert np.array_equal(read_designs(tmp_path).nominal, [*stack, stack[0]])


def test_a_design_beside_its_cells_is_not_taken_for_a_stack_of_designs(tmp_path, stack, refused):
    io.savemat(tmp_path / "a.mat", {"nominal": stack[0], "fabricated": np.moveaxis(stack, 0, -1)})
    refused(tmp_path / "a.mat", "only an .npz file can")


def test_a_struct_is_refused(tmp_path, cell, refused):
    io.savemat(tmp_path / "a.mat", {"result": {"x": cell}})
    refused(tmp_path / "a.mat", "one plain array")


def test_a_huge_dataset_is_refused_unread(tmp_path, refused):
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file.create_dataset("x", (10**6, 100, 100), "f8", chunks=True)
    refused(tmp_path / "a.mat", "over the limit")


def test_data_in_other_files_is_not_read(tmp_path, stack, refused):
    save_v73(tmp_path / "other.mat", {"x": stack})
    (tmp_path / "raw").write_bytes(stack.tobytes())
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file["link"] = h5py.ExternalLink(tmp_path / "other.mat", "x")
        file.create_dataset("raw", stack.shape, "u1", external=[(tmp_path / "raw", 0, stack.size)])
    refused(tmp_path / "a.mat", "no numeric grid")


@pytest.mark.parametrize(("offset", "byte"), [(176, 200), (145, 8)])
def test_a_damaged_type_tag_is_refused(tmp_path, cell, refused, offset, byte):
    io.savemat(tmp_path / "a.mat", {"x": cell, "next": 1})
    damaged = bytearray((tmp_path / "a.mat").read_bytes())
    damaged[offset] = byte
    (tmp_path / "a.mat").write_bytes(damaged)
    refused(tmp_path / "a.mat", "complex or damaged")
