import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import gust_train as gust
import gust_train.platform  # Stops MLflow from calling out, before any test imports it.

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data, beside the checkout")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    """No test sees the user's tracking server, or leaves a store in the checkout."""
    monkeypatch.chdir(tmp_path)
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def printed():
    """A small print run: 6 designs of 32 pixels, each in two blocks of four cells."""
    return gust.synthesize(gust.designs(6, resolution=32, seed=3), "resin", 8, block_size=4)


@pytest.fixture(scope="session")
def small_model(printed):
    job = gust.Job(steps=6, batch=4)
    return gust.finetune(printed, printer="P", resin="R", resolution=32, cell_mm=4, folds=2, job=job)


@pytest.fixture(scope="session")
def small_model_folder(small_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small") / "model"
    small_model.save(folder)
    return folder


@pytest.fixture(scope="session")
def chromium():
    if program := shutil.which("chromium") or shutil.which("chromium-browser"):
        return program
    (pytest.fail if os.environ.get("GUST_TEST_NO_SKIPS") else pytest.skip)("Chromium is not on the PATH")
