"""Starting a pipeline on a cluster."""

from pathlib import Path
from tempfile import TemporaryDirectory

from gust_train.errors import InputError
from gust_train.pipelines.cluster import A100_POOLS, SERVICE_ACCOUNT, Cluster
from gust_train.pipelines.compiling import compile_pipeline
from gust_train.pipelines.workspace import for_a_cluster
from gust_train.platform.kubeflow import ClusterRun, Kubeflow
from gust_train.steps.pipeline.order import ON_A_CLUSTER, Order


def submit_pipeline(
    server: Kubeflow,
    order: Order = ON_A_CLUSTER,
    cluster: Cluster = A100_POOLS,
    *,
    experiment: str = "gust",
    service_account: str = SERVICE_ACCOUNT,
) -> ClusterRun:
    if not experiment.strip():
        raise InputError("--experiment is empty. Give a name to file the run under.")
    order = for_a_cluster(order)
    name = " ".join(filter(None, [order.pipeline, order.profile, order.revision[:12]]))
    with TemporaryDirectory() as scratch:
        package = Path(scratch, "pipeline.yaml")
        compile_pipeline(package, order, cluster)
        return server.submit(package, name, experiment, service_account)
