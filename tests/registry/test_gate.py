from dataclasses import replace

import numpy as np
import pytest

import gust_train as gust
from gust_train.robust.gate import Judgement, Mark, Row, judge


def test_the_gate_sees_what_verification_saw_also_after_saving(fitted, prints):
    fitted().save("model")
    model = gust.load_model("model")
    judgement, checked = judge(model, None), model.card.verification
    assert judgement.objections() == []
    named = dict(zip(prints().name, prints().nominal, strict=True))
    assert all(np.array_equal(row.design, named[row.name]) for row in judgement.rows)
    assert np.mean([mark.crps for mark in judgement.marks("version")]) == pytest.approx(checked.crps.value)
    assert 1 - judgement.inside.value == pytest.approx(checked.below.value + checked.above.value)


@pytest.mark.parametrize("own_cells", [True, False])
def test_a_worse_model_is_refused_and_an_equal_or_better_one_is_not(fitted, prints, own_cells):
    cells = None if own_cells else prints(range(3, 9), seed=2)
    assert "worse" in judge(fitted("thick"), fitted(), cells).objections()[-1]
    assert judge(fitted(), fitted("thick"), cells).objections() == []
    assert judge(fitted(), fitted(), cells).objections() == []


def test_no_model_predicts_a_design_that_it_was_trained_on(fitted, prints, monkeypatch):
    version, champion = fitted(designs=range(3, 9)), fitted()
    asked = {"version": [], "champion": []}
    for role, model in (("version", version), ("champion", champion)):

        def sample(designs, *arguments, role=role, sample=model.sample, **options):
            asked[role] += designs.design_hashes()
            return sample(designs, *arguments, **options)

        monkeypatch.setattr(model, "sample", sample)
    rows = judge(version, champion, prints(range(2, 8))).rows
    assert [row.version.out_of_fold for row in rows] == [False, True, True, True, True, True]
    assert [row.champion.out_of_fold for row in rows] == [True, True, True, True, False, False]
    assert (len(asked["version"]), len(asked["champion"])) == (1, 2)
    assert not set(asked["champion"]) & champion.card.seen_designs()


@pytest.mark.parametrize(("ours", "theirs"), [(32, 48), (48, 32)])
def test_a_design_is_recognised_at_another_resolution(fitted, ours, theirs):
    rows = judge(fitted(resolution=ours), fitted(resolution=theirs)).rows
    assert [row.champion.out_of_fold for row in rows] == [True] * 6


def test_intervals_that_fail_are_refused_without_a_champion(fitted, prints):
    (objection,) = judge(fitted(), None, prints(law="worn")).objections()
    assert "intervals hold only" in objection


def test_an_unverified_model_is_refused_as_version_and_yields_as_champion(fitted, prints):
    assert judge(fitted(folds=0), None).objections() == ["it is unverified"]
    assert judge(fitted(folds=0), None, prints(range(6, 9))).objections() == ["it is unverified"]
    assert judge(fitted(), fitted(folds=0)).objections() == []


def test_what_cannot_be_compared_is_refused(fitted, prints):
    assert "fewer than 3" in judge(fitted(), fitted(), prints(range(2))).objections()[0]
    assert "5 mm" in judge(fitted(), fitted(cell_mm=5)).objections()[0]
    descendant = fitted(designs=range(3, 9), inherited_designs=prints().design_hashes())
    assert "--cells" in judge(fitted(), descendant, prints(range(3))).objections()[0]
    with pytest.raises(gust.InputError, match="5 mm"):
        judge(fitted(), None, replace(prints(), cell_mm=5))


def test_one_slender_design_does_not_hide_a_loss_on_all():
    scores = [(0.021, 0.01), (0.039, 0.02), (0.03, 0.014), (0.05, 0.026), (0.024, 0.011), (0.9, 0.45)]
    rows = [Row("", np.empty(0), 9, Mark(ours, 0.9, True), Mark(theirs, 0.9, True)) for ours, theirs in scores]
    judgement = Judgement(rows, True, True)
    assert judgement.difference.value < 2 * judgement.difference.error
    assert judgement.is_worse


def test_damaged_predictions_are_named(fitted, tmp_path):
    fitted().save("model")
    (tmp_path / "model" / "held_out.safetensors").write_bytes(b"cut short")
    with pytest.raises(gust.InputError, match=r"held_out\.safetensors is damaged"):
        judge(gust.load_model("model"), None)
