import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from gust_train.printing.layout import Plate, lay_out


@given(st.integers(1, 12), st.integers(1, 4), st.floats(20, 150), st.floats(20, 150), st.integers(0, 9))
def test_every_block_lies_on_a_plate_clear_of_the_others(designs, copies, width, depth, seed):
    plate = Plate(width, depth, 3)
    plates = lay_out(designs, copies, 20, plate, seed)
    blocks = sorted((place.design, place.copy) for placements in plates for place in placements)
    assert blocks == [(design, copy + 1) for design in range(designs) for copy in range(copies)]
    assert len(plates) == math.ceil(designs * copies / math.prod(plate.room(20)))
    for placements in plates:
        corners = np.array([(place.x_mm, place.y_mm) for place in placements])
        assert (corners >= 0).all() and (corners + 20 <= np.array([width, depth]) + 1e-6).all()
        assert pdist(corners, "chebyshev").min(initial=23) >= 23 - 1e-6
        assert np.bincount([place.design for place in placements]).max() <= math.ceil(copies / len(plates))


@pytest.mark.parametrize(("designs", "least_mm"), [(1, 100), (4, 90), (15, 100), (30, 90)])
def test_copies_lie_far_apart(designs, least_mm):
    blocks = [place for placements in lay_out(designs, 2, 28, Plate(200, 200, 3), 0) for place in placements]
    for design in range(designs):
        assert math.dist(*((place.x_mm, place.y_mm) for place in blocks if place.design == design)) >= least_mm


def test_the_seed_fixes_the_layout():
    first, again, other = (lay_out(8, 2, 28, Plate(200, 200, 3), seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("size", ["220x180", "220 X 180", "220×180 mm", (220, 180)])
def test_a_size_is_read_as_people_write_it(size):
    assert Plate.of(size, 3) == Plate(220, 180, 3)
