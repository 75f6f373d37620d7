import tracemalloc

import numpy as np
import pytest

from gust_train import CellSet, InputError, read_cells, read_designs
from gust_train.geometry.files import limits, npz, streaming
from gust_train.geometry.files.streaming import read_in_chunks, writing_copies

RANDOM = np.random.default_rng(0)
DESIGNS = CellSet(RANDOM.integers(2, size=(3, 6, 7)), name=["a", "b", "c"], cell_mm=4)
CELLS = RANDOM.integers(2, size=(30, 6, 7), dtype=np.uint8)
DESIGN = np.arange(30) // 10


@pytest.fixture
def small_memory(monkeypatch):
    """All of `CELLS` are then too many to hold."""
    monkeypatch.setattr(npz, "_MANY_CELLS_BYTES", 100)
    monkeypatch.setattr(limits, "MAX_TOTAL_PIXELS", 1000)
    monkeypatch.setattr(streaming, "_CHUNK_PIXELS", 1)


def saved(folder, **arrays):
    np.savez(folder / "set.npz", **{"nominal": DESIGNS.nominal, "fabricated": CELLS, "design": DESIGN} | arrays)
    return folder / "set.npz"


def test_cells_written_in_chunks_are_an_ordinary_set(tmp_path):
    with writing_copies(DESIGNS, 10, tmp_path / "set.npz", block=np.arange(30) // 5) as add:
        for chunk in np.split(CELLS, [1, 17]):
            add(chunk)
    expected = CellSet(DESIGNS.nominal, CELLS, DESIGN, block=np.arange(30) // 5, cell_mm=4)
    found = read_cells(tmp_path / "set.npz")
    assert (found.content_hash(), found.name.tolist()) == (expected.content_hash(), ["a", "b", "c"])
    np.testing.assert_array_equal(np.load(tmp_path / "set.npz")["fabricated"], CELLS)


@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
def test_a_set_that_is_interrupted_or_short_leaves_the_earlier_file(tmp_path, error):
    def write_some():
        with writing_copies(DESIGNS, 10, tmp_path / "set.npz") as add:
            add(CELLS[:29])
            if error is KeyboardInterrupt:
                raise error

    (tmp_path / "set.npz").write_text("earlier")
    with pytest.raises(error):
        write_some()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(("copies", "message"), [(0, "1 or more"), (10**6, "over the limit of 2,000,000")])
def test_copies_are_limited(tmp_path, copies, message):
    with pytest.raises(InputError, match=message), writing_copies(DESIGNS, copies, tmp_path / "set.npz"):
        pass


@pytest.mark.parametrize("kind", [np.uint8, bool, ">f8"])
def test_a_set_too_large_to_hold_is_read_in_chunks_and_as_designs(tmp_path, small_memory, kind):
    path = saved(tmp_path, fabricated=CELLS.astype(kind), design=DESIGN[::-1], name=DESIGNS.name)
    with pytest.raises(InputError, match="over the limit of 1,000"):
        read_cells(path)
    ((designs, design, chunks),) = read_in_chunks(path, None)
    chunks = list(chunks)
    assert [len(chunk) for chunk in chunks] == [8, 8, 8, 6]
    np.testing.assert_array_equal(np.concatenate(chunks), CELLS)
    np.testing.assert_array_equal(design, DESIGN[::-1])
    assert designs.name.tolist() == read_designs(path).name.tolist() == ["a", "b", "c"]


def test_cells_in_fortran_order_are_not_taken_as_they_lie(tmp_path, monkeypatch):
    monkeypatch.setattr(npz, "_MANY_CELLS_BYTES", 100)
    (group,) = read_in_chunks(saved(tmp_path, fabricated=np.asfortranarray(CELLS)), None)
    np.testing.assert_array_equal(np.concatenate(list(group.chunks)), CELLS)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"fabricated": np.concatenate([CELLS[1:], np.full((1, 6, 7), np.nan)])}, "NaN"),
        ({"design": DESIGN + 1}, "out of range"),
        ({"design": DESIGN[1:]}, "one entry for each cell"),
        ({"format": 2}, "newer"),
    ],
)
def test_a_large_sets_faults_are_refused_before_its_first_chunk(tmp_path, small_memory, arrays, message):
    with pytest.raises(InputError, match=rf"^[^:]*set\.npz: [^/]*{message}"):
        read_in_chunks(saved(tmp_path, **arrays), None)


def test_neither_way_holds_all_the_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "_CHUNK_PIXELS", 1 << 20)
    designs, chunk = CellSet(np.eye(64)), np.tile(np.eye(64, dtype=np.uint8), (250, 1, 1))
    tracemalloc.start()
    try:
        with writing_copies(designs, 20_000, tmp_path / "set.npz") as add:
            for _ in range(80):
                add(chunk)
        (group,) = read_in_chunks(tmp_path / "set.npz", None)
        assert sum(map(np.count_nonzero, group.chunks)) == 20_000 * 64
        assert tracemalloc.get_traced_memory()[1] < 20_000 * 64 * 64 / 5
    finally:
        tracemalloc.stop()
