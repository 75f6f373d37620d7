"""The grid, the report, and mistakes. None of this starts Ray."""

import csv
import json
import re
import sys
from dataclasses import replace

import pytest

import gust_train as gust
from gust_train.cli.main import main
from gust_train.evaluation.race import Race, Trial
from gust_train.fitting.finetuning import Fitting
from gust_train.fitting.trials import Search, score_fold
from gust_train.models.card import ProcessName
from gust_train.platform.cluster import Compute, connected
from gust_train.platform.sweeping import sweep
from gust_train.reports.sweep import write_sweep


@pytest.fixture(scope="module")
def fitting(printed):
    return Fitting.from_model(gust.load_model("prior"), printed, ProcessName(printer="P", resin="R"), 3, 32, None)


def test_the_grid_starts_with_what_finetune_does_and_then_gives_each_strategy_a_turn(fitting):
    grid = Search().grid(fitting, gust.Job())
    assert grid[0] == Trial("none", fitting.schedule(gust.Job()).learning_rate)
    assert len(set(grid)) == 18
    assert len({trial.freeze for trial in Search(6).grid(fitting, gust.Job())}) == 6
    own = Search(None, ["blocks: 1", "blocks:1"], [0.1, 0.1]).grid(fitting, gust.Job())
    assert own == [grid[0], Trial("blocks:1", 0.1)]


def test_a_trial_that_diverges_has_no_score(fitting):
    plain = replace(fitting, recipe=replace(fitting.recipe, sketches=False))
    assert score_fold(plain, gust.Job(steps=4, batch=1), Trial("none", 1e30), 1) is None


def test_too_few_designs_get_the_default_and_no_ray(printed, tiny_prior, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    options = {"start": gust.load_model(tiny_prior), "resolution": 32, "job": gust.Job(steps=2, batch=2)}
    result = sweep(printed.select([0]), printer="<b>P</b>", resin="R", report="report.html", **options)
    assert "too few designs" in result.race.headline()
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Sweep of &lt;b&gt;P&lt;/b&gt;" in page and "unverified" in page

    default, good, poor, wild = trials = [Trial("none", 1), Trial("a", 1), Trial("b", 1), Trial("b", 2)]
    folds = {default: [[1, 2, 3]] * 3, good: [[0.8, 1.79, 2.81]] * 3, poor: [[2, 3.1, 4]] * 2, wild: [None]}
    race = Race(trials, 3, folds)
    write_sweep(tmp_path, race, result.model)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "a at 1 beats the default (none at 1): its CRPS differs by -10.0%" in page
    assert not re.search(r"\b(nan|inf|None)\b", page)
    with (tmp_path / "trials.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert [(row["chosen"], row["folds"]) for row in rows] == [("0", "3"), ("1", "3"), ("0", "2"), ("0", "1")]
    assert rows[2]["standing"] == "stopped: clearly worse than the default"
    figures = json.loads((tmp_path / "sweep.json").read_bytes())
    assert (figures["default_kept"], figures["stopped_early"], figures["gap"]) == (0, 2, pytest.approx(-0.1))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--trials 0", "--trials is 0"),
        ("--folds 0", "give 2 or more"),
        ("--freeze everything", "unknown strategy"),
        ("--learning-rate nan", "positive number"),
        ("--address http://head:8265", "ray://HOST:10001"),
        ("--gpus-per-trial 2", "a share of one GPU"),
        ("--cpus-per-trial 0", "whole number"),
        ("--device cuda:99", "no device"),
        ("--device mps --address ray://127.0.0.1:9", "Give cpu or cuda"),
        ("", "[platform]"),
    ],
)
def test_mistakes_are_named_before_any_work(options, said, printed, tmp_path, monkeypatch, capsys):
    gust.write_cellset(printed, "cells.npz")
    if said == "[platform]":
        monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr(sys, "argv", f"gust sweep cells.npz --printer P --resin R --out model {options}".split())
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 2
    assert said in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["cells.npz"]


@pytest.mark.parametrize(("cause", "tries"), [("Starting Ray client server failed.", 4), ("Unauthenticated.", 1)])
def test_joining_is_tried_again_only_where_the_heads_server_died(monkeypatch, cause, tries):
    calls = []

    def failing(address, **_):
        calls.append(address)
        raise ConnectionAbortedError(cause)

    monkeypatch.setattr("ray.init", failing)
    with pytest.raises(OSError, match=cause), connected(Compute("ray://127.0.0.1:9"), None):
        pass
    assert len(calls) == tries
