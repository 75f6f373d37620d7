from functools import cache

import pytest

import gust_train as gust


@pytest.fixture(scope="session")
def designs():
    return gust.designs(16, seed=1)


@pytest.fixture(scope="session")
def print_of(designs):
    """The cells of one block. They are shared between tests, and so read-only."""

    @cache
    def print_of(index, process="resin", grid=5, seed=0):
        cells = gust.synthesize(designs.select(index), process, grid**2, block_size=grid**2, seed=seed).fabricated
        cells.flags.writeable = False
        return cells

    return print_of
