import secrets
import socket
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pytest

import gust_train as gust
from gust_train.diffusion.recipes import DEFAULT
from gust_train.diffusion.settings import Architecture
from gust_train.synthesis.family import TRAITS

from .waiting import until


@dataclass
class Lab:
    """A head node without CPUs, as on Kubernetes, to which a test adds its own workers."""

    nodes: Any
    address: str

    def add_worker(self, cpus=1, gpus=0):
        return self.nodes.add_node(num_cpus=cpus, num_gpus=gpus)

    def lose(self, worker):
        self.nodes.remove_node(worker, allow_graceful=False)

    def busy_cpus(self):
        state = self.nodes.global_state
        return state.cluster_resources().get("CPU", 0) - state.available_resources().get("CPU", 0)


@pytest.fixture(scope="session")
def ray_token():
    """Ray reads its token once in a process, so every test has the same."""
    return secrets.token_hex(16)


@pytest.fixture(scope="module")
def head(ray_token):
    # Not under pytest's own folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, pytest.MonkeyPatch.context() as patch:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            # Or the workers starve beside other tests.
            "RAY_worker_niceness": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": ray_token,
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        from ray.cluster_utils import Cluster

        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        nodes = Cluster()
        nodes.add_node(num_cpus=0, include_dashboard=False, ray_client_server_port=port)
        try:
            yield Lab(nodes, f"ray://127.0.0.1:{port}")
        finally:
            nodes.shutdown()


@pytest.fixture
def lab(head, ray_token, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", ray_token)
    yield head
    for worker in list(head.nodes.worker_nodes):
        head.nodes.remove_node(worker, allow_graceful=True)
    # Until Ray has noticed, the next test's sweep would count on these workers, and on their GPUs.
    until(lambda: not head.nodes.global_state.cluster_resources().get("CPU"), 90)


@pytest.fixture(scope="session")
def tiny_recipe():
    architecture = Architecture(widths=(8, 8), fold=4, attention_from=1, embedding=8, code_size=len(TRAITS))
    return replace(DEFAULT, architecture=architecture, designs=4)


@pytest.fixture(scope="session")
def tiny_prior(tiny_recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny") / "prior"
    gust.pretrain(recipe=tiny_recipe, resolution=32, job=gust.Job(steps=3, batch=2)).save(folder)
    return folder
