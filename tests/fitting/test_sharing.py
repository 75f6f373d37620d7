import numpy as np
import pytest

from gust_train.fitting.sharing import shared_share
from gust_train.geometry.cellset import CellSet


def printed(designs, builds, blocks, repeats, block_share=0.0, build_share=0.0, seed=0):
    """Values and their cells. Blocks are numbered afresh in each build, and designs differ in mean and spread."""
    random = np.random.default_rng(seed)
    shape = (designs, builds, blocks, repeats)
    design, build, block, _ = np.indices(shape).reshape(4, -1)
    values = (
        np.sqrt(build_share) * random.normal(size=(*shape[:2], 1, 1))
        + np.sqrt(block_share) * random.normal(size=(*shape[:3], 1))
        + np.sqrt(1 - block_share - build_share) * random.normal(size=shape)
    ).ravel()
    values = (values * (1 + design) + 100 * design)[:, None] * [1, 0.01]
    return values, labelled(design, block, build)


def labelled(design, block, build=None):
    return CellSet(np.ones((max(design) + 1, 2, 2)), np.ones((len(design), 2, 2)), design, block=block, build=build)


@pytest.mark.parametrize("share", [0, 0.3, 0.9])
def test_many_blocks_give_the_share(share):
    assert shared_share(*printed(60, 1, 8, 9, block_share=share)) == pytest.approx(share + 0.02, abs=0.04)


def test_builds_count_too():
    assert shared_share(*printed(60, 3, 3, 5, block_share=0.1, build_share=0.5)) == pytest.approx(0.63, abs=0.06)


def test_few_blocks_give_a_cautious_share():
    bounds = np.array([shared_share(*printed(3, 1, 2, 9, block_share=0.4, seed=seed)) for seed in range(200)])
    assert 0.8 < (bounds >= 0.4).mean() < 0.97
    assert np.median(bounds) < 0.8


def test_components_that_never_vary_are_ignored():
    values, cells = printed(4, 1, 3, 9, block_share=0.3)
    assert shared_share(np.pad(values, ((0, 0), (0, 1))), cells) == shared_share(values, cells) < 1
    assert shared_share(np.ones_like(values), cells) == 1


def test_blocks_of_identical_cells_share_everything():
    assert shared_share(*printed(4, 1, 3, 9, block_share=1)) == 1


def test_named_blocks_of_unequal_size_in_any_order():
    values, cells = printed(30, 1, 6, 9, block_share=0.5)
    kept = np.random.default_rng(0).permutation(len(values))[:900]
    shuffled = labelled(cells.design[kept], [f"plate {block}" for block in cells.block[kept]])
    assert shared_share(values[kept], shuffled) == pytest.approx(0.54, abs=0.08)


@pytest.mark.parametrize("block", [None, [0, 0, 0, 0, 1, 1, 1, 1], range(8), [0, 0, 0, 1, 2, 2, 2, 3]])
def test_the_share_is_not_measurable_without_repeated_blocks(block):
    assert shared_share(np.arange(8.0)[:, None], labelled([0] * 4 + [1] * 4, block)) is None
