"""A lab's week, against MLflow on PostgreSQL and S3 on loopback. Only the printer and the camera are simulated."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

from dvc.repo import Repo
from PIL import Image

import gust_train as gust
from gust_train.platform.git import git
from gust_train.platform.hashes import dvc_hash
from gust_train.platform.parameters import read_parameters
from gust_train.steps.demo_prints import photograph, print_blocks

PRINTER, RESIN = "Førm 3L/{{$.inputs}}", "<b>Grey</b> '22"
PROCESS = "Førm 3L%2F{{$.inputs}}/<b>Grey<%2Fb> '22/default"


def add_photos(designs, key, seed):
    """One block of each design."""
    job, camera_roll = gust.Job(seed=seed), Path(f"../roll-{seed}")
    camera_roll.mkdir()
    photograph(print_blocks(designs, "resin", 1, job), camera_roll, job)
    for photo in camera_roll.iterdir():
        photo.rename(f"data/photos/{key}/build-{seed}-{photo.name}")


def publish(commit, *paths):
    with Repo() as repo:
        repo.add(list(paths))
        repo.push()
    revision = commit(".")
    git("push", "origin", "main")
    return revision


def test_a_labs_week(lab_mlflow, s3, run, table, dvc, commit, change_parameters, tmp_path, monkeypatch):
    def versions():
        return {each["version"]: each for each in json.loads(run("models", PROCESS, "--json"))}

    def champions_stiffness():
        run("quantify", PROCESS, tmp_path / "new.npz", "-n", 32, "--out", tmp_path / "report")
        return table(tmp_path / "report/summary.csv")

    origin, storage = (tmp_path / "origin.git").as_uri(), f"{s3.url}/pipelines"
    pipeline = ("pipeline", "run", "--repo", origin, "--profile", "smoke", "--storage", storage, "--out")
    git("init", "--bare", tmp_path / "origin.git")
    designs = replace(gust.designs(7, resolution=32, seed=3), cell_mm=4)
    gust.write_cellset(designs.select(6), tmp_path / "new.npz")

    # Monday: photos of two printers are pushed, those of one with the lens cap on.
    run("init", "lab", "--printer", PRINTER, "--resin", RESIN, "--remote", f"{s3.url}/dvc")
    run("init", "lab", "--printer", "Capped", "--resin", "Lens")
    monkeypatch.chdir("lab")
    git("remote", "add", "origin", origin)
    capped, key = read_parameters(Path()).processes
    gust.write_cellset(designs.select(range(6)), "data/drawn.npz")
    change_parameters(".", segment={each: {"designs": "data/drawn.npz", "resolution": 32} for each in (capped, key)})
    add_photos(designs.select(range(6)), key, seed=1)
    Image.new("L", (640, 480)).save(f"data/photos/{capped}/black.png")
    monday = publish(commit, "data/drawn.npz", f"data/photos/{key}", f"data/photos/{capped}")

    # The pipeline fails for that one, which comes first, and learns the other all the same.
    said = run(*pipeline, tmp_path / "monday", "--no-promote", status=1)
    assert "1 of 2 processes failed" in said and "Capped/Lens/default failed in segmentation" in said
    assert "Traceback" not in said
    page = (tmp_path / "monday/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;Grey" in page and "<b>Grey" not in page
    links = re.findall(r'href="([^#"]+)"', page)
    assert len(links) == 3 and all((tmp_path / "monday" / link).is_file() for link in links)
    first = versions()[1]
    assert (first["printer"], first["aliases"], first["tags"]["workspace_commit"]) == (PRINTER, ["challenger"], monday)

    # Tuesday: it is promoted, and its cell set is committed.
    assert f"{PROCESS}@1 is now the champion" in run("promote", PROCESS)
    assert "git add" in run("pipeline", "fetch", first["tags"]["pipeline_run"], "--storage", storage)
    commit(".")
    git("push", "origin", "main")

    # Wednesday: a colleague pulls just what it was trained on, and uses it by name.
    git("clone", origin, tmp_path / "colleague")
    monkeypatch.chdir(tmp_path / "colleague")
    dvc(".", "pull", first["tags"]["data"])
    assert dvc_hash(first["tags"]["data"]) == first["tags"]["dvc_hash"]
    assert gust.read_cells(first["tags"]["data"]).content_hash() == first["tags"]["data_hash"]
    stiffness = champions_stiffness()
    assert all(float(row["q05"]) < float(row["q95"]) for row in stiffness if row["property"] == "C11")

    # Thursday: more prints, learned from a prior that someone has trained at far too high a rate.
    monkeypatch.chdir(tmp_path / "lab")
    add_photos(designs.select(range(3)), key, seed=2)
    shutil.rmtree(f"data/photos/{capped}")
    Path(f"data/photos/{capped}.dvc").unlink()
    publish(commit, f"data/photos/{key}")
    too_hot = ("--steps", 3, "--batch", 4, "--resolution", 32, "--learning-rate", 0.1)
    gust.write_cellset(gust.synthesize(gust.designs(2, resolution=32, seed=9), "resin", 2), "../simulated.npz")
    run("pretrain", "../simulated.npz", "--from", "prior", *too_hot, "--out", f"{s3.url}/prior")
    thursday = (*pipeline, tmp_path / "thursday", "--from", f"{s3.url}/prior")
    assert f"{PROCESS}@2 was refused by the gate" in run(*thursday)
    first, second = versions().values()
    assert "CRPS is worse than the champion's" in second["tags"]["refused_because"]
    assert int(second["tags"]["cells"]) > int(first["tags"]["cells"]) and first["aliases"] == ["champion"]
    (drift,) = table(tmp_path / "thursday" / key / "evaluation/drift.csv")[-1:]
    assert (drift["model"], drift["designs"], drift["drifted"]) == (f"{PROCESS}@1", "3", "0")

    # Friday: someone forces it through, and that is undone. The same prints do not bring it back.
    run("promote", f"{PROCESS}@2", "--force")
    assert "never passed the gate" in run("models", PROCESS) and champions_stiffness() != stiffness
    assert f"{PROCESS}@1 is the champion again" in run("rollback", PROCESS)
    assert f"{PROCESS}@2 has no new prints" in run(*thursday)
    assert (tmp_path / "thursday" / key / "promotion/report.html").is_file()
    assert list(versions()) == [1, 2] and champions_stiffness() == stiffness
