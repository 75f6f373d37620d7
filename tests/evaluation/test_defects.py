import numpy as np
import pytest

from gust_train.evaluation.defects import DEFECTS, find_defects


def grid():
    """Nine voids between struts that are six pixels wide; only the middle one is enclosed."""
    cell = np.zeros((48, 48), np.uint8)
    for start in (9, 33):
        cell[start : start + 6] = cell[:, start : start + 6] = 1
    return cell


HOLE, BREAK, BRIDGE = (np.s_[11:13, 22:25], 0), (np.s_[33:39, 20:22], 0), (np.s_[15:33, 27:29], 1)


@pytest.mark.parametrize("shift", [0, 2])
@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([], set()),
        ([HOLE], {"holes"}),
        ([BREAK], {"breaks"}),
        ([BRIDGE], {"bridges"}),
        ([(np.s_[15:33, 15:33], 1)], {"bridges"}),
        ([(np.s_[9:13, 22:25], 0), (np.s_[15:25, 22:25], 1)], set()),
        ([HOLE, BREAK, BRIDGE], set(DEFECTS)),
    ],
)
def test_each_defect_is_told_from_the_others_and_from_a_shift(edits, expected, shift):
    cell = grid()
    for where, value in edits:
        cell[where] = value
    (found,) = find_defects(np.roll(cell, shift, (0, 1))[None], grid())
    assert set(np.array(DEFECTS)[found]) == expected


def test_cells_of_one_phase():
    solid, pierced = np.ones((2, 8, 8), np.uint8)
    pierced[3, 3] = 0
    assert find_defects(np.array([solid, pierced]), solid).tolist() == [[False] * 3, [True, False, False]]
    assert find_defects(0 * grid()[None], grid()).tolist() == [[False, True, False]]
