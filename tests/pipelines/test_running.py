import json
import re
import subprocess
from pathlib import Path

import psutil
import pytest

import gust_train as gust
from gust_train.outputs import replacing_folder
from gust_train.platform.hashes import dvc_hash
from gust_train.steps.workspace.layout import init

# KFP's runner would replace "python3" in any argument.
OUT = Path("my python3 -m run's")


def test_a_run_from_scratch_needs_no_server_stops_cleanly_and_resumes(run, offline, table, dvc, monkeypatch, tmp_path):
    command = ["pipeline", "run", "--profile", "smoke", "--out", OUT, "--remote", tmp_path / "remote"]
    with offline.start("gust", *command, stderr=subprocess.PIPE) as first:
        try:
            assert any(line.endswith(": sweep\n") for line in first.stderr)
            assert "Another pipeline is running" in run(*command, status=2)
            tasks = psutil.Process(first.pid).children(recursive=True)
        finally:
            first.terminate()
        assert "Traceback" not in first.stderr.read()
    assert first.returncode and len(tasks) >= 3
    assert [each for each in psutil.wait_procs(tasks, 5)[1] if each.status() != psutil.STATUS_ZOMBIE] == []

    assert "Simulated printer/resin/smoke@1" in offline.run("gust", *command)[0]
    assert offline.attempts() == set()
    started = re.findall(r"Executing task \S*'(.*)'", (OUT / ".pipeline/log.txt").read_text(encoding="utf-8"))
    assert started == ["plan-from-scratch", "sweep", "evaluate", "promote", "summarize"]
    scores = [row for row in table(OUT / "evaluation/scores.csv") if row["score"] == "distance"]
    scores.sort(key=lambda row: row["model"])
    assert [row["model"] for row in scores] == ["Simulated printer/resin/smoke@1"] * 2 + ["prior"] * 2
    assert all((OUT / name / "report.html").is_file() for name in ("", "model", "evaluation", "promotion"))
    (prior,) = OUT.glob(".pipeline/work/prior-*")
    assert gust.load_model(OUT / "model").card.parent == gust.load_model(prior).version()

    # What Kubeflow's interface is given to show.
    (written,) = OUT.glob(".pipeline/tasks/*/evaluate/executor_output.json")
    shown = {name: each["artifacts"][0] for name, each in json.loads(written.read_bytes())["artifacts"].items()}
    assert shown["metrics"]["metadata"]["distance"] == pytest.approx(sum(float(row["value"]) for row in scores[:2]) / 2)
    assert Path(shown["report"]["uri"]).read_bytes() == (OUT / "evaluation/report.html").read_bytes()

    (version,) = json.loads(run("models", "--json"))
    assert "in no DVC workspace" in run("pipeline", "fetch", OUT, status=2)
    monkeypatch.chdir(init("lab", remote="remote").folder)
    run("pipeline", "fetch", ".." / OUT, "--out", "../copy")
    dvc(".", "pull", version["tags"]["data"])
    assert dvc_hash(version["tags"]["data"]) == version["tags"]["dvc_hash"]
    assert gust.load_model("../copy/model").version() == version["tags"]["model_version"]


def test_mistakes_stop_a_run_before_any_training(run, commit, tmp_path):
    Path("thesis").mkdir()
    Path("thesis/draft.txt").touch()
    assert "holds other files" in run("pipeline", "run", "--out", "thesis", status=2)
    assert [each.name for each in Path("thesis").iterdir()] == ["draft.txt"]
    assert "folder on this machine" in run("pipeline", "run", "--out", "s3://bucket/run", status=2)
    assert "is in no workspace" in run("pipeline", "run", "new-prints", "--out", "run", status=2)
    commit(init("lab", printer="P", resin="R").folder)
    said = run("pipeline", "run", "--repo", "lab", "--revision", "tuesday", "--out", "run", status=2)
    assert said == "gust: lab has no revision 'tuesday'. Commit and push it, or give another branch, tag or commit.\n"
    assert "--storage" in run("pipeline", "fetch", "1234", status=2)
    assert "holds no run '1234'" in run("pipeline", "fetch", "1234", "--storage", tmp_path, status=2)
    assert "not a run's id" in run("pipeline", "fetch", "../thesis", "--storage", tmp_path, status=2)


def test_a_run_in_which_everything_fails_leaves_the_earlier_results(run, commit, change_parameters):
    lab = init("lab").folder
    change_parameters(lab, processes={"torn": {"printer": "P", "resin": "R"}})
    (lab / "data/cells").mkdir(parents=True)
    (lab / "data/cells/torn.npz").write_bytes(b"PK")
    commit(lab)
    with replacing_folder("run", "pipeline") as draft:
        (draft / "report.html").write_text("Earlier")
    said = run("pipeline", "run", "--repo", lab, "--out", "run", status=1)
    assert "P/R/default failed in segmentation" in said and "torn.npz" in said
    assert Path("run/report.html").read_text() == "Earlier"


def test_without_the_extra_a_command_says_what_to_install(run, monkeypatch):
    monkeypatch.setattr("gust_train.errors.find_spec", lambda _: None)
    for command in (["run", "--out", "run"], ["compile", "--out", "a.yaml"], ["submit"], ["status"]):
        assert "[platform]" in run("pipeline", *command, status=2)
