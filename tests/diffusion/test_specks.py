import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from gust_train.diffusion.specks import KINDS, LARGEST, Specks


def half_solid(count=1):
    sketches = np.zeros((count, 32, 32), bool)
    sketches[:, :, :16] = True
    return sketches


def test_specks_are_counted_by_phase_and_size():
    cells = half_solid(2)
    cells[:, 5, 25] = True
    cells[0, 10:12, 20:22] = True
    cells[1, 20, 3:5] = False
    cells[1, 3:8, 3:8] = False
    assert Specks.of(cells, half_solid(2)).counts().tolist() == [2, 0, 1, 0, 0, 1, 0, 0]


def test_a_small_hole_that_was_drawn_is_no_speck():
    sketches = half_solid()
    sketches[0, 5:8, 5:8] = False
    cells = half_solid()
    cells[0, 7:9, 6:8] = False
    assert not Specks.of(cells, sketches).counts().any()


@given(st.integers(0, 1000), st.floats(0.01, 0.2))
def test_thinning_flips_whole_specks_as_a_plain_loop_does(seed, rate):
    random = np.random.default_rng(seed)
    sketches = half_solid(3)
    cells = sketches ^ (random.random(sketches.shape) < rate)
    kept = random.integers(2, size=KINDS)
    expected = cells.copy()
    for cell, result in zip(cells, expected, strict=True):
        for phase, made in enumerate((cell, ~cell)):
            labels, count = ndimage.label(made)
            for piece in (labels == label for label in range(1, count + 1)):
                size = np.searchsorted(LARGEST, piece.sum())
                if size < len(LARGEST) and not kept[phase * len(LARGEST) + size]:
                    result[piece] ^= True
    thinned = Specks.of(cells, sketches).thinned(cells, kept, random.random((3, 7)))
    np.testing.assert_array_equal(thinned, expected)
