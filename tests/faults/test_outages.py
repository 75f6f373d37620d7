"""The lab's real servers go away in the middle of a training, with every secret in the environment."""

import json
import secrets
import shlex
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mlflow.artifacts import download_artifacts

import gust_train as gust
from gust_train.diffusion import training
from gust_train.diffusion.run import Run
from gust_train.platform import staging, store
from gust_train.platform.mirror import mirroring

from ..servers.line import line_to
from ..sweeps.waiting import until
from .commands import contents


@pytest.fixture
def lines(lab_mlflow, s3, monkeypatch, tmp_path):
    """To MLflow, with the password in its address, and to S3."""
    user, password = (lab_mlflow.environment[f"MLFLOW_TRACKING_{name}"] for name in ("USERNAME", "PASSWORD"))
    with line_to(lab_mlflow.url) as tracking, line_to(s3.endpoint) as storage:
        settings = {
            "MLFLOW_TRACKING_URI": tracking.url.replace("//", f"//{user}:{password}@"),
            "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
            "AWS_ENDPOINT_URL": storage.url,
            "AWS_MAX_ATTEMPTS": "1",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        monkeypatch.delenv("MLFLOW_TRACKING_PASSWORD")
        (tmp_path / "scratch").mkdir()
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
        yield tracking, storage


def runs_of(printer):
    client, experiment = store.connect()
    return client.search_runs([experiment], f"params.printer = '{printer}'")


def test_the_model_outlasts_both_and_its_run_is_completed_afterwards(
    lines, lab_mlflow, s3, printed, run, caplog, monkeypatch
):
    printer, save = secrets.token_hex(4), Run.save_checkpoint
    gust.write_cellset(gust.CellSet(printed.nominal[0], printed.cells_of(0)[:2]), "cells.npz")

    def sent():
        listed = s3.client.list_objects_v2(Bucket=s3.bucket).get("Contents", [])
        return any(each["Key"].endswith("/checkpoint.safetensors") for each in listed)

    def save_and_cut(self, tensors, *name, **fields):
        save(self, tensors, *name, **fields)
        if not name and tensors["step"] == 2:
            until(lambda: sent() and any("loss" in each.data.metrics for each in runs_of(printer)))
            for line in lines:
                line.is_cut = True

    monkeypatch.setattr(Run, "save_checkpoint", save_and_cut)
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(staging, "PATIENCE_SECONDS", 0)
    options = f"--printer {printer} --resin R --resolution 32 --batch 2 --steps 4 --folds 0 --out {s3.url}/model"
    said = run("finetune", "cells.npz", *options.split(), status=1)
    for line in lines:
        line.is_cut = False
    assert [each.info.status for each in runs_of(printer)] == ["RUNNING"]

    # The user types what the messages say.
    said += run(*shlex.split(said.rpartition("Send it later with: gust")[2]))
    said += run(*shlex.split(caplog.text.split("`gust")[1].partition("`")[0]))
    (recorded,), (version,) = runs_of(printer), gust.registered_models(f"{printer}/R/default")
    losses = store.client().get_metric_history(recorded.info.run_id, "loss")
    assert (recorded.info.status, sorted(point.step for point in losses)) == ("FINISHED", [1, 2, 3, 4])
    assert gust.open_model(str(version)).card.training["steps"] == 4

    run("copy", f"{s3.url}/model", "kept/model")
    store.client().download_artifacts(recorded.info.run_id, "", "kept")
    source = store.client().get_model_version_download_uri(f"{printer}+R+default", "1")
    download_artifacts(source, dst_path="kept/version", tracking_uri=store.named_uri())
    files = contents(Path("kept"))
    assert {"lineage.json", "MLmodel"} <= {Path(name).name for name in files}
    texts = [said, caplog.text, source, run("models", "--json"), json.dumps(recorded.to_dictionary(), default=str)]
    for secret in (lab_mlflow.environment["MLFLOW_TRACKING_PASSWORD"], s3.environment["AWS_SECRET_ACCESS_KEY"]):
        assert not [each for each in (*map(str.encode, texts), *files.values()) if secret.encode() in each]


def test_runs_from_many_threads_are_made_up_once_mlflow_is_back(lines, caplog):
    printer, (tracking, _) = secrets.token_hex(4), lines

    def opened(part):
        return Run(Path(), {"task": "finetune", "data_hash": "", "printer": printer, "part": part}, mirror)

    def fold(number):
        run = opened(f"fold {number}")
        for step in range(1, 21):
            run.update(within=whole.record["id"], curves=[{"step": step, "time": step, "loss": 1.0}])
            whole.update(**{f"fold {number}": step})
        run.update(finished=True)

    with mirroring(Path("model")) as mirror:
        tracking.is_cut, whole = True, opened("whole")
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(fold, range(3)))
        tracking.is_cut = False
        whole.update(finished=True)
    assert "did not record" not in caplog.text
    assert {opened("whole").record[f"fold {number}"] for number in range(3)} == {20}
    *folds, parent = sorted(runs_of(printer), key=lambda each: each.data.params["part"])
    assert [(each.info.status, each.data.tags["mlflow.parentRunId"]) for each in folds] == [
        ("FINISHED", parent.info.run_id)
    ] * 3
