import time
from dataclasses import fields
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import read_cells, read_designs, write_cellset


@st.composite
def cellsets(draw):
    nominal = draw(arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=5)))
    design = draw(st.lists(st.integers(0, len(nominal) - 1), min_size=1, max_size=4))
    labels = st.none() | arrays(np.int64, len(design)) | arrays("U4", len(design))
    return CellSet(
        nominal,
        draw(arrays(bool, (len(design), *nominal.shape[1:]))),
        design,
        draw(arrays("U6", len(nominal))),
        *(draw(labels) for _ in range(3)),
        cell_mm=draw(st.none() | st.floats(0.01, 100)),
        periodic=draw(st.booleans()),
    )


@given(cellsets(), st.booleans())
def test_a_cell_set_survives_its_file(tmp_path_factory, cellset, with_cells):
    cellset = cellset if with_cells else cellset.designs_only()
    path = tmp_path_factory.getbasetemp() / "artifact"
    write_cellset(cellset, path)
    again = read_cells(path)
    assert again.content_hash() == cellset.content_hash()
    for field in fields(CellSet):
        assert np.array_equal(getattr(again, field.name), getattr(cellset, field.name))


def test_the_same_content_gives_the_same_bytes(tmp_path, stack, monkeypatch):
    write_cellset(CellSet(stack[:1], name=["a"]), tmp_path / "first.npz")
    monkeypatch.setattr(time, "time", lambda: 2e9)
    write_cellset(CellSet(stack[:2], name=["a", "longer"]).select([0]), tmp_path / "second.npz")
    assert (tmp_path / "first.npz").read_bytes() == (tmp_path / "second.npz").read_bytes()
    with np.load(tmp_path / "first.npz", allow_pickle=False) as archive:
        assert archive["format"] == 1


def test_a_users_own_cell_set(tmp_path, stack):
    np.savez(tmp_path / "own.npz", nominal=stack[:2] > 0, fabricated=stack[2:] * 1.0, design=[1.0, 0.0, 1.0])
    assert np.array_equal(read_cells(tmp_path / "own.npz").cells_of(1), stack[[2, 4]])
    assert len(read_designs(tmp_path / "own.npz").fabricated) == 0


@pytest.mark.parametrize(
    "saved",
    [
        lambda stack: stack.astype(bool),
        lambda stack: np.asfortranarray(stack.astype(">f4")),
        lambda stack: np.where(stack, 0.51, 0.49),
        lambda stack: np.where(stack, 1.001, -1e-6),
        lambda stack: stack * 255,
        lambda stack: stack[:, None],
        lambda stack: stack[..., None],
        lambda stack: np.moveaxis(stack, 0, -1),
    ],
)
def test_stacks_as_people_save_them(tmp_path, stack, saved, monkeypatch):
    monkeypatch.setattr("gust_train.geometry.files.arrays._SLAB_PIXELS", 300)
    np.save(tmp_path / "a.npy", saved(stack))
    np.savez(tmp_path / "b.npz", x=saved(stack), C=np.ones((5, 3, 3)), name=list("abcde"), notes=[{}])
    for file, name in (("a.npy", "a-4"), ("b.npz", "e")):
        designs = read_cells(tmp_path / file)
        assert np.array_equal(designs.nominal, stack) and designs.name[4] == name


def test_an_unusual_cell_axis_is_announced(tmp_path, stack, caplog):
    np.save(tmp_path / "a.npy", np.moveaxis(stack, 0, -1))
    read_designs(tmp_path / "a.npy")
    assert "5 cells of 12 × 12" in caplog.text


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([{}, {}]), "pickled"),
        (np.full((4, 4), np.nan), "NaN"),
        (np.eye(4) * 2 - 1, "value -1"),
        (np.eye(4) + 1, "value 2"),
        (np.eye(4) * 1j, "complex"),
        (np.zeros((0, 4, 4)), "shape"),
        (np.zeros(16), "shape"),
        (np.zeros((3, 2500)), "flattened"),
    ],
)
def test_bad_arrays_are_refused(tmp_path, refused, array, cause):
    np.save(tmp_path / "bad.npy", array)
    refused(tmp_path / "bad.npy", cause)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"nominal": np.eye(8), "format": 2}, "format 2, newer"),
        ({"nominal": np.eye(8), "name": np.array(["a"], object)}, "'name' holds pickled"),
        ({"cells": np.array([{}, {}])}, "pickled"),
        ({"nominal": np.eye(8), "fabricated": np.eye(8), "design": [1]}, "out of range"),
        ({"nominal": np.eye(8), "periodic": "no"}, "True or False"),
        ({"fabricated": np.eye(8), "design": [0]}, "no 'nominal'"),
        ({"x": np.eye(8), "y": np.eye(8)}, "Several arrays"),
    ],
)
def test_bad_archives_are_refused(tmp_path, refused, contents, cause):
    np.savez(tmp_path / "bad.npz", **contents)
    refused(tmp_path / "bad.npz", cause)


@pytest.mark.parametrize("key", ["nominal", "cells"])
@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ((1, 5000, 5000), "A cell of 5,000"),
        ((3_000_000, 8, 8), "3,000,000 cells"),
        ((1_000_000, 64, 64), "pixels in all"),
        ((100_000, 64, 64), "MiB"),
    ],
)
def test_limits_are_checked_from_the_header_alone(tmp_path, refused, key, shape, cause):
    with ZipFile(tmp_path / "huge.npz", "w") as archive, archive.open(f"{key}.npy", "w") as stream:
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
    refused(tmp_path / "huge.npz", cause)
