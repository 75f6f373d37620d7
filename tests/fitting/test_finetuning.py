import json
import os
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
import torch

import gust_train as gust
from gust_train.diffusion.run import Run
from gust_train.fitting.folds import calibrate, split
from gust_train.fitting.training_set import TrainingSet
from gust_train.progress import silent

QUICK = gust.Job(steps=4, batch=2)


def tuned(cells, **options):
    return gust.finetune(cells, **{"printer": "P", "resin": "R", "resolution": 32, "folds": 0, "job": QUICK} | options)


def test_the_card_traces_the_model(small_model, printed):
    card = small_model.card
    assert (str(card.process), card.cell_mm, card.resolution) == ("P / R / default", 4, 32)
    assert card.parent == gust.load_model("prior").version()
    assert card.data.hash == replace(printed, cell_mm=4).content_hash()
    assert card.data.designs == printed.design_hashes()
    assert (card.verification.folds, card.verification.designs, card.verification.cells) == (2, 6, 48)
    assert 0 <= card.calibration.shared <= 1


@pytest.mark.parametrize(("freeze", "kept"), [("blocks:1,3", ".down.2."), ("attention", ".attention."), ("lora", "")])
def test_frozen_weights_are_the_priors_bit_for_bit_in_the_saved_model(printed, tmp_path, freeze, kept):
    tuned(printed, freeze=freeze).save(tmp_path / "model")
    before, after = gust.load_model("prior").tensors(), gust.load_model(tmp_path / "model").tensors()
    frozen = [name for name in before if kept in name and name != "code"]
    assert frozen
    assert all(torch.equal(before[name], after[name]) for name in frozen)
    moved = [name for name in after if "adapter_out" in name and after[name].any()]
    assert moved or not torch.equal(before["noise_net.head.weight"], after["noise_net.head.weight"])


def test_under_five_designs_the_model_is_unverified_and_says_what_to_print(printed):
    card = tuned(printed.select([0, 1, 2]), folds=3).card
    assert card.verification is None
    assert "unverified" in card.standing()
    assert "Print 2 more blocks" in card.standing()


def test_designs_that_the_parent_saw_verify_nothing(small_model, printed):
    card = tuned(printed, start=small_model, folds=3).card
    assert card.verification is None
    assert card.inherited_designs == sorted(printed.design_hashes())


def test_no_fold_sees_the_designs_that_grade_it_even_if_one_is_listed_twice(printed, small_model):
    data = TrainingSet.of(printed.select([0, 1, 2, 3, 4, 5, 0]), None, 32)
    folds, trained_on = split(data.cells, 3), []

    def fit(part):
        trained_on.append(set(part.cells.design_hashes()))
        return small_model

    calibrate(data, folds, fit, 0, silent)
    assert sorted(np.concatenate(folds)) == list(range(6))
    for designs, seen in zip(folds, trained_on, strict=True):
        assert seen == set(printed.design_hashes()) - set(data.cells.select(designs).design_hashes())


def test_minutes_become_steps_once(printed, tmp_path):
    job = gust.Job(minutes=0.005, batch=2, workspace=tmp_path)
    first = tuned(printed, job=job)
    (record,) = tmp_path.glob("*/run.json")
    assert json.loads(record.read_text())["steps"] == first.card.training["steps"]
    assert tuned(printed, job=job).version() == first.version()


def test_other_data_or_settings_do_not_resume(printed, tmp_path):
    job = replace(QUICK, workspace=tmp_path)
    tuned(printed, job=job)
    assert tuned(printed.select([0, 1]), job=job).version() == tuned(printed.select([0, 1])).version()
    tuned(printed, job=replace(job, learning_rate=1e-5))
    assert len(list(tmp_path.iterdir())) == 3


def test_trainings_side_by_side_give_the_model_of_one_thread(printed, small_model, two_threads):
    model = tuned(printed, folds=2, cell_mm=4, job=gust.Job(steps=6, batch=4))
    if os.environ.get("OMP_NUM_THREADS") != "1":
        torch.set_num_threads(1)
        small_model = tuned(printed, folds=2, cell_mm=4, job=gust.Job(steps=6, batch=4))
    assert (model.version(), model.card) == (small_model.version(), small_model.card)


def test_a_fit_that_is_stopped_again_and_again_repeats_no_stage(printed, tmp_path, monkeypatch):
    cells, computed, once = printed.select(range(5)), [], Run.once

    def stopping_now_and_then(run, name, compute):
        def counted():
            result = compute()
            computed.append((run.folder.name, name))
            return result

        before, result = len(computed), once(run, name, counted)
        if len(computed) > before and len(computed) % 7 == 0:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr("gust_train.fitting.folds.SAMPLES", 16)
    expected = tuned(cells, folds=2)
    monkeypatch.setattr(Run, "once", stopping_now_and_then)
    for _ in range(20):
        with suppress(KeyboardInterrupt):
            model = tuned(cells, folds=2, job=replace(QUICK, workspace=tmp_path))
            break
    assert (model.version(), model.card.model_dump_json()) == (expected.version(), expected.card.model_dump_json())
    assert model.card.calibration == expected.card.calibration
    assert len(set(computed)) == len(computed)
    assert {name.split("-")[0] for _, name in computed} == {"sketch", "trim", "held"}


def test_pretraining_goes_on_from_a_prior_of_its_own_recipe(printed):
    prior, job = gust.load_model("prior"), gust.Job(steps=2, batch=2, learning_rate=1e-6)
    onward = gust.pretrain(printed, start=prior, resolution=32, job=job)
    assert onward.card.parent == prior.version()
    before, after = (model.tensors()["noise_net.stem.weight"] for model in (prior, onward))
    assert 0 < (after - before).abs().max() < 1e-4
    with pytest.raises(gust.InputError, match="not a prior of the recipe 'paper'"):
        gust.pretrain(printed, start=prior, recipe="paper", resolution=32, job=job)


def test_the_papers_recipe_pretrains_fine_tunes_and_samples(printed):
    job = gust.Job(steps=2, batch=2)
    model = tuned(printed, start=gust.pretrain(printed, recipe="paper", resolution=32, job=job), job=job)
    assert (model.card.training["recipe"], model.evaluations, model.sketch) == ("paper", 1000, None)
    assert model.card.training["learning_rate"] == 8e-4
    assert model.with_evaluations(3).sample(printed.select(0), 2).fabricated.shape == (2, 32, 32)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda cells: cells.designs_only(), {}, "no cells"),
        (lambda cells: replace(cells, fabricated=1 - cells.fabricated), {}, "inverted"),
        (lambda cells: cells, {"resolution": 50}, "multiple of 8"),
        (lambda cells: cells, {"folds": 1}, "--folds"),
        (lambda cells: cells, {"freeze": "blocks:9"}, "blocks 1 to 3"),
        (lambda cells: cells, {"printer": " "}, "--printer"),
        (lambda cells: replace(cells, cell_mm=2), {"cell_mm": 3}, "cell size"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(printed, tmp_path, change, options, message):
    with pytest.raises(gust.InputError, match=message):
        tuned(change(printed), job=replace(QUICK, workspace=tmp_path / "work"), **options)
    assert not (tmp_path / "work").exists()
