"""The groups of options that say what a pipeline is to do, on which cluster, and through which server."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gust_train.cli import options
from gust_train.errors import require_extra
from gust_train.pipelines.cluster import SELECTOR, TOLERATION, Cluster
from gust_train.steps.pipeline.order import FROM_SCRATCH, NEW_PRINTS, ON_A_CLUSTER, Order
from gust_train.steps.pipeline.profiles import PROFILES

if TYPE_CHECKING:
    from gust_train.platform.kubeflow import Kubeflow

Pipeline = Annotated[
    str | None,
    Argument(
        metavar=f"[{FROM_SCRATCH}|{NEW_PRINTS}]", help="By default the first, unless a revision or repo is given."
    ),
]
Profile = Annotated[str, Option(metavar="|".join(PROFILES), help="A check, a size for a CPU, full size, the paper's.")]
Steps = Annotated[int | None, Option(min=1, help="Steps of fine-tuning. By default the profile's.")]
Trials = Annotated[int | None, Option(min=1, help="Trials of the sweep; 1 fits the default. By default the profile's.")]
Promote = Annotated[bool, Option(help="Put each new model to the gate, or leave that to `gust promote`.")]
Repo = Annotated[str, Option(help="New prints: the workspace's Git address. By default this workspace.")]
Revision = Annotated[str, Option(help="New prints: a branch, tag or commit. By default HEAD.")]
Start = Annotated[str, Option("--from", help="New prints: the model to start from. By default the prior.")]
Again = Annotated[bool, Option("--again", help="Learn also processes with no new prints; skip KFP's cache.")]
Remote = Annotated[str, Option(help="The DVC remote for the cell sets. By default the workspace's.")]

Image = Annotated[str | None, Option(help="The image of every step. By default gust:cuda and gust:cpu.")]
CpuImage = Annotated[str | None, Option(help="Another image for the steps without a GPU.")]
Gpus = Annotated[int, Option(help="GPUs to pretrain on; other GPU steps take one. 0 for a cluster without any.")]
Selectors = Annotated[
    list[str], Option("--selector", metavar="KEY=VALUE", help="A label of the GPU nodes; '' for none. Repeatable.")
]
Tolerations = Annotated[
    list[str], Option("--toleration", metavar="KEY[=VALUE][:EFFECT]", help="Their taint; '' for none. Repeatable.")
]
Ray = Annotated[bool, Option(help="Sweep on the Ray cluster, or inside the step's own pod.")]
Parallel = Annotated[int, Option(help="New prints: how many processes are learned at once.")]

Host = Annotated[str | None, Option(envvar="KF_PIPELINES_ENDPOINT", help="Kubeflow. A token is GUST_KFP_TOKEN.")]
Namespace = Annotated[str, Option(help="The namespace of the runs.")]


def order(
    pipeline: Pipeline = None,
    profile: Profile = ON_A_CLUSTER.profile,
    seed: options.Seed = 0,
    steps: Steps = None,
    trials: Trials = None,
    promote: Promote = True,
    repo: Repo = "",
    revision: Revision = "",
    start: Start = "",
    again: Again = False,
    remote: Remote = "",
) -> Order:
    pipeline = pipeline or (NEW_PRINTS if repo or revision else FROM_SCRATCH)
    return Order(pipeline, profile, seed, steps or 0, trials or 0, promote, remote, repo, revision, start, again)


def cluster(
    image: Image = None,
    cpu_image: CpuImage = None,
    gpus: Gpus = 1,
    selectors: Selectors = [SELECTOR],  # noqa: B006
    tolerations: Tolerations = [TOLERATION],  # noqa: B006
    ray: Ray = True,
    parallel: Parallel = 4,
) -> Cluster:
    return Cluster(image, cpu_image, gpus, selectors, tolerations, ray, parallel)


def server(host: Host = None, namespace: Namespace = "kubeflow") -> "Kubeflow":
    require_extra("kfp", "gust pipeline")
    from gust_train.platform.kubeflow import Kubeflow

    return Kubeflow(host, namespace)
