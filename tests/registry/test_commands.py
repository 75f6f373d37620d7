"""The registry's commands, on SQLite and on a server with PostgreSQL, S3 and accounts."""

import json
import secrets
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gust_train as gust
from gust_train.diffusion.run import Run
from gust_train.models.card import ProcessName
from gust_train.platform import store, turns
from gust_train.platform.hashes import dvc_hash
from gust_train.platform.names import address, model_name
from gust_train.steps import promotion, registry, tracking
from gust_train.steps.opening import open_model

TRAIN = ["finetune", "cells.npz", "--resin", "R", "--resolution", 32, "--batch", 2, "--steps", 2, "--folds", 0]


@pytest.fixture
def few_cells(printed):
    cells = gust.CellSet(printed.nominal[0], printed.cells_of(0)[:2])
    gust.write_cellset(cells, "cells.npz")
    return cells


def awkward_printer():
    """Of its own, as the server is shared."""
    return f"Förm 3/L: 50% 'a' \"b\" @2 #?&光 {secrets.token_hex(3)}"


def named(printer):
    return address(ProcessName(printer=printer, resin="R"))


def roles(process):
    return {alias: version.number for version in registry.registered_models(process) for alias in version.aliases}


def a_labs_year(run, registered, fitted, table):
    printer = awkward_printer()
    name = named(printer)
    first = registered(printer=printer)
    assert shlex.quote(f"{name}@1") in run("evaluate", "cells.npz", name, "--out", "o", status=2)
    assert "is now the champion" in run("promote", name)
    assert "already" in run("promote", first)
    assert open_model(name).card == fitted(printer=printer).card

    run("export", name, "--out", "exported")
    assert f"{name}@1, the champion" in run("record", "exported")

    worse = registered("thick", printer=printer)
    assert roles(name) == {"champion": 1, "challenger": 2}
    assert open_model(f"{name}@challenger").registered_as == f"{name}@2"
    assert "worse" in run("promote", worse, "--out", "refusal", status=1)
    assert len(table(Path("refusal/comparison.csv"))) == 6
    assert roles(name)["champion"] == 1
    assert "never passed" not in run("models", name)
    assert "design by design" in run("promote", worse, "--force")
    assert "never passed the gate" in run("models")
    listed = json.loads(run("models", name, "--json"))
    assert [(each["printer"], each["tags"]["gate"]) for each in listed] == [(printer, "passed"), (printer, "forced")]

    run("promote", first)
    assert "is not the champion" in run("rollback", f"{name}@2", status=2)
    for champion in (2, 1):
        run("rollback", name)
        assert roles(name) == {"champion": champion}
    assert "no earlier champion" in run("rollback", name, status=2)
    run("rollback", name, "--force")
    assert "no promotion to undo" in run("rollback", name, status=2)
    assert "@1, @2" in run("promote", f"{name}@9", status=2)
    assert "Did you mean" in run("models", name[:-1], status=2)


def a_crowd(fitted):
    printer = awkward_printer()
    for number in range(3):
        fitted(printer=printer, training={"seed": number}).save(f"model-{number}")
    with ThreadPoolExecutor(6) as pool:
        versions = list(pool.map(tracking.register, [f"model-{number % 3}" for number in range(6)]))
        assert [each.number for each in versions[:3]] == [each.number for each in versions[3:]]
        assert [each.number for each in registry.registered_models(named(printer))] == [1, 2, 3]
        assert roles(named(printer)) == {"challenger": 3}
        client, experiment = store.connect()
        assert [run.data.params.get("printer") for run in client.search_runs([experiment])].count(printer) == 3
        promotions = list(pool.map(promotion.promote, map(str, versions[:3])))
    # Each met the champion that it replaced, so the rollbacks lead through all three.
    replaced = {each.version.number: each.previous and each.previous.number for each in promotions}
    for _ in range(3):
        undone = registry.rollback(named(printer), force=True)
        assert replaced.pop(undone.undone.number) == (undone.champion and undone.champion.number)


def test_promotions_and_rollbacks_on_sqlite(local_store, run, registered, fitted, table):
    a_labs_year(run, registered, fitted, table)


def test_promotions_and_rollbacks_on_a_server(lab_mlflow, run, registered, fitted, table):
    a_labs_year(run, registered, fitted, table)


def test_many_at_once_on_sqlite(local_store, fitted):
    a_crowd(fitted)


def test_many_at_once_on_a_server(lab_mlflow, fitted):
    a_crowd(fitted)


def test_a_version_is_judged_again_if_the_champion_changes_meanwhile(local_store, registered, monkeypatch):
    good, bad, judge = registered(), registered("thick"), promotion.judge
    rivals = [good]

    def interrupted(*arguments):
        if rivals:
            promotion.promote(str(rivals.pop()))
        return judge(*arguments)

    monkeypatch.setattr(promotion, "judge", interrupted)
    assert promotion.promote(str(bad), force=True).previous.number == good.number


def test_a_turn_that_a_killed_process_left_is_taken_over(local_store, registered, monkeypatch):
    name = model_name(registered().process)
    store.client().set_registered_model_tag(name, "gust.turn.dead", "")
    monkeypatch.setattr(turns, "ABANDONED_SECONDS", 0.5)
    assert registered("thick").number == 2
    assert list(store.client().get_registered_model(name).tags) == ["process"]


def test_a_long_turn_is_not_taken_over(local_store, registered, monkeypatch):
    name, client, events = model_name(registered().process), store.client(), []
    monkeypatch.setattr(turns, "ABANDONED_SECONDS", 3)

    def second():
        with turns.turn(client, name):
            events.append("second")

    with ThreadPoolExecutor(1) as pool, turns.turn(client, name):
        pool.submit(second)
        time.sleep(5)
        events.append("first")
    assert events == ["first", "second"]


