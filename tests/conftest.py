import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        reason = "the public data sets are not in ../shared/data, beside the checkout"
        (pytest.fail if os.environ.get("GUST_TEST_NO_SKIPS") else pytest.skip)(reason)
    return SHARED_DATA
