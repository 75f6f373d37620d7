import os
import subprocess
import sys
from pathlib import Path

import pytest

import gust_train as gust
from gust_train.platform.credentials import bare, redacted

from ..pipelines import kubeflow_api
from ..servers.processes import free_ports

# As S3's keys often do, it has a slash, where a URL's host would end.
HEAD, TAIL = "Zq7head", "Xk9tail"
SECRET = f"{HEAD}/{TAIL}"


def assert_hidden(text):
    assert HEAD not in text and TAIL not in text


@pytest.fixture
def nobody():
    """A port of this machine on which nothing listens."""
    return f"127.0.0.1:{free_ports(1)[0]}"


@pytest.mark.parametrize(
    "command",
    [
        "pipeline compile --out p.yaml --repo https://me:{secret}@{host}/lab",
        "pipeline compile --out p.yaml --repo https://{head}@{host}/lab",
        "pipeline compile --out p.yaml --repo https://{host}/lab?private_token={head}",
        "pipeline compile --out p.yaml --remote s3://key:{secret}@bucket",
        "pipeline compile --out p.yaml new-prints --from s3://key:{secret}@bucket/model",
        "pipeline run --out run --storage s3://key:{secret}@bucket",
        "pipeline status --host http://{host}?token={head}",
        "init lab --remote s3://key:{secret}@bucket",
        "init lab --remote https://{head}@{host}/dvc",
        "designs -n 1 --out s3://key:{secret}@bucket/designs.npz",
        "sweep cells.npz --printer P --resin R --address ray://{head}@{host}",
    ],
)
def test_an_address_with_credentials_is_refused_before_it_is_kept_anywhere(run, nobody, monkeypatch, command):
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://{nobody}")
    said = run(*command.format(secret=SECRET, head=HEAD, host=nobody).split(), status=2)
    assert "holds" in said and not list(Path().iterdir())
    assert_hidden(said)


@pytest.mark.parametrize(
    ("uri", "status"),
    [
        ("http://me:{head}@{host}", 1),
        ("http://me:{head}@{host}/mlflow?token={tail}", 1),
        ("htps://me:{secret}@{host}", 1),
        ("postgresql+pg8000://me:{secret}@{host}/mlflow", 2),
        ("postgresql://me:{head}@localhost:{tail}@{host}/mlflow", 2),
        ("http://me:{head}[{tail}@{host}", 2),
    ],
)
def test_a_tracking_address_that_fails_is_shown_without_them(run, nobody, monkeypatch, caplog, uri, status):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri.format(secret=SECRET, head=HEAD, tail=TAIL, host=nobody))
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    said = run("models", status=status)
    assert nobody in said
    assert_hidden(said)
    # In Python nothing filters standard error.
    with pytest.raises((OSError, gust.InputError)) as failure:
        gust.registered_models()
    assert_hidden(str(failure.value))


def test_an_s3_endpoint_that_fails_is_not_shown(run, nobody, monkeypatch):
    settings = {"ENDPOINT_URL": f"http://me:{HEAD}@{nobody}", "SECRET_ACCESS_KEY": TAIL, "ACCESS_KEY_ID": "key"}
    for name, value in (settings | {"MAX_ATTEMPTS": "1"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    said = run("copy", "s3://bucket/model", "model", status=1)
    assert "S3 does not answer" in said
    assert_hidden(said)


def test_a_token_that_kubeflow_repeats_is_not(monkeypatch):
    monkeypatch.setenv("GUST_KFP_TOKEN", SECRET)
    with kubeflow_api.serve() as api, pytest.raises(gust.InputError, match=r"\*\*\* has expired") as failure:
        api.intercept = (401, {"message": f"The token {SECRET} has expired"})
        gust.Kubeflow(api.url).latest()
    assert_hidden(str(failure.value))


@pytest.mark.parametrize(
    "start",
    [
        "from gust_train.cli import main\nmain.app = leak\nmain.main()",
        "from gust_train.components.task import running\nlogging.basicConfig(stream=sys.stdout)\n"
        "with running(): leak()",
    ],
    ids=["command", "task"],
)
def test_what_a_library_logs_or_crashes_with_is_hidden(start):
    program = (
        "import logging, os, sys, warnings\n"
        "def leak(**_):\n"
        "    token, address = os.environ['RAY_AUTH_TOKEN'], sys.argv[1]\n"
        "    logging.getLogger('library').warning('Retrying %s', address)\n"
        "    warnings.warn(f'Bearer {token}')\n"
        "    raise RuntimeError(f'No {address} for {token}')\n"
    )
    command = [sys.executable, "-c", program + start, f"https://me:{HEAD}@lab/x"]
    ran = subprocess.run(command, env=os.environ | {"RAY_AUTH_TOKEN": TAIL}, capture_output=True, text=True)
    said = ran.stdout + ran.stderr
    for expected in ("Retrying https://***@lab/x", "Bearer ***", "RuntimeError: No https://***@lab/x for ***"):
        assert expected in said
    assert_hidden(said)


@pytest.mark.parametrize(
    "address",
    [
        "ssh://git@git.example.org:2222/lab.git",
        "git@git.example.org:lab.git",
        "https://git.example.org:8443/lab@2",
        "http://[::1]:5000/a@b",
        "s3://lab/models/a:b@3",
        "Form 3: L/Grey/default@3",
        "sqlite:////home/me@lab/mlflow.db",
    ],
)
def test_addresses_without_credentials_stay_as_they_are(address):
    assert redacted(f"At {address} now") == f"At {address} now"


def test_a_stores_address_is_shown_without_user_and_query():
    assert bare("postgresql://me@lab:a/b#c@db:5432/mlflow?user=me@lab&password=x") == "postgresql://db:5432/mlflow"
    assert bare("sqlite:////home/me@lab/mlflow.db") == "sqlite:////home/me@lab/mlflow.db"
