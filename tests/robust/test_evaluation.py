from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats

import gust_train as gust
from gust_train.baselines.random_field import FieldLaw, RandomFieldModel
from gust_train.evaluation import features
from gust_train.evaluation.score import COMPONENTS
from gust_train.mechanics.edges import match_edges
from gust_train.models.card import ModelCard, TrainingData
from gust_train.reports.evaluation import cautions

CPU = torch.device("cpu")


def field(offset=0.0, amplitude=0.8, resolution=32, **card):
    law = FieldLaw(offset=offset, amplitude=amplitude, length_1=4, length_2=4)
    return RandomFieldModel.of(law, CPU, resolution=resolution, **card)


def trained_on(cells):
    return {"data": TrainingData(hash="", cells=1, designs=cells.design_hashes())}


class Copier(gust.Model):
    def __init__(self, cells):
        super().__init__(ModelCard(kind="copier", resolution=32, **trained_on(cells)), CPU)
        self.cells = cells

    def tensors(self):
        return {}

    def draw(self, designs, design, streams):
        own = self.cells.cells_of(self.cells.design_hashes().index(designs.design_hashes()[0]))
        return own[streams.integers("cell", len(own)).numpy()]


@pytest.fixture(scope="module")
def designs():
    return gust.designs(8, resolution=32, seed=1)


@pytest.fixture
def without_tsne(monkeypatch):
    """It is nearly all of the cost."""
    monkeypatch.setattr(features, "embedding", lambda cells, seed: features.pixels(cells))


def test_a_perfect_model_scores_the_floors_and_a_biased_one_is_told_from_it(designs):
    true = field().sample(designs, 20, seed=99)
    scored = gust.evaluate(true, {"perfect": field(), "biased": field(offset=1.2)}, 32)
    for score, own in scored.summary["perfect"].items():
        if score != "inside_calibrated":
            assert own.mean == pytest.approx(own.floor, abs=3.5 * own.error + 0.01 * own.floor), score
    perfect, biased = scored.summary.values()
    assert biased["distance"].mean > 4 * biased["distance"].floor == 4 * perfect["distance"].floor
    assert perfect["inside_calibrated"].mean > 0.95 > perfect["inside_raw"].mean
    tests = {test.score: test for test in scored.tests}
    for score, sign in (("distance", -1), ("crps", -1), ("brier", -1), ("coverage_tsne", 1), ("coverage_spectrum", 1)):
        assert np.sign(tests[score].difference) == sign
        assert tests[score].p_value < 0.05


def test_one_design_scores_as_the_other_functions_say(designs, without_tsne):
    model, material = field(offset=0.7), {"youngs": 50, "poisson": 0.2, "plane": "strain"}
    true, sampled = field().sample(designs.select(0), 30, seed=99), model.sample(designs.select(0), 20, seed=4)
    (result,) = gust.evaluate(true, model, 20, seed=4, **material).results
    drawn, made, nominal = (gust.homogenize(each, **material) for each in (sampled, true, designs.select(0)))
    matched = gust.homogenize(match_edges(true.fabricated, true.nominal[0]), **material)
    (stated,) = gust.quantify(model, true, 20, seed=4, **material)
    distances, ranked, inside = [], [], []
    for name in COMPONENTS:
        distance = stats.wasserstein_distance(drawn[name], made[name])
        assert result.scores[f"wasserstein_{name}"].value == pytest.approx(distance)
        distances.append(distance / max(made[name].std(), 0.05))
        spread = np.abs(drawn[name][:, None] - drawn[name]).sum() / (20 * 19)
        ranked.append((np.abs(drawn[name][:, None] - made[name]).mean() - spread / 2) / max(nominal[name][0], 0.05))
        low, _, high = stated.quantiles(name)
        inside.append((low <= matched[name]) & (matched[name] <= high))
    shape = gust.score(sampled.fabricated, true.fabricated).shape
    for score, values in (("distance", distances), ("crps", ranked), ("inside_calibrated", inside), ("shape", shape)):
        assert result.scores[score].value == pytest.approx(np.mean(values)), score


