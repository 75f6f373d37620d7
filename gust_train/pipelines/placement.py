"""What a task asks of Kubernetes: its image, resources, nodes, identity and settings."""

from dataclasses import dataclass

from kfp import dsl, kubernetes

from gust_train.pipelines.cluster import Cluster

RETRIES = 2
_USER = 10001
_SETTINGS = ("MLFLOW_TRACKING_URI", "GUST_STORAGE")
_OPTIONAL_SETTINGS = ("AWS_ENDPOINT_URL", "AWS_DEFAULT_REGION")
_RAY_SETTINGS = ("GUST_RAY_ADDRESS", "GUST_GPUS_PER_TRIAL", "RAY_AUTH_MODE")


@dataclass(frozen=True)
class Needs:
    cpus: int
    gigabytes: int
    gpus: int = 0
    ray: bool = False
    git: bool = False


def place(task: dsl.PipelineTask, needs: Needs, cluster: Cluster) -> None:
    task.set_container_image(cluster.image_for(needs.gpus))
    task.set_retry(RETRIES, backoff_duration="30s", backoff_factor=2)
    # Half is reserved, so that a small cluster can hold the pod.
    task.set_cpu_request(f"{500 * needs.cpus}m").set_cpu_limit(str(needs.cpus))
    task.set_memory_request(f"{512 * needs.gigabytes}Mi").set_memory_limit(f"{needs.gigabytes}Gi")
    # Libraries count the node's cores, not the pod's. Each GPU's process takes its share.
    for name in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        task.set_env_variable(name, str(needs.cpus // max(needs.gpus, 1)))
    # A pod's own 64 MB are too few for torch's processes and for Ray.
    kubernetes.empty_dir_mount(task, "shm", "/dev/shm", "Memory", f"{512 * needs.gigabytes}Mi")
    kubernetes.set_security_context(task, run_as_user=_USER, run_as_group=_USER, run_as_non_root=True)
    kubernetes.add_pod_label(task, "app.kubernetes.io/name", "gust-step")
    if needs.gpus:
        _on_gpus(task, needs.gpus, cluster)
    _refer_to_settings(task, needs)


def _on_gpus(task: dsl.PipelineTask, count: int, cluster: Cluster) -> None:
    task.set_accelerator_type("nvidia.com/gpu").set_accelerator_limit(count)
    for label in cluster.labels():
        kubernetes.add_node_selector(task, label["key"], label["value"])
    for taint in cluster.taints():
        operator = "Equal" if taint["value"] else "Exists"
        kubernetes.add_toleration(task, taint["key"], operator, taint["value"], taint["effect"])


def _refer_to_settings(task: dsl.PipelineTask, needs: Needs) -> None:
    """By name only, so that a compiled pipeline holds no address and no secret."""
    kubernetes.use_config_map_as_env(task, "gust", _unrenamed(*_SETTINGS, *(_RAY_SETTINGS if needs.ray else ())))
    kubernetes.use_secret_as_env(task, "gust", _unrenamed("MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD"))
    # On AWS itself, a pod needs no endpoint and may have a role in place of keys.
    kubernetes.use_config_map_as_env(task, "gust", _unrenamed(*_OPTIONAL_SETTINGS), optional=True)
    kubernetes.use_secret_as_env(task, "gust", _unrenamed("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), optional=True)
    if needs.ray:
        kubernetes.use_secret_as_env(task, "gust-ray", {"auth_token": "RAY_AUTH_TOKEN"})
    if needs.git:
        kubernetes.use_secret_as_env(task, "gust-git", _unrenamed("GIT_USERNAME", "GIT_PASSWORD"), optional=True)


def _unrenamed(*keys: str) -> dict[str, str]:
    return {key: key for key in keys}
