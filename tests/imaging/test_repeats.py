from dataclasses import replace

import numpy as np
import pytest

import gust_train as gust

from .simple_camera import assert_faithful, inner, snapshot

TINY_SCATTER = {
    "resolution": 64,
    "steps": [{"op": "dilate", "radius": 1}, {"op": "smooth_noise", "amplitude": 0.08, "length": 5}],
}


@pytest.mark.parametrize(("index", "turns"), [(0, 0), (2, 1), (11, 2)])
def test_a_block_photographed_twice_counts_once_and_gives_the_repeatability(designs, print_of, index, turns):
    first, second = snapshot(print_of(index)), snapshot(print_of(index), turn=-12, seed=1, fill=0.5, noise=4)
    result = gust.segment([first, np.rot90(second, turns), snapshot(print_of(index, seed=1))], designs)
    assert sorted(set(result.cells.source)) == ["photo-1", "photo-3"]
    assert result.problems == ["photo-2: It is the same block as in photo-1, and counts once."]
    assert 0.99 < result.repeatability.overlap <= 1 and result.repeatability.edge_pixels < 0.05


def test_the_same_picture_counts_once_and_says_nothing_of_the_camera(designs, print_of):
    result = gust.segment([snapshot(print_of(0))] * 2, designs)
    assert len(result.cells.fabricated) == 9 and result.repeatability is None
    assert "same picture as photo-1" in result.problems[0]


def test_copies_with_little_or_no_scatter_all_count_even_in_one_pose(designs):
    printed = gust.synthesize(designs.select(0), TINY_SCATTER, 75, block_size=25).fabricated.reshape(3, 25, 64, 64)
    exact = np.repeat(designs.nominal[:1], 25, axis=0)
    photos = [snapshot(cells, noise=1 + number / 10) for number, cells in enumerate([*printed, exact, exact])]
    result = gust.segment(photos, designs)
    assert len(set(result.cells.block)) == 5 and result.repeatability is None
    assert len(gust.segment(photos[1:], designs, add_to=gust.segment(photos[0], designs).cells).cells.block) == 45


def test_adding_keeps_all_that_a_set_had_and_joins_designs_by_their_pixels(designs, print_of):
    old = gust.synthesize(designs.select([5, 3]), "resin", 4, block_size=2)
    old = replace(old, name=["five", "three"], build=None, source=None, cell_mm=4)
    cells = gust.segment(snapshot(print_of(3)), designs.select([0, 3]), add_to=old, build="second").cells
    assert cells.name.tolist() == ["five", "three", designs.name[0]] and cells.cell_mm == 4
    assert np.array_equal(cells.fabricated[:8], old.fabricated) and cells.design.tolist() == [*old.design, *[1] * 9]
    assert cells.block[:8].tolist() == old.block.astype(str).tolist() and len(set(cells.block)) == 5
    assert cells.build.tolist() == [""] * 8 + ["second"] * 9
    assert_faithful(cells.fabricated[8:], inner(print_of(3)))


def test_a_block_that_is_in_the_set_is_not_added_again(designs, print_of):
    first = snapshot(print_of(2))
    old = gust.segment(first, designs).cells
    assert gust.segment(first, designs, add_to=old).cells.content_hash() == old.content_hash()
    again = [np.rot90(snapshot(print_of(2), turn=-15, seed=3)), snapshot(print_of(2, seed=1))]
    result = gust.segment(again, designs, add_to=old)
    assert len(result.cells.fabricated) == 18 and result.repeatability.overlap > 0.99
    assert "same block as one from photo-1 in the set" in result.problems[0]


@pytest.mark.parametrize(("change", "message"), [({"cell_mm": 3}, "4 mm"), ({"resolution": 128}, "64 × 64")])
def test_cells_of_another_size_are_not_added(designs, change, message):
    with pytest.raises(gust.InputError, match=f"--add-to has cells of {message}"):
        gust.segment(np.zeros((50, 50)), designs, add_to=replace(designs, cell_mm=4), **change)
