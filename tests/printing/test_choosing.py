import numpy as np
import pytest

import gust_train as gust
from gust_train.printing.choosing import choose_designs, edge_kinds

ROW, COLUMN = np.indices((64, 64))


def cross(width, shift=0):
    return np.roll((width > ROW) | (width > COLUMN), shift, (0, 1))


def saltire(width):
    return (width > (ROW + COLUMN) % 64) | (width > (ROW - COLUMN) % 64)


@pytest.mark.parametrize(
    ("struts", "width_class", "direction"),
    [(COLUMN < 1, 0, 0), (ROW < 8, 4, 4), ((ROW - COLUMN) % 64 < 10, 4, 2), ((ROW + COLUMN) % 64 < 10, 4, 6)],
)
def test_edges_are_sorted_by_width_and_direction(struts, width_class, direction):
    (kinds,) = edge_kinds(struts[None].astype(np.uint8))
    assert [kinds[1, width_class, direction], kinds[0, -1, direction]] == pytest.approx([0.5, 0.5])


def test_one_of_each_kind_is_chosen_from_many_alike():
    library = gust.CellSet([*(cross(8, shift) for shift in range(20)), cross(2), saltire(10), cross(56)])
    first, *others = choose_designs(library, 4)
    assert first < 20 and others == [20, 21, 22]


def test_repeats_are_never_chosen_and_loose_designs_last():
    library = gust.CellSet([cross(8), cross(8), np.hypot(ROW - 32, COLUMN - 32) < 9, cross(9)])
    assert choose_designs(library, 2).tolist() == [0, 3]
    assert choose_designs(library, 3).tolist() == [0, 2, 3]
    with pytest.raises(gust.InputError, match="3 different designs"):
        choose_designs(library, 4)


def test_the_choice_covers_more_than_chance_does():
    library = gust.designs(60, resolution=32, seed=4)
    kinds, generator = edge_kinds(library.nominal), np.random.default_rng(0)
    picks = [choose_designs(library, 6), *(generator.choice(60, 6, replace=False) for _ in range(20))]
    chosen, *by_chance = ((kinds[pick].mean(axis=0) > 0.002).sum() for pick in picks)
    assert chosen > np.quantile(by_chance, 0.9)
