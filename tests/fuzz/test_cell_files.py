"""Whatever a file holds, it gives cells or a message that names it."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from scipy import io

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import read_cells, write_cellset

from .damage import fuzzing, spliced

STORED = Path(__file__).parents[1] / "formats" / "cellset-1"
CELL = np.zeros((8, 8), np.uint8)
CELL[1:3] = CELL[:, 4:6] = CELL[3, 6] = 1
BITS = "".join(map(str, CELL.flat))
TEXTS = [
    *("\n".join(mark.join(map(str, row)) for row in CELL) for mark in (",", ";", " ", "")),
    "A title\n\n" + "\n".join("\t".join(f"{value:.1f}".replace(".", ",") for value in row) for row in CELL),
    f'# bit_order: rows\nname,x_pixels,y_pixels,bits\na,8,8,{BITS}\n"b\nc",4,16,{BITS}\n',
    f"{BITS};1\n{BITS};2\n",
]
PIECES = st.sampled_from(["", *"01,;|\t\n\r \"'#.-eé²\x1a\x0c\u2028", "nan", "1e999", "8 8\n", "\n\n", "0" * 30, BITS])


def read_or_refuse(path, *, decoded=False):
    """Only a library's decoder may fail in ways that were not foreseen."""
    try:
        return read_cells(path)
    except InputError as error:
        assert str(error).startswith(str(path))
        assert decoded or error.__cause__ is None
        return None


@fuzzing
@given(st.sampled_from(TEXTS).flatmap(lambda text: spliced(text, PIECES)) | st.lists(PIECES).map("".join))
def test_text(text):
    Path("cell.csv").write_text(text, encoding="utf-8", newline="")
    read_or_refuse(Path("cell.csv"))


@fuzzing
@given(
    st.integers(0, 63), st.sampled_from(["", "x", "2", "-1", "nan", "#N/A", "1 1", "1,1", '"']), st.sampled_from(",;")
)
def test_one_wrong_field_never_gives_another_shape(place, field, mark):
    grid = CELL.astype(str).astype(object)
    grid.flat[place] = field
    Path("cell.csv").write_text("\n".join(mark.join(row) for row in grid))
    assert read_or_refuse(Path("cell.csv")) is None


@fuzzing
@given(
    st.sampled_from(["cells", "designs", "tiles"]),
    st.sampled_from(["format", *(field.name for field in fields(CellSet))]),
    st.none()
    | arrays(
        st.sampled_from(["?", "u1", "i8", "u8", "f2", "f8", "c8", "S3", "U3", "M8[s]", "i1,i1"]).map(np.dtype),
        st.sampled_from([(), (1,), (2,), (16,), (1, 4)]) | array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=2),
    ),
)
def test_a_cell_set_with_any_array_under_any_key(name, key, array):
    stored = dict(np.load(STORED / f"{name}.npz")) | {key: array}
    np.savez("set.npz", **{key: value for key, value in stored.items() if value is not None})
    if (cellset := read_or_refuse(Path("set.npz"))) is not None:
        write_cellset(cellset, "again.npz")
        assert read_cells("again.npz").content_hash() == cellset.content_hash()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("suffix", [".npy", ".npz", ".mat", ".png", ".tif"])
@fuzzing
@given(data=st.data())
def test_binary_files(suffix, data):
    path = Path(f"cell{suffix}")
    savers = {".npy": np.save, ".npz": np.savez, ".mat": lambda path, cell: io.savemat(path, {"x": cell})}
    savers.get(suffix, lambda path, cell: Image.fromarray(cell).save(path))(path, CELL)
    path.write_bytes(data.draw(spliced(path.read_bytes(), st.binary(min_size=1, max_size=1) | st.just(b"\xff" * 4))))
    read_or_refuse(path, decoded=True)
