"""Training as a real process, against MLflow's real store and server."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
from mlflow import MlflowClient

import gust_train as gust
from gust_train.platform import store
from gust_train.steps import tracking

GUST = Path(sys.executable).with_name("gust")
TRAIN = "finetune cells.npz --printer P'1 --resin R --resolution 32 --batch 2 --steps 40 --folds 2 --out model"
# Checkpoints after every step, so that a kill is likely to fall in the middle of one.
EAGER = "from gust_train.diffusion import training; training.CHECKPOINT_SECONDS = 0"


def train(prelude="pass", **options):
    program = f"{prelude}; from gust_train.cli.main import main; main()"
    return subprocess.Popen([sys.executable, "-c", program, *TRAIN.split()], text=True, **options)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def resumed(printed, tmp_path_factory):
    """A folder, with an awkward name, in which training was killed and then run again."""
    folder = tmp_path_factory.mktemp("a b%20?é#")
    gust.write_cellset(printed, folder / "cells.npz")
    environment = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    with train(EAGER, cwd=folder, env=environment) as process:
        while process.poll() is None and len(list(folder.glob("model.training/*/checkpoint.safetensors"))) < 2:
            time.sleep(0.02)
        process.kill()
    assert not (folder / "model").exists()
    assert train(cwd=folder, env=environment).wait() == 0
    return folder


def runs_in_local_store():
    client, experiment = store.connect()
    return client, sorted(client.search_runs([experiment]), key=lambda run: run.info.run_name)


def test_every_run_is_tracked_once_with_no_set_up(resumed, printed, monkeypatch):
    monkeypatch.chdir(resumed)
    assert tracking.record(Path("model")).runs == 3
    client, (main, *folds) = runs_in_local_store()
    assert sorted(path.name for path in resumed.iterdir()) == [".gust", "cells.npz", "model"]
    assert [run.info.run_name for run in folds] == [f"fold {number} of 2 P'1/R/default" for number in (1, 2)]
    assert main.info.run_name == "finetune @1 P'1/R/default"
    assert {run.data.tags["mlflow.parentRunId"] for run in folds} == {main.info.run_id}
    assert (main.data.params["data_hash"], main.data.params["steps"]) == (printed.content_hash(), "40")
    assert main.data.metrics["out_of_fold_distance"] == gust.load_model("model").card.verification.distance.value
    for run in (main, *folds):
        assert run.info.status == "FINISHED"
        assert [point.step for point in client.get_metric_history(run.info.run_id, "loss")] == list(range(1, 41))
        assert [file.path for file in client.list_artifacts(run.info.run_id, "samples")] == [
            "samples/samples-0000040.png"
        ]


def test_an_outage_costs_nothing_and_a_killed_run_ends_with_the_same_model(resumed, printed, monkeypatch):
    gust.write_cellset(printed, "cells.npz")
    away = {"MLFLOW_TRACKING_URI": f"http://me:hunter2@127.0.0.1:{free_port()}", "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0"}
    with train(env=os.environ | away, stderr=subprocess.PIPE) as process:
        warning = process.stderr.read()
    assert process.returncode == 0
    assert "gust record model" in warning
    assert "hunter2" not in warning
    for file in ("model.json", "weights.safetensors"):
        assert Path("model", file).read_bytes() == (resumed / "model" / file).read_bytes()
    tracking.record(Path("model"))
    assert [run.info.status for run in runs_in_local_store()[1]] == ["FINISHED"] * 3


def test_the_interface_serves_the_runs_and_stops_with_its_command(resumed):
    port = free_port()
    with subprocess.Popen([GUST, "ui", "--port", str(port)], cwd=resumed, stdout=subprocess.PIPE, text=True) as command:
        try:
            address = next(line for line in command.stdout if line.startswith("MLflow is at"))
            assert f"http://127.0.0.1:{port}/" in address
            client = MlflowClient(f"http://127.0.0.1:{port}")
            runs = client.search_runs([client.get_experiment_by_name("gust").experiment_id])
            assert len(runs) == 3
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                connection.request(
                    "GET", f"/get-artifact?run_id={runs[0].info.run_id}&path=samples/samples-0000040.png"
                )
                assert connection.getresponse().read().startswith(b"\x89PNG")
            servers = psutil.Process(command.pid).children(recursive=True)
        finally:
            command.terminate()
    _, alive = psutil.wait_procs(servers, timeout=15)
    assert [server for server in alive if server.status() != psutil.STATUS_ZOMBIE] == []


def test_a_run_with_a_forged_id_is_refused(resumed, monkeypatch, tmp_path):
    record = json.loads(next(resumed.glob("model/runs/*/run.json")).read_text())
    (tmp_path / "run.json").write_text(json.dumps(record | {"id": "x' or tags.a != 'b"}))
    monkeypatch.chdir(resumed)
    with pytest.raises(gust.InputError, match="damaged"):
        tracking.record(tmp_path)
