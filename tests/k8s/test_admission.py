import copy
import json
from importlib.metadata import version

import pytest

from ..servers.kubernetes import RefusedError
from ..servers.manifests import containers_of
from .reading import of_kind, pods_of

TRY = ("apply", "--server-side", "--force-conflicts", "--dry-run=server")


def test_the_api_accepts_the_overlay(kuberay, built, overlay):
    # A Job's pod cannot change, and the example's is installed.
    kuberay.kubectl("delete", "job", "--all", "-n", "gust")
    assert len(kuberay.kubectl(*TRY, manifests=built[overlay]).splitlines()) == len(built[overlay])


def test_its_pods_are_admitted_as_restricted(cluster, built, overlay):
    pods = pods_of(built[overlay])
    assert set(pods) == {"postgres", "mlflow", "mlflow-account", "backup", "head", "worker"}
    cluster.kubectl(*TRY, manifests=pods.values())


@pytest.mark.parametrize("name", ["postgres", "head", "worker"])
def test_a_pod_that_keeps_its_capabilities_is_refused(cluster, built, name):
    pod = pods_of(built["example"])[name]
    del containers_of(pod)[-1]["securityContext"]["capabilities"]
    with pytest.raises(RefusedError, match='violates PodSecurity "restricted'):
        cluster.kubectl(*TRY, manifests=[pod])


def test_a_misspelt_field_of_the_ray_cluster_is_refused(kuberay, built):
    (ray,) = copy.deepcopy(of_kind(built["example"], "RayCluster"))
    ray["spec"]["workerGroupSpecs"][0]["minimumReplicas"] = 0
    with pytest.raises(RefusedError, match="minimumReplicas"):
        kuberay.kubectl(*TRY, manifests=[ray])


def test_every_container_is_bounded_and_every_server_probed(built, overlay):
    for name, pod in pods_of(built[overlay]).items():
        for container in containers_of(pod):
            assert container["securityContext"]["readOnlyRootFilesystem"]
            assert "/tmp" in [mount["mountPath"] for mount in container["volumeMounts"]]
            assert all({"cpu", "memory"} <= set(container["resources"][bound]) for bound in ("requests", "limits"))
        if name not in ("mlflow-account", "backup"):
            assert {"startupProbe", "readinessProbe", "livenessProbe"} <= set(pod["spec"]["containers"][0])


def test_the_example_renames_both_images(built):
    images = {name: pod["spec"]["containers"][0]["image"] for name, pod in pods_of(built["example"]).items()}
    assert images.pop("worker") == "registry.example.org/gust:1-cuda"
    assert set(images.values()) == {"registry.example.org/gust:1-cpu", "postgres:18"}


@pytest.mark.parametrize(("name", "gpus"), [("overlays/small", 0), ("overlays/a100", 1)])
def test_rays_autoscaler_reads_workers_that_scale_to_zero(kuberay, built, name, gpus):
    from ray.autoscaler._private.kuberay.autoscaling_config import _derive_autoscaling_config_from_ray_cr

    ray = json.loads(kuberay.kubectl(*TRY, "-o", "json", manifests=of_kind(built[name], "RayCluster")))
    assert ray["spec"]["rayVersion"] == version("ray")
    head, worker = _derive_autoscaling_config_from_ray_cr(ray)["available_node_types"].values()
    assert not head["resources"]["CPU"] and "GPU" not in head["resources"]
    assert (worker["min_workers"], worker["resources"].get("GPU", 0)) == (0, gpus) and worker["max_workers"] > 0
    (settings,) = [each["data"] for each in of_kind(built[name], "ConfigMap") if each["metadata"]["name"] == "gust"]
    assert bool(float(settings["GUST_GPUS_PER_TRIAL"])) == bool(gpus)
