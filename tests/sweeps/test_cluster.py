"""Against a real Ray of several nodes on loopback, reached as a pod reaches KubeRay: Ray Client and a token."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from mlflow import MlflowClient

import gust_train as gust
from gust_train.evaluation.race import Race, Standing, Trial
from gust_train.fitting.trials import Search
from gust_train.models.card import ProcessName
from gust_train.platform import store
from gust_train.platform.cluster import Compute, connected
from gust_train.robust.uncertainty import Question
from gust_train.steps.quantification import quantify
from gust_train.steps.sweep import sweep

from .waiting import until


def test_trials_share_a_gpu_that_arrives_late_and_a_failing_one_ends_the_race(lab, tmp_path):
    from gust_train.platform.relay import Relay
    from gust_train.platform.tuning import run_race

    default, good, bad, broken = trials = [Trial("none", 1), Trial("a", 1), Trial("a", 2), Trial("b", 1)]
    race, started = Race(trials[:3], 3), time.monotonic()

    def scores(trial, fold):
        with (tmp_path / "calls").open("a") as calls:
            print(trial, fold, os.environ["CUDA_VISIBLE_DEVICES"], file=calls)
        # The first call ends only if another runs beside it.
        while len((tmp_path / "calls").read_text().splitlines()) < 2:
            time.sleep(0.1)
        if trial == broken:
            raise MemoryError("out of memory")
        return [{default: 1, good: 0.5, bad: 2}[trial] + 0.01 * design * trial.learning_rate for design in range(3)]

    def listen():
        if not lab.nodes.worker_nodes and time.monotonic() - started > 3:
            lab.add_worker(cpus=2, gpus=1)
        for news in relay.news():
            race.add(*news)

    with connected(Compute(lab.address, gpus_per_trial=0.5), None) as cluster:
        relay = Relay()
        # As after a resume: this one waits for its rival from the start.
        race.add(bad, [2, 2, 2])
        run_race(cluster, relay, race, scores, listen)
        assert (race.chosen, race.standing(bad)) == (good, Standing.OUTRUN)
        calls = sorted((tmp_path / "calls").read_text().splitlines())
        assert calls == [f"{trial} {fold} 0" for trial in (good, default) for fold in (1, 2, 3)]

        race = Race([default, broken], 3, {default: race.scores[default]})
        with pytest.raises(OSError, match="b at 1 failed 4 times: MemoryError: out of memory"):
            run_race(cluster, relay, race, scores, listen)


def test_a_sweep_survives_a_cancel_and_a_lost_node(lab, printed, tiny_prior, tmp_path):
    gust.write_cellset(printed, "cells.npz")
    first = lab.add_worker()
    options = f"--printer P --resin R --freeze lora --learning-rate 0.001 --learning-rate 0.02 --address {lab.address}"
    sizes = "--folds 2 --steps 12 --batch 2 --resolution 32 --out model"
    command = [Path(sys.executable).with_name("gust"), "sweep", "cells.npz", "--from", tiny_prior]

    def scored():
        records = [json.loads(file.read_bytes()) for file in Path("model.training").glob("*/run.json")]
        return {record["name"]: record["folds"] for record in records if record.get("folds")}

    with subprocess.Popen([*command, *options.split(), *sizes.split()], stderr=subprocess.PIPE, text=True) as driver:
        try:
            until(lambda: scored() or driver.poll() is not None)
            assert driver.poll() is None, driver.stderr.read()
            assert lab.busy_cpus()
        finally:
            driver.send_signal(signal.SIGTERM)
        assert "Traceback" not in driver.communicate(timeout=120)[1]
    assert driver.returncode == 130
    until(lambda: not lab.busy_cpus(), 90)
    client, before = MlflowClient(store.local_uri()), scored()
    experiment = [client.get_experiment_by_name("gust").experiment_id]
    statuses = [run.info.status for run in client.search_runs(experiment)]
    assert len(statuses) == 4 and "KILLED" in statuses and "RUNNING" not in statuses
    assert not Path("model").exists()

    counts = []

    def lose_node(task, done, total):
        if task == "Trials' trainings":
            counts.append(done)
            if done > counts[0] and first in lab.nodes.worker_nodes:
                lab.add_worker()
                lab.lose(first)

    job = gust.Job(steps=12, batch=2, progress=lose_node)
    search = Search(None, ["lora"], [0.001, 0.02])
    process = ProcessName(printer="P", resin="R")
    swept = sweep(
        Path("cells.npz"),
        Path("model"),
        process,
        search=search,
        compute=Compute(lab.address),
        start=tiny_prior,
        folds=2,
        resolution=32,
        job=job,
    )
    race, model = swept.race, gust.load_model("model")
    assert first not in lab.nodes.worker_nodes
    assert counts[0] == sum(map(len, before.values())) > 0
    assert sorted(map(race.done, race.trials)) == [1, 2, 2]
    assert not Path("model.training").exists()

    # Through two drivers and two nodes, it is the model that `finetune` makes in one go.
    job = gust.Job(steps=12, batch=2, learning_rate=race.chosen.learning_rate)
    start = gust.load_model(tiny_prior)
    alone = gust.finetune(
        printed, printer="P", resin="R", start=start, freeze=race.chosen.freeze, folds=2, resolution=32, job=job
    )
    assert model.version() == alone.version()
    folds = race.scores[race.chosen]
    assert alone.card.verification.crps.value == pytest.approx(sum(map(sum, folds)) / 6)
    assert str(swept.trained.version) == "P/R/default@1"

    runs = client.search_runs(experiment)
    assert {run.info.status for run in runs} == {"FINISHED"}
    (parent,) = (run for run in runs if "mlflow.parentRunId" not in run.data.tags)
    children = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]
    assert sorted(run.data.params["task"] for run in children) == ["finetune", "trial", "trial", "trial"]
    assert sum("gap_low" in run.data.metrics for run in children) == 1
    assert "report.html" in {file.path for file in client.list_artifacts(parent.info.run_id)}
    with Path("model/trials.csv").open() as table:
        assert sorted(row["folds"] for row in csv.DictReader(table)) == ["1", "2", "2"]


def test_screening_on_the_cluster_gives_the_same_files(lab, tiny_prior):
    gust.write_cellset(gust.designs(19, resolution=32), "library.npz")
    lab.add_worker()
    done = []
    for out, compute in (("alone", Compute()), ("spread", Compute(lab.address))):
        options = {"evaluations": 3, "solid": None, "device": None, "progress": lambda *said: done.append(said[1:])}
        quantify(tiny_prior, Path("library.npz"), Path(out), Question(8, seed=4), compute=compute, **options)
    assert done[-19:] == [(8 * count, 8 * 19) for count in range(1, 20)]
    for name in ("samples.csv", "summary.csv", "shares.csv", "report.html"):
        assert Path("spread", name).read_bytes() == Path("alone", name).read_bytes()
