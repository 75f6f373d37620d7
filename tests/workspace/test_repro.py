"""The checkout's own pipeline, at a smaller size, through the `dvc` program."""

import csv
import json
import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from dvc.repo import Repo

from gust_train.errors import InputError
from gust_train.fitting.loading import load_model
from gust_train.geometry.files import read_cells, write_cellset
from gust_train.platform.git import git
from gust_train.platform.hashes import dvc_hash
from gust_train.steps.datasets import make_cells
from gust_train.steps.workspace.layout import init
from gust_train.steps.workspace.stages import run_stage

KEY = "simulated-resin"
PRINTER = "$(touch hit) `touch hit` '\" ${sweep.steps}/猫"
SMALL = {"steps": 2, "batch": 2, "resolution": 32}


@pytest.fixture(autouse=True)
def no_tracking(monkeypatch):
    """A store that is refused at once. Each process that opened a real one would take seconds more."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "none://")


def stale(folder):
    with chdir(folder), Repo() as repo:
        return {name.partition("@")[0] for name in repo.status()}


def test_repro_then_pull_in_a_second_clone(s3, dvc, commit, change_parameters):
    init("origin", example=True, remote=f"{s3.url}/dvc")
    change_parameters(
        "origin",
        designs={"count": 5, "resolution": 32},
        simulate={KEY: {"process": {"steps": [{"op": "dilate", "radius": 1}]}, "blocks": 1}},
        segment={KEY: {"designs": "data/blocks/designs.npz", "resolution": 32}},
        processes={KEY: {"printer": PRINTER, "resin": "R"}},
        split={"test_designs": 1},
        pretrain={"steps": 0},
        sweep={"trials": 1, "folds": 2, **SMALL},
        evaluate={"samples": 4},
    )
    commit("origin")
    git("clone", "origin", "first")

    ran = re.findall(r"Running stage '(\w+)", dvc("first", "repro"))
    assert len(ran) == len(set(ran)) == 9
    assert load_model(f"first/models/{KEY}").card.process.printer == PRINTER
    assert not Path("first/hit").exists()
    with chdir("first"), Repo() as repo:
        metrics = {Path(file).stem: found["data"] for file, found in repo.metrics.show()[""]["data"].items()}
        assert metrics["segment"]["cells"] == 45
        assert metrics["evaluate"]["test_designs"] == 1
        assert metrics["evaluate"]["model_crps"] > 0
        assert metrics["sweep"]
    plots = json.loads(dvc("first", "plots", "show", "--json"))
    assert len(plots["data"]) == 2 and not plots.get("errors")
    with Path(f"first/results/{KEY}/loss.csv").open() as table:
        assert [row["step"] for row in csv.DictReader(table)] == ["1", "2"]
    assert dvc_hash(f"first/data/training/{KEY}.npz") in Path("first/dvc.lock").read_text()

    dvc("first", "push")
    commit("first")
    assert not re.search(r"\.(npz|jpg|safetensors|db)$", git("-C", "first", "ls-files"), re.MULTILINE)
    git("clone", "first", "second")
    dvc("second", "pull")
    assert dvc_hash("second/data") == dvc_hash("first/data")
    assert stale("second") == set()
    make_cells(Path("first").resolve().as_uri(), "main", KEY, Path("in-a-pod.npz"))
    assert dvc_hash("in-a-pod.npz") == dvc_hash(f"first/data/cells/{KEY}.npz")

    # Made anew in another folder, every byte of the data is the same.
    shutil.rmtree("second/data")
    with chdir("second"):
        for stage in ("designs", "plate"):
            run_stage(stage)
        for stage in ("synthesize", "photograph", "segment", "split"):
            run_stage(stage, KEY)
    assert stale("second") == set()

    change_parameters("second", evaluate={"samples": 5})
    assert stale("second") == {"evaluate"}
    change_parameters("second", evaluate={"samples": 4}, processes={KEY: {"printer": "Renamed", "resin": "R"}})
    assert stale("second") == {"sweep"}
    init("first", printer="Another", resin="printer")
    with chdir("first"), Repo() as repo:
        assert {name.partition("@")[2] for name in repo.status()} == {"another-printer"}


def test_the_split_is_by_design_and_stays_as_prints_are_added(printed, change_parameters):
    init(example=True)

    def training(cells, test_designs):
        write_cellset(cells, f"data/cells/{KEY}.npz")
        change_parameters(".", split={"test_designs": test_designs})
        run_stage("split", KEY)
        return read_cells(f"data/training/{KEY}.npz")

    kept = training(printed, 2)
    assert (len(kept.nominal), len(kept.fabricated)) == (4, 32)
    assert set(training(printed.select([5, 4, 3, 2, 1, 0, 0, 1]), 2).design_hashes()) == set(kept.design_hashes())
    training(printed, 0)
    assert dvc_hash(f"data/training/{KEY}.npz") == dvc_hash(f"data/cells/{KEY}.npz")
    with pytest.raises(InputError, match=r"Lower split\.test_designs"):
        training(printed, 6)


def test_a_model_that_trained_on_every_design_is_still_evaluated(printed, small_model_folder, change_parameters):
    init(example=True)
    change_parameters(".", pretrain={"steps": 0}, evaluate={"samples": 2})
    write_cellset(printed.select([0]), f"data/cells/{KEY}.npz")
    shutil.copytree(small_model_folder, f"models/{KEY}")
    run_stage("pretrain")
    run_stage("evaluate", KEY)
    assert json.loads(Path(f"results/{KEY}/evaluate.json").read_bytes()) == {"test_designs": 0}


def test_pretraining_goes_on_from_the_prior(change_parameters):
    init(example=True)
    change_parameters(".", pretrain={"steps": 1, "batch": 2, "resolution": 32})
    run_stage("pretrain")
    assert load_model("models/prior").card.parent == load_model("prior").version()
