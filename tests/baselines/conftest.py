import pytest

from gust_train.geometry.designs import generate_designs


@pytest.fixture(scope="session")
def designs():
    return generate_designs(6, resolution=64).resampled((32, 32))
