import json
import socket
from pathlib import Path

import pytest

from gust_train.platform import kubeflow
from gust_train.platform.git import git
from gust_train.steps.workspace.layout import init

from . import kubeflow_api


@pytest.fixture
def api(monkeypatch):
    """Fails any test in which another address is looked up or contacted."""
    monkeypatch.setattr(kubeflow, "POLL_SECONDS", 0)
    monkeypatch.setattr("kfp.Client._LOCAL_KFP_CONTEXT", str(Path("context.json").resolve()))
    with kubeflow_api.serve() as server:
        look_up, others = socket.getaddrinfo, []

        def only_the_server(host, port, *arguments):
            if not server.url.startswith(f"http://{host}:{port}/"):
                others.append((host, port))
                raise OSError("not the server")
            return look_up(host, port, *arguments)

        monkeypatch.setattr(socket, "getaddrinfo", only_the_server)
        monkeypatch.setenv("KF_PIPELINES_ENDPOINT", server.url)
        yield server
    assert others == []
    assert not Path("context.json").exists()


def defaults_of(started):
    parameters = started["pipeline_spec"]["pipeline_spec"]["root"]["inputDefinitions"]["parameters"]
    return {name: parameter["defaultValue"] for name, parameter in parameters.items()}


def tasks(**states):
    return {"run_details": {"task_details": [{"display_name": name, "state": states[name]} for name in states]}}


def test_a_run_starts_in_its_namespace_and_experiment_with_a_token_that_stays_secret(api, run, monkeypatch):
    api.token = "s3cret-token"
    monkeypatch.setenv("GUST_KFP_TOKEN", f"{api.token}\n")
    where = ("--host", f"{api.url}/#/runs", "--namespace", "lab", "--experiment", 'Größe "5"')
    said = run("pipeline", "submit", *where, "--image", "registry.example.org/gust:7", "--seed", 4)
    run("pipeline", "submit", *where, "--profile", "smoke")

    first, second = api.runs.values()
    assert [(each["display_name"], each["namespace"]) for each in api.experiments] == [('Größe "5"', "lab")]
    assert said.splitlines() == [f"Started run {first['run_id']}", f"{api.url}/#/runs/details/{first['run_id']}"]
    assert first["service_account"] == "gust-pipeline"
    assert (defaults_of(first)["seed"], defaults_of(first)["profile"]) == (4, "full")
    executors = first["pipeline_spec"]["pipeline_spec"]["deploymentSpec"]["executors"].values()
    assert {each["container"]["image"] for each in executors} == {"registry.example.org/gust:7"}
    assert {token for _, _, token in api.requests} == {f"Bearer {api.token}"}
    assert api.token not in json.dumps(api.runs) + said

    listed = run("pipeline", "status", "--namespace", "lab").splitlines()
    assert [line.split()[:2] for line in listed] == [[second["run_id"], "pending"], [first["run_id"], "pending"]]
    assert "has no runs in kubeflow" in run("pipeline", "status")


def test_waiting_outlasts_an_outage_and_ends_with_the_runs_status(api, run):
    api.script = [{"state": "RUNNING"} | tasks(sweep="RUNNING"), (503, "restarting"), {}, {"state": "SUCCEEDED"}]
    assert "succeeded" in run("pipeline", "submit", "--wait")
    assert api.script == []

    failed = {"state": "FAILED", "error": {"message": "OOMKilled"}} | tasks(
        sweep="FAILED", **{"sweep-driver": "SKIPPED"}
    )
    api.script = [{"state": "RUNNING"} | tasks(sweep="RUNNING"), {}, failed]
    said = run("pipeline", "submit", "--wait", status=1)
    assert said.splitlines() == ["sweep: running", "sweep: failed", "gust: The run failed. OOMKilled"]

    good, bad = api.runs
    assert "  sweep: running" in run("pipeline", "status", good)
    assert "OOMKilled" in run("pipeline", "status", bad, status=1)
    api.script = [{"state": "CANCELING"}, {"state": "CANCELED", "error": None}]
    assert "cancelled" in run("pipeline", "status", good, "--wait", status=1)
    assert "has no run 'nonsense'" in run("pipeline", "status", "nonsense", status=2)


def test_new_prints_are_submitted_at_the_commit_that_was_pushed(api, run, commit, monkeypatch, tmp_path):
    monkeypatch.chdir(init(tmp_path / "lab", printer="P", resin="R", remote="s3://lab/dvc").folder)
    first = commit(".")
    assert "no Git remote 'origin'" in run("pipeline", "submit", "new-prints", status=2)
    git("init", "--bare", tmp_path / "origin.git")
    git("remote", "add", "origin", origin := (tmp_path / "origin.git").as_uri())
    assert "git push" in run("pipeline", "submit", "new-prints", status=2)
    git("push", "origin", "main")
    assert "no revision 'monday'" in run("pipeline", "submit", "--revision", "monday", status=2)
    assert "on this machine" in run("pipeline", "submit", "--repo", ".", status=2)
    assert api.runs == {}

    run("pipeline", "submit", "--revision", "main")
    run("pipeline", "submit", "--repo", "https://git.example.org/lab.git", "--revision", "week-3")
    run("pipeline", "submit")
    own, named, from_scratch = map(defaults_of, api.runs.values())
    assert (own["repo"], own["revision"]) == (origin, first)
    assert (named["repo"], named["revision"]) == ("https://git.example.org/lab.git", "week-3")
    assert from_scratch["remote"] == "s3://lab/dvc"

    git("remote", "set-url", "origin", "https://me:hunter2@git.example.org/lab.git")
    said = run("pipeline", "submit", "new-prints", status=2)
    assert "credentials" in said and "hunter2" not in said


@pytest.mark.parametrize(
    ("answer", "status", "said"),
    [
        ((302, "", ("Location", "http://127.0.0.1:1/login")), 2, "does not answer as Kubeflow"),
        ((200, "<html>Log in</html>"), 2, "does not answer as Kubeflow"),
        ((404, "404 page not found"), 2, "ends in /pipeline"),
        ((403, {"message": "not authorized in namespace"}), 2, "not authorized in namespace"),
        ((502, "<html>Bad gateway</html>"), 1, "failed (HTTP 502)"),
    ],
)
def test_a_proxy_in_the_way_is_explained_and_not_followed(api, run, answer, status, said):
    api.intercept = answer
    assert said in run("pipeline", "submit", status=status)
    assert said in run("pipeline", "status", status=status)


def test_a_wrong_token_or_host_is_refused_without_trying_elsewhere(api, run, monkeypatch):
    api.token = "right"
    assert "GUST_KFP_TOKEN" in run("pipeline", "status", status=2)
    monkeypatch.setenv("GUST_KFP_TOKEN", "two\nlines")
    assert "lines" not in run("pipeline", "status", status=2)
    monkeypatch.delenv("GUST_KFP_TOKEN")
    api.requests.clear()
    assert "whole address" in run("pipeline", "status", "--host", api.url.removeprefix("http://"), status=2)
    assert "hunter2" not in run("pipeline", "status", "--host", api.url.replace("//", "//me:hunter2@"), status=2)
    monkeypatch.delenv("KF_PIPELINES_ENDPOINT")
    assert "--host is missing" in run("pipeline", "submit", status=2)
    assert api.requests == []


def test_a_server_that_is_down_or_speaks_no_tls_gets_one_line(run):
    with kubeflow_api.serve() as gone:
        assert "SSL" in run("pipeline", "status", "--host", gone.url.replace("http", "https"), status=1)
    assert run("pipeline", "status", "--host", gone.url, status=1).count("\n") == 1
