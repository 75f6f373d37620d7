import json
from dataclasses import replace

import numpy as np
import pytest

from gust_train.baselines.thinning import thinned
from gust_train.errors import InputError
from gust_train.fitting.baselines import fit_baseline
from gust_train.fitting.loading import load_model
from gust_train.fitting.training_set import TrainingSet
from gust_train.geometry.cellset import CellSet
from gust_train.synthesis.simulation import synthesize


@pytest.fixture(scope="module")
def data(designs):
    cells = synthesize(designs, {"steps": [{"op": "grow", "amount": {"mean": 0.5, "std": 1}}]}, 3, device="cpu")
    return TrainingSet.of(replace(cells, cell_mm=4), None, 32)


@pytest.fixture(scope="module", params=["grf", "morphology"])
def model(request, data):
    return fit_baseline(request.param, data, device="cpu")


def test_a_loaded_model_draws_the_same_cells(model, designs, tmp_path):
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model", device="cpu")
    assert loaded.version() == model.version()
    np.testing.assert_array_equal(loaded.sample(designs, 5).fabricated, model.sample(designs, 5).fabricated)


def test_the_card_shows_the_law_and_the_data(model, data, tmp_path):
    model.save(tmp_path / "model")
    card = json.loads((tmp_path / "model" / "model.json").read_text())
    assert card["architecture"] == model.law.model_dump()
    assert (card["resolution"], card["cell_mm"], card["data"]["hash"]) == (32, 4, data.hash)


def test_a_cell_depends_on_the_seed_and_not_on_the_batch(model, designs):
    among_many = model.sample(designs, 40, seed=3).cells_of(4)[:9]
    np.testing.assert_array_equal(model.sample(designs.select([4]), 9, seed=3).fabricated, among_many)
    assert (model.sample(designs.select([4]), 9, seed=4).fabricated != among_many).any()


def test_the_same_seed_fits_the_same_model(model, data):
    assert fit_baseline(model.card.kind, data, device="cpu").version() == model.version()


def test_an_impossible_law_is_refused(model, tmp_path):
    model.save(tmp_path / "model")
    path = tmp_path / "model" / "model.json"
    card = json.loads(path.read_text())
    card["architecture"] |= {"grf": {"length_1": 0}, "morphology": {"erosion_share": 1.5}}[card["kind"]]
    path.write_text(json.dumps(card))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model", device="cpu")


def test_thinning_keeps_cells_with_their_designs():
    nominal = np.random.default_rng(0).random((9, 8, 8)) < 0.5
    design = np.tile(np.arange(1, 9), 5)
    few = thinned(CellSet(nominal, nominal[design], design), 0, most_designs=4, most_cells=3)
    assert np.bincount(few.design).tolist() == [3] * 4
    np.testing.assert_array_equal(few.fabricated, few.nominal[few.design])
