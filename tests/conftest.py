import os
import shutil
from pathlib import Path

import pytest
import torch
from hypothesis import settings

import gust_train as gust
import gust_train.platform  # Stops MLflow from calling out, before any test imports it.

from .faults.namespaces import Offline, are_available
from .servers import kubernetes, postgres, processes, seaweed, tracking

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
COSTLY_SERVERS = ("kubernetes_server", "mlflow_server", "forked")


def missing(what):
    (pytest.fail if os.environ.get("GUST_TEST_NO_SKIPS") else pytest.skip)(what)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data, beside the checkout")
    return SHARED_DATA


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    """No test sees the user's servers, or leaves a store in the checkout."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(processes.USERS_SERVERS)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture
def two_threads(monkeypatch):
    """The tests otherwise run torch on one thread, where nothing is done side by side."""
    monkeypatch.setattr("gust_train.devices.available_cores", lambda: 2)
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def printed():
    """A small print run: 6 designs of 32 pixels, each in two blocks of four cells."""
    return gust.synthesize(gust.designs(6, resolution=32, seed=3), "resin", 8, block_size=4)


@pytest.fixture(scope="session")
def small_model(printed):
    job = gust.Job(steps=6, batch=4)
    return gust.finetune(printed, printer="P", resin="R", resolution=32, cell_mm=4, folds=2, job=job)


@pytest.fixture(scope="session")
def small_model_folder(small_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small") / "model"
    small_model.save(folder)
    return folder


@pytest.fixture(scope="session")
def chromium():
    if program := shutil.which("chromium") or shutil.which("chromium-browser"):
        return program
    missing("Chromium is not on the PATH")


@pytest.fixture(scope="session")
def namespaces():
    if not are_available():
        missing("this needs Linux's user namespaces, strace and iproute2")


@pytest.fixture
def offline(namespaces, tmp_path_factory):
    return Offline(tmp_path_factory.mktemp("calls"))


@pytest.fixture(scope="session")
def server_programs():
    """The folder of weed, postgres, etcd, kube-apiserver and kubectl."""
    if not (processes.PREFIX / "bin").is_dir():
        missing("the test servers are not installed: put micromamba on the PATH and run `make servers`")
    return processes.PREFIX / "bin"


@pytest.fixture(scope="session")
def s3_server(server_programs, tmp_path_factory):
    with seaweed.serve(tmp_path_factory.mktemp("seaweed")) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server(server_programs):
    with postgres.serve() as server:
        yield server


@pytest.fixture(scope="session")
def mlflow_server(postgres_server, s3_server, tmp_path_factory):
    with tracking.serve(tmp_path_factory.mktemp("mlflow"), postgres_server, seaweed.new_bucket(s3_server)) as server:
        yield server


@pytest.fixture(scope="session")
def kubernetes_server(server_programs, tmp_path_factory):
    with kubernetes.serve(tmp_path_factory.mktemp("kubernetes")) as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    """An empty bucket, which this test and its child processes reach through the environment."""
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    return seaweed.new_bucket(s3_server)


@pytest.fixture
def lab_mlflow(mlflow_server, monkeypatch):
    """Signs this test and its child processes in to the MLflow server, which other tests share."""
    for name, value in mlflow_server.environment.items():
        monkeypatch.setenv(name, value)
    return mlflow_server


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """For `make test`'s workers: a file stays on one, and so do all the files that need a costly server."""
    groups = {item.path: server for server in COSTLY_SERVERS for item in items if server in item.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group(groups.get(item.path) or item.nodeid.partition("::")[0]))
    # The longest groups go first, so that the workers end together.
    items.sort(key=lambda item: groups.get(item.path, ""), reverse=True)
