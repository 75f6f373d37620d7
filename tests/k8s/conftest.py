import subprocess
import time

import pytest
import yaml

from ..servers.processes import PATIENCE, ROOT, clean_environment

K8S = ROOT / "k8s"
OVERLAYS = sorted(str(folder.relative_to(K8S)) for folder in (*K8S.glob("overlays/*"), K8S / "example"))


@pytest.fixture(scope="session")
def built(server_programs):
    """Each overlay's manifests."""

    def build(name):
        text = subprocess.check_output([server_programs / "kubectl", "kustomize", K8S / name])
        return list(yaml.safe_load_all(text))

    return {name: build(name) for name in OVERLAYS}


@pytest.fixture(params=OVERLAYS)
def overlay(request):
    return request.param


@pytest.fixture(scope="session")
def cluster(kubernetes_server, built):
    """The example installed, but for the Ray cluster, whose definition is not ours."""
    kubernetes_server.kubectl("create", "namespace", "kubeflow")
    manifests = [each for each in built["example"] if each["kind"] != "RayCluster"]
    kubernetes_server.kubectl("apply", "--server-side", manifests=manifests)
    return kubernetes_server


@pytest.fixture(scope="session")
def kuberay(cluster, shared_data):
    cluster.kubectl("create", "-f", shared_data / "crds/ray.io_rayclusters.yaml")
    # Not `kubectl wait`, which fails in the moment before a definition has any conditions.
    deadline = time.monotonic() + PATIENCE
    while "rayclusters" not in cluster.kubectl("api-resources", "--api-group=ray.io", "-o", "name"):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return cluster


@pytest.fixture(scope="session")
def make_secrets(cluster):
    def run(**variables):
        environment = clean_environment() | cluster.environment | variables
        return subprocess.run([K8S / "secrets.sh"], env=environment, capture_output=True, text=True)

    return run