def test_a_champion_chosen_in_mlflows_interface_is_marked_and_can_be_undone(local_store, registered, run):
    run("promote", registered())
    store.client().set_registered_model_alias(model_name(registered("thick").process), "champion", "2")
    assert "never passed the gate" in run("models")
    assert "@1 is the champion again" in run("rollback", "P/R/default")


def test_a_sweeps_run_shows_the_version_and_scores_of_the_training_under_it(local_store, fitted):
    model, known = fitted(), {"data_hash": "", "printer": "P"}
    model.save("model")
    sweep, training = (Run(Path("model/runs"), known | {"task": task}, None) for task in ("sweep", "finetune"))
    sweep.update(finished=True)
    training.update(finished=True, within=sweep.record["id"], model=model.version())
    tracking.register("model")
    client, experiment = store.connect()
    scores = {run.info.run_name: run.data.metrics["out_of_fold_crps"] for run in client.search_runs([experiment])}
    assert scores == dict.fromkeys(("sweep @1 P", "finetune @1 P"), model.card.verification.crps.value)


def test_the_same_weights_verified_are_another_version(local_store, registered):
    assert [registered(folds=folds).number for folds in (0, 2, 0)] == [1, 2, 1]


def test_a_project_that_is_moved_keeps_its_models(empty_store, registered, fitted, monkeypatch, tmp_path):
    shutil.copytree(empty_store, "before/.gust")
    monkeypatch.chdir("before")
    registered()
    monkeypatch.chdir((tmp_path / "before").rename(tmp_path / "after é%20"))
    registered("thick")
    assert [open_model(f"P/R/default@{n}").version() for n in (1, 2)] == [fitted().version(), fitted("thick").version()]
    assert not (tmp_path / "before").exists()


def test_finetune_registers_a_version_that_is_traced_to_its_data(local_store, few_cells, run):
    assert "gust promote P/R/default@1" in run(*TRAIN, "--printer", "P")
    assert sorted(path.name for path in Path().iterdir()) == [".gust", "cells.npz"]
    run(*TRAIN, "--printer", "Q", "--from", "P/R/default@1", "--out", "model")
    assert "Q/R/default@1" in run("record", "model")
    first, second = registry.registered_models()
    assert (first.tags["dvc_hash"], first.tags["data_hash"]) == (dvc_hash("cells.npz"), few_cells.content_hash())
    assert (first.tags["prior"], first.tags["prior_version"]) == ("prior", gust.load_model("prior").version())
    assert (second.tags["prior"], second.tags["prior_version"]) == (str(first), first.tags["model_version"])
    client = store.client()
    trained = client.get_run(client.get_model_version("Q+R+default", "1").run_id)
    assert trained.data.tags["registered_as"] == "Q/R/default@1"
    assert trained.data.tags["code_version"] == second.tags["code_version"]
    assert [each.dataset.digest for each in trained.inputs.dataset_inputs] == [dvc_hash("cells.npz")]


def test_a_model_trained_in_an_outage_waits_in_a_folder_for_any_registry(
    mlflow_server, few_cells, run, monkeypatch, caplog
):
    printer, trained_on = awkward_printer(), dvc_hash("cells.npz")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", mlflow_server.url)
    run(*TRAIN, "--printer", printer)
    (warning,) = [record.getMessage() for record in caplog.records if record.name.startswith("gust_train")]
    command = shlex.split(warning.split("`")[1])[1:]
    assert "MLFLOW_TRACKING_PASSWORD" in run(*command, status=1)
    Path("cells.npz").unlink()
    for name, value in mlflow_server.environment.items():
        monkeypatch.setenv(name, value)
    run(*command)
    (version,) = registry.registered_models(named(printer))
    assert version.tags["dvc_hash"] == trained_on
    assert open_model(str(version)).version() == gust.load_model(command[-1]).version()


def test_models_and_reports_may_be_in_s3(local_store, s3, few_cells, run):
    s3.client.upload_file("cells.npz", s3.bucket, "cells.npz")
    run("finetune", f"{s3.url}/cells.npz", *TRAIN[2:], "--printer", "P", "--out", f"{s3.url}/model", "--no-register")
    assert registry.registered_models() == []
    run("promote", f"{s3.url}/model", "--force", "--out", f"{s3.url}/gate")
    assert b"unverified" in s3.client.get_object(Bucket=s3.bucket, Key="gate/report.html")["Body"].read()
    (version,) = registry.registered_models()
    assert (version.tags["data"], version.tags["dvc_hash"]) == (f"{s3.url}/cells.npz", dvc_hash("cells.npz"))
    assert open_model(f"{s3.url}/model").version() == version.tags["model_version"]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("promote P/R/default", "no registry"),
        ("promote missing", "no such folder"),
        ("promote prior", "names no process"),
        ("rollback P/R", "PRINTER/RESIN/SETTING"),
        ("finetune cells.npz --printer P --resin R --no-register", "--out"),
        ("finetune cells.npz --printer \udcff --resin R", "--printer"),
    ],
)
def test_mistakes_leave_no_store_behind(run, command, said):
    assert said in run(*command.split(), status=2)
    assert "No model is registered" in run("models")
    assert list(Path().iterdir()) == []


def test_a_folder_opens_without_mlflow_even_if_named_like_a_process(fitted):
    fitted().save("P/R/default")
    program = (
        "import sys; from gust_train.steps.opening import open_model; open_model('P/R/default'); "
        "sys.exit('mlflow' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
