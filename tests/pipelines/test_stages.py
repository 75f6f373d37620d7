"""The stages as pods run them, with nothing but the storage in common."""

from dataclasses import replace
from pathlib import Path

import pytest
from dvc.repo import Repo

import gust_train as gust
from gust_train.errors import InputError
from gust_train.outputs import replacing_folder
from gust_train.steps.pipeline import learning, ledger, planning, scratch, storage, summary
from gust_train.steps.pipeline.order import NEW_PRINTS, Order
from gust_train.steps.workspace.layout import init

SMOKE = Order(profile="smoke")


@pytest.fixture(autouse=True)
def kept_here(monkeypatch, tmp_path):
    monkeypatch.setenv("GUST_STORAGE", str(tmp_path / "storage"))


def test_a_retry_resumes_from_s3_and_other_code_starts_afresh(s3, monkeypatch):
    monkeypatch.setenv("GUST_STORAGE", f"{s3.url}/lab")
    monkeypatch.setattr("gust_train.diffusion.training.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("gust_train.platform.recording.Recorder.__init__", None)  # MLflow is away.

    def steps_taken(pod, code, evicted=False):
        steps = []

        def progress(task, done, total):
            steps.append(done)
            if evicted:
                raise KeyboardInterrupt

        scratch.pretrain("smoke", 0, code, Path(pod), progress)
        return steps

    code = storage.code_hash()
    with pytest.raises(KeyboardInterrupt):
        steps_taken("first", code, evicted=True)
    assert steps_taken("second", code) == [2]
    assert steps_taken("third", code) == []

    monkeypatch.setattr(storage, "code_version", lambda: "0.1.0+edited")
    with pytest.raises(InputError, match="other code"):
        steps_taken("fourth", code)
    assert steps_taken("fifth", storage.code_hash()) == [1, 2]
    assert len({gust.load_model(pod).version() for pod in ("second", "third", "fifth")}) == 1


def test_a_result_that_has_lost_a_file_is_made_again():
    made = []

    def make(out):
        made.append(out)
        with replacing_folder(out, "model") as draft:
            (draft / "weights").touch()
        return storage.Findings(lines=["Done."])

    for pod in ("first", "second"):
        assert storage.make_once(make, Path("work"), Path(pod)).lines == ["Done."]
    assert len(made) == 1
    Path("work/weights").unlink()
    storage.make_once(make, Path("work"), Path("third"))
    assert len(made) == 2 and Path("third/weights").exists()


def test_a_sweep_is_reused_only_for_the_same_cells_prior_and_settings(printed, small_model_folder, monkeypatch):
    def folder(cells=printed, prior=None, **changes):
        entry = planning.plan_from_scratch("run", replace(SMOKE, **changes))
        gust.write_cellset(cells, "cells/cells.npz")
        # Without an address the sweep stops before it trains.
        with pytest.raises(InputError, match="GUST_RAY_ADDRESS"):
            learning.sweep(entry, Path("cells"), prior, Path("model"), Path("report"), True, print)
        return entry.folders["model"]

    monkeypatch.delenv("GUST_RAY_ADDRESS", raising=False)
    others = [folder(printed.select(range(5))), folder(prior=small_model_folder)]
    others += [folder(**change) for change in ({"seed": 1}, {"steps": 3}, {"trials": 2}, {"profile": "full"})]
    assert folder() == folder(promote=False) and len({folder(), *others}) == 7


def failing(error):
    def work(entry):
        raise error

    return work


def test_among_several_processes_a_crash_is_retried_and_then_only_recorded():
    ticket = planning.plan_from_scratch("run", SMOKE).ticket
    crash = failing(RuntimeError("postgresql://me:hunter2@db"))
    for stage in ("segmentation", "sweep"):
        for _ in range(2):
            with pytest.raises(RuntimeError):
                ledger.attempt(ticket, stage, crash, retries=2)
        last = ledger.attempt(ticket, stage, crash if stage == "sweep" else lambda _: {"cells": 9}, retries=2)
        assert last == (None if stage == "sweep" else {"cells": 9})
    assert ledger.attempt(ticket, "promotion", pytest.fail, retries=2) is None
    with pytest.raises(OSError, match=r"1 of 1 processes failed.\n.* failed in sweep"):
        summary.summarize("run", Path("report"))
    assert "RuntimeError" in Path("report").read_text() and "hunter2" not in Path("report").read_text()


def test_a_mistake_is_not_retried_but_fails_the_task_of_a_process_that_is_alone():
    ticket, mistake = planning.plan_from_scratch("run", SMOKE).ticket, failing(InputError("No cells."))
    assert ledger.attempt(ticket, "sweep", mistake, retries=2) is None
    with pytest.raises(InputError):
        ledger.attempt(ticket, "sweep", mistake, ledger.ALONE)


def test_a_branch_is_pinned_to_its_commit_and_its_inputs_follow_the_prints(printed, commit, change_parameters):
    lab = init("lab").folder
    change_parameters(lab, processes={key: {"printer": key, "resin": "R"} for key in ("a", "b")})

    def planned(**cells):
        with Repo(str(lab)) as repo:
            for key in cells:
                gust.write_cellset(cells[key], lab / f"data/cells/{key}.npz")
                repo.add(str(lab.resolve() / f"data/cells/{key}.npz"))
        revision = commit(lab)
        entries = planning.plan_new_prints(revision, replace(SMOKE, pipeline=NEW_PRINTS, repo="lab", revision="main"))
        assert [ledger.read_entry(each.ticket).order.revision for each in entries] == [revision] * 2
        return {each.key: each.inputs for each in entries}

    before, after = planned(a=printed, b=printed), planned(b=printed.select(range(5)))
    assert before["a"] == after["a"] and before["b"] != after["b"]
