import numpy as np
import pytest

from gust_train.errors import InputError
from gust_train.geometry.files import read_cells


@pytest.fixture
def cell():
    """A connected 12 × 12 cell that no flip or turn leaves alone."""
    pixels = np.zeros((12, 12), np.uint8)
    pixels[1:4] = pixels[:, 5:7] = pixels[4:6, 7:10] = 1
    return pixels


@pytest.fixture
def stack(cell):
    return np.array([np.roll(cell, shift, axis=1) for shift in range(5)])


@pytest.fixture
def refused():
    """Asserts that reading a path fails with a message that names it and the cause."""

    def check(path, cause, read=read_cells, **options):
        with pytest.raises(InputError, match=cause) as caught:
            read(path, **options)
        assert str(caught.value).startswith(str(path))

    return check
