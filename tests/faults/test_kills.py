"""Training as a real process that is killed again and again, against MLflow's real store and interface."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import gust_train as gust
from gust_train.platform import store
from gust_train.steps import tracking

from ..servers.browser import page_source
from ..servers.processes import free_ports
from .commands import EAGER, IMPATIENT, UNTRACKED

STEPS = 8
TRAIN = f'finetune cells.npz --printer "P\'1" --resin R --resolution 32 --batch 2 --steps {STEPS} --folds 2 --out model'
KILLS = [
    ("die_while_writing('checkpoint.safetensors', 4)", UNTRACKED),
    ("die_while_writing('run.json', 5)", UNTRACKED),
    ("die_while_writing('model')", UNTRACKED),
    ("die_before_sql('CREATE TABLE', 12)", {}),
    ("die_before_sql('INSERT INTO registered_model_aliases')", {}),
]
# So that the folds train side by side, as they do by default.
THREADS = "import torch; torch.set_num_threads(2)\n"
FETCH = """
import sys, http.client
for path in sys.argv[1:]:
    connection = http.client.HTTPConnection("127.0.0.1", 5000)
    connection.request("GET", path)
    answer = connection.getresponse()
    print(answer.status, answer.read(4)[1:] == b"PNG")
"""


def steps_taken(runs):
    """When each step of each training was last taken."""
    records = [json.loads(file.read_bytes()) for file in runs.glob("[!.]*/run.json")]
    return {(record["id"], point["step"]): point["time"] for record in records for point in record["curves"]}


@pytest.fixture(scope="module")
def resumed(forked, printed, tmp_path_factory):
    """A folder, with an awkward name, in which the same command was killed at each of `KILLS` and then let finish."""
    folder, taken = tmp_path_factory.mktemp("a b%20?é#"), []
    gust.write_cellset(printed, folder / "cells.npz")
    for kill, environment in KILLS:
        forked(TRAIN, folder=folder, prelude=THREADS + EAGER + kill, environment=environment).ended(-signal.SIGKILL)
        assert not (environment and (folder / "model").exists())
        taken.append(steps_taken(folder / "model.training"))
    assert "registered as P'1/R/default@1" in forked(TRAIN, folder=folder, prelude=THREADS + IMPATIENT).ended()
    final = steps_taken(folder / "model/runs")
    assert not list(folder.glob("model/runs/*/*.safetensors"))
    assert len(taken[0]) >= 4 and len(final) == 3 * STEPS
    for before in taken:
        again = [identity for (identity, step), time in before.items() if final[identity, step] != time]
        assert len(again) == len(set(again)), "A training lost more than the step of its last checkpoint."
    return folder


def runs_in_local_store():
    client, experiment = store.connect()
    return client, sorted(client.search_runs([experiment]), key=lambda run: run.info.run_name)


def test_every_run_is_tracked_once_with_no_set_up(resumed, printed, monkeypatch):
    monkeypatch.chdir(resumed)
    assert [(each.number, each.aliases) for each in gust.registered_models()] == [(1, ("challenger",))]
    assert tracking.record(Path("model")).runs == 3
    client, (main, *folds) = runs_in_local_store()
    assert sorted(path.name for path in resumed.glob("[!.]*")) == ["cells.npz", "model"]
    assert [run.info.run_name for run in folds] == [f"fold {number} of 2 P'1/R/default" for number in (1, 2)]
    assert main.info.run_name == "finetune @1 P'1/R/default"
    assert {run.data.tags["mlflow.parentRunId"] for run in folds} == {main.info.run_id}
    assert (main.data.params["data_hash"], main.data.params["steps"]) == (printed.content_hash(), str(STEPS))
    assert main.data.metrics["out_of_fold_distance"] == gust.load_model("model").card.verification.distance.value
    for run in (main, *folds):
        assert run.info.status == "FINISHED"
        losses = client.get_metric_history(run.info.run_id, "loss")
        assert sorted(point.step for point in losses) == list(range(1, STEPS + 1))
        pictures = client.list_artifacts(run.info.run_id, "samples")
        assert [file.path for file in pictures] == [f"samples/samples-{STEPS:07d}.png"]


def test_a_killed_training_ends_with_the_model_of_one_left_alone_and_without_mlflow(resumed, forked, printed):
    gust.write_cellset(printed, "cells.npz")
    address = f"http://me:hunter2@127.0.0.1:{free_ports(1)[0]}"
    away = {"MLFLOW_TRACKING_URI": address, "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
    said = forked(TRAIN, prelude=THREADS, environment=away).ended()
    assert "gust record model" in said and "hunter2" not in said
    for file in ("model.json", "weights.safetensors", "held_out.safetensors"):
        assert Path("model", file).read_bytes() == (resumed / "model" / file).read_bytes()


def test_the_interface_shows_the_runs_calls_nothing_and_has_no_assistant(resumed, offline, chromium, monkeypatch):
    # MLflow's Assistant would start these.
    for agent in ("claude", "codex"):
        Path(agent).write_text(f"#!/bin/sh\ntouch '{Path.cwd()}/started'\n")
        Path(agent).chmod(0o755)
    with monkeypatch.context() as patch:
        patch.chdir(resumed)
        picture = f"run_id={runs_in_local_store()[1][0].info.run_id}&path=samples/samples-{STEPS:07d}.png"
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    panel = ["config", "providers", "providers/claude_code/health", "providers/codex/health"]
    paths = [f"/get-artifact?{picture}", *(f"/ajax-api/3.0/mlflow/assistant/{path}" for path in panel)]
    with offline.start(Path(sys.executable).with_name("gust"), "ui", cwd=resumed, stdout=subprocess.PIPE) as server:
        try:
            address = server.stdout.readline().removeprefix("MLflow is at ").strip()
            assert address.startswith("http://127.0.0.1:5000/")
            assert "finetune @1 P'1/R/default" in page_source(offline.beside(server, chromium), address)
            answers = subprocess.check_output(offline.beside(server, sys.executable, "-c", FETCH, *paths), text=True)
        finally:
            server.terminate()
    assert answers.splitlines() == ["200 True", *["404 False"] * len(panel)]
    assert (server.returncode, offline.attempts(), Path("started").exists()) == (0, set(), False)


def test_a_run_with_a_forged_id_is_refused(resumed, monkeypatch, tmp_path):
    record = json.loads(next(resumed.glob("model/runs/*/run.json")).read_text())
    (tmp_path / "run.json").write_text(json.dumps(record | {"id": "x' or tags.a != 'b"}))
    monkeypatch.chdir(resumed)
    with pytest.raises(gust.InputError, match="damaged"):
        tracking.record(tmp_path)