def test_designs_that_were_trained_on_are_only_checked_for_copies(designs, without_tsne):
    true = field().sample(designs.select([0, 1, 2]), 8, seed=99)
    models = {
        "honest": field(**trained_on(true.select(0)), inherited_designs=true.select(2).design_hashes()),
        "finer": field(resolution=48, **trained_on(true.select(1).resampled((48, 48)))),
        "copier": Copier(true),
    }
    scored = gust.evaluate(true, models, 8)
    checked = {(each.model, each.design) for each in scored.results if list(each.scores) == ["copied"]}
    assert checked == {("honest", 0), ("honest", 2), ("finer", 1), *(("copier", design) for design in range(3))}
    assert [scored.summary[label]["distance"].designs for label in ("honest", "finer")] == [1, 2]
    assert [scored.summary[label]["copied"].mean for label in models] == [0, 0, 1]
    notes = " ".join(cautions(scored))
    for words in ("copier was trained on every design", "copier copies", "scored on different designs"):
        assert words in notes
    assert "honest" not in notes


def test_models_meet_at_the_coarsest_resolution(without_tsne):
    true = field(resolution=64).sample(gust.designs(1), 6, seed=99)
    scored = gust.evaluate(true, [field(resolution=64), field(amplitude=0.4)], 4)
    fine, coarse = scored.results
    assert {cells.pixels.shape for cells in scored.examples[0].sampled.values()} == {(4, 32, 32)}
    assert fine.scores["distance"].floor == coarse.scores["distance"].floor
    assert {test.p_value for test in scored.tests} == {None}


def test_designs_with_few_cells_get_the_scores_that_they_can(designs, without_tsne, tmp_path):
    made = field().sample(designs.select([0, 1, 2]), 6, seed=99)
    # The last design repeats the one before it, and the first has no cells.
    nominal, owners = designs.nominal[[3, 0, 1, 2, 2]], [1, 2, 2, 3, 3, 3, 4, 4, 4]
    true = gust.CellSet(nominal, made.fabricated[[0, 6, 7, *range(12, 18)]], owners)
    scored = gust.evaluate(true, field(), 4, source=field(), report=tmp_path / "report.html")
    found = [
        (each.design, each.cells, "shape" in each.scores, "density_tsne" in each.scores) for each in scored.results
    ]
    assert found == [(1, 1, False, False), (2, 2, True, False), (3, 6, True, True)]
    assert scored.results[0].scores["crps"].floor is None
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "need 6 true cells a design, and leave out 2 of 3" in page
    assert ",nan" not in page


def test_a_process_without_scatter_is_matched_exactly(designs, tmp_path):
    exact = field(amplitude=0)
    scored = gust.evaluate(exact.sample(designs.select(0), 30), exact, 30, source=exact, report=tmp_path / "page.html")
    scores = scored.results[0].scores
    assert [scores[name].value for name in ("distance", "shape", "crps", "brier")] == pytest.approx([0] * 4, abs=1e-12)
    assert min(scores[f"coverage_{space}"].value for space in ("tsne", "pixels", "spectrum")) > 0.8


def test_tiles_are_scored_on_their_shapes_alone(without_tsne, tmp_path):
    tiles = field().sample(gust.CellSet(np.tri(20, 30), periodic=False), 6, seed=99)
    (summary,) = gust.evaluate(tiles, field(), 4, report=tmp_path / "report.html").summary.values()
    assert {"shape", "brier", "coverage_pixels", "holes"} <= summary.keys()
    assert not {"distance", "crps", "inside_raw", "inside_calibrated"} & summary.keys()
    assert "have no stiffness" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_bad_input_is_refused(designs):
    true = field().sample(designs.select([0, 1]), 4)
    for cells, models, options, message in (
        (designs, field(), {}, "no true cells"),
        (true, [], {}, "no model"),
        (true, field(), {"n": 1}, "-n is 1"),
        (true, field(), {"evaluations": 4}, "Leave out --evaluations"),
        (replace(true, cell_mm=2), [field(), field(cell_mm=3)], {}, "model-2 cannot be used.*3 mm"),
        (replace(true, fabricated=1 - true.fabricated), field(), {}, "inverted"),
        (gust.CellSet(np.tri(20, 30), np.tri(20, 30)), field(), {}, "not square"),
    ):
        with pytest.raises(gust.InputError, match=message):
            gust.evaluate(cells, models, **options)
