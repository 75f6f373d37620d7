import numpy as np
import pytest

import gust_train as gust
from gust_train.printing.faults import Faults

ROW, COLUMN = np.indices((32, 32))
CROSS = (ROW < 8) | (COLUMN < 8)
SPECKS = np.random.default_rng(0).random((256, 256)) < 0.9


@pytest.mark.parametrize(
    ("design", "faults", "words"),
    [
        (CROSS | ((abs(ROW - 20) < 4) & (abs(COLUMN - 20) < 4)), Faults(9, 0, None, None), "9 loose islands"),
        (CROSS | (ROW // 2 == 10), Faults(0, 0, 0.2, None), "struts of 0.2 mm"),
        (CROSS | (ROW > 10), Faults(0, 0, None, 0.3), "gaps of 0.3 mm"),
        ((ROW < 16) == (COLUMN < 16), Faults(8, 4, None, None), "only at a corner"),
        (ROW < 0, Faults(0, 0, None, None), "bare frame"),
    ],
)
def test_faults_are_named(design, faults, words):
    order = gust.plate(gust.CellSet([CROSS, design], name=["good", "odd"]), 3.2, grid=3)
    assert vars(order.parts[1].faults) == pytest.approx(vars(faults))
    (warning,) = order.warnings
    assert "'odd'" in warning and words in warning


def test_a_feature_at_the_limit_is_not_under_it():
    assert gust.plate(CROSS, 3.2, min_feature_mm=0.8).warnings == []
    assert "struts of 0.8 mm" in gust.plate(CROSS, 3.2, min_feature_mm=0.81).warnings[0]


def test_repeats_and_a_changed_cell_size_are_pointed_out():
    repeat, size = gust.plate(gust.CellSet([CROSS, CROSS], cell_mm=4), 5).warnings
    assert "same pixels as design 0" in repeat and "4 mm" in size


@pytest.mark.parametrize(
    ("designs", "options", "words"),
    [
        (CROSS, {"cell_mm": None}, "--cell-mm is missing"),
        (CROSS, {"cell_mm": float("nan")}, "--cell-mm is nan"),
        (CROSS, {"cell_mm": 50}, "253 mm wide"),
        (CROSS, {"cell_mm": 0.001}, "out of all proportion"),
        (CROSS, {"grid": 0}, "--grid is 0"),
        (CROSS, {"grid": 2.5}, "--grid is 2.5"),
        (CROSS, {"frame_mm": 0}, "--frame-mm is 0"),
        (CROSS, {"thickness_mm": -1}, "--thickness-mm is -1"),
        (CROSS, {"copies": 10**9}, "--copies is"),
        (CROSS, {"plate_mm": "big"}, "such as 220x180"),
        (CROSS, {"plate_mm": "infx9"}, "--plate-mm is inf"),
        (CROSS, {"gap_mm": 0}, "--gap-mm is 0"),
        (CROSS, {"min_feature_mm": -1}, "--min-feature-mm is -1"),
        (CROSS, {"choose": 0}, "--choose is 0"),
        (CROSS, {"seed": -1}, "--seed is -1"),
        (CROSS[:16], {}, "not square"),
        (gust.CellSet(CROSS, periodic=False), {}, "free layout"),
        ([CROSS] * 501, {}, "--choose N"),
        ([CROSS] * 3, {"copies": 700}, "2,100 blocks"),
        (SPECKS, {"grid": 21}, "pixels along a block"),
        (SPECKS, {}, "specks"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(designs, options, words, tmp_path):
    with pytest.raises(gust.InputError, match=words):
        gust.plate(designs, **{"cell_mm": 5, **options}, out="out")
    assert list(tmp_path.iterdir()) == []
