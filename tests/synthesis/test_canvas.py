import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from .shapes import LOPSIDED, canvas_of

OBLONG = LOPSIDED[:, 7:]


@pytest.mark.parametrize(("periodic", "mode"), [(True, "wrap"), (False, "edge")])
@given(down=st.integers(-100, 100), right=st.integers(-100, 100))
def test_a_displacement_of_any_length_reads_the_lattice_or_the_tiles_border(periodic, mode, down, right):
    moved = canvas_of(OBLONG, periodic=periodic).displaced(*torch.tensor([down, right]).reshape(2, 1, 1, 1))
    expected = np.pad(OBLONG, 100, mode)[100 - down :, 100 - right :][:32, :25]
    np.testing.assert_array_equal(moved.cells()[0], expected)


def test_the_occupancy_of_a_design_is_its_pixels():
    canvas = canvas_of(OBLONG)
    np.testing.assert_array_equal(canvas.window(canvas.occupancy())[0], OBLONG)
