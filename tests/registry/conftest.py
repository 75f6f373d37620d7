"""Models whose quality is known: the printer is a dilation, and so is each model, of the right size or another."""

import shutil
from dataclasses import replace
from functools import cache

import pytest
import torch

import gust_train as gust
from gust_train.baselines.morphology import MorphologyLaw, MorphologyModel
from gust_train.fitting.folds import calibrate, split
from gust_train.fitting.training_set import TrainingSet
from gust_train.models.card import ProcessName
from gust_train.platform import store
from gust_train.progress import silent
from gust_train.steps.tracking import register

from ..cli.conftest import run, table  # noqa: F401

DESIGNS = replace(gust.designs(12, resolution=32, seed=5), cell_mm=4)
LAWS = {
    "right": (2, 0.5),
    "nearly": (2, 0.52),
    "thick": (4, 0.9),
    "worn": (5, 0.9),
}


def dilation(law, **card):
    size, share = LAWS[law]
    law = MorphologyLaw(dilation_size=size, erosion_size=1, dilation_share=share, erosion_share=0)
    return MorphologyModel.of(law, torch.device("cpu"), **({"resolution": 32} | card))


@pytest.fixture(scope="session")
def prints():
    """Cells of some of the 12 designs, from the printer as it should be or with another law."""

    def prints(designs=range(6), law="right", seed=1):
        return dilation(law).sample(DESIGNS.select(list(designs)), 16, seed=seed)

    return prints


@pytest.fixture(scope="session")
def fitted(prints):
    """A model with that law, verified on those designs as `finetune` would verify it."""

    @cache
    def verified(law, designs, folds, resolution):
        data = TrainingSet.of(prints(designs), None, resolution)

        def fit(part, _=0):
            return dilation(law, **part.description())

        return fit(data).card.model_copy(
            update={"calibration": calibrate(data, split(data.cells, folds), fit, 0, silent)}
        )

    def fitted(law="right", designs=range(6), folds=2, resolution=32, printer="P", **card):
        model = dilation(law)
        changes = {"process": ProcessName(printer=printer, resin="R"), **card}
        model.card = verified(law, designs, folds, resolution).model_copy(update=changes)
        return model

    return fitted


@pytest.fixture
def registered(fitted, tmp_path_factory):
    def registered(*arguments, **options):
        folder = tmp_path_factory.mktemp("model")
        fitted(*arguments, **options).save(folder)
        return register(folder)

    return registered


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("store"))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        store.connect()
        return store.local_folder()


@pytest.fixture
def local_store(empty_store, tmp_path):
    """Copied, since creating the tables takes seconds."""
    shutil.copytree(empty_store, tmp_path / ".gust")
