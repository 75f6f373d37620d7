"""Commands that run the pipelines, here or on Kubeflow."""

import os
import shlex
import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from gust_train.cli import options
from gust_train.cli.addresses import keeping_addresses
from gust_train.errors import InputError, require_extra
from gust_train.pipelines.cluster import SELECTOR, SERVICE_ACCOUNT, TOLERATION, Cluster
from gust_train.steps.pipeline.order import FROM_SCRATCH, NEW_PRINTS, Order
from gust_train.steps.pipeline.profiles import PROFILES

if TYPE_CHECKING:
    from gust_train.platform.kubeflow import ClusterRun, Kubeflow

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
Wait = Annotated[bool, Option("--wait", help="Follow the run to its end, and exit with status 1 if it fails.")]


def run(
    out: options.OutFolder,
    pipeline: Pipeline = None,
    profile: Profile = "laptop",
    seed: options.Seed = 0,
    steps: Steps = None,
    trials: Trials = None,
    promote: Promote = True,
    repo: Repo = "",
    revision: Revision = "",
    start: Start = "",
    again: Again = False,
    remote: Remote = "",
    storage: Annotated[str | None, Option(help="Where to keep its state, such as s3://. By default in --out.")] = None,
) -> None:
    """Run a pipeline on this machine, with no servers. Run it again to resume."""
    order = _order(pipeline, profile, seed, steps, trials, promote, remote, repo, revision, start, again)
    from gust_train.pipelines.local_run import run_pipeline
    from gust_train.steps.pipeline.summary import verdict

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    done = run_pipeline(out, order, storage=storage, announce=partial(print, file=sys.stderr, flush=True))
    if done.report:
        verdicts = [verdict(entry) for entry in done.entries if not entry.failed]
        print(*verdicts, f"Wrote {done.report}, for run {done.entries[0].run}.", sep="\n")
    if done.failure:
        raise OSError(done.failure)


def compile(
    out: options.OutFile,
    pipeline: Pipeline = None,
    profile: Profile = "full",
    seed: options.Seed = 0,
    steps: Steps = None,
    trials: Trials = None,
    promote: Promote = True,
    repo: Repo = "",
    revision: Revision = "",
    start: Start = "",
    again: Again = False,
    remote: Remote = "",
    image: Image = None,
    cpu_image: CpuImage = None,
    gpus: Gpus = 1,
    selectors: Selectors = [SELECTOR],  # noqa: B006
    tolerations: Tolerations = [TOLERATION],  # noqa: B006
    ray: Ray = True,
    parallel: Parallel = 4,
) -> None:
    """Write a pipeline as YAML, to upload to Kubeflow. By default it is for A100 pools."""
    order = _order(pipeline, profile, seed, steps, trials, promote, remote, repo, revision, start, again)
    cluster = Cluster(image, cpu_image, gpus, selectors, tolerations, ray, parallel)
    from gust_train.pipelines.compiling import compile_pipeline

    compile_pipeline(out, order, cluster)
    print(f"Wrote {out}. Start its runs with the service account {SERVICE_ACCOUNT}.")


def submit(
    pipeline: Pipeline = None,
    host: Host = None,
    namespace: Namespace = "kubeflow",
    experiment: Annotated[str, Option(help="Kubeflow's experiment, which is made if it is new.")] = "gust",
    service_account: Annotated[str, Option(help="The account that the run's pods use.")] = SERVICE_ACCOUNT,
    wait: Wait = False,
    profile: Profile = "full",
    seed: options.Seed = 0,
    steps: Steps = None,
    trials: Trials = None,
    promote: Promote = True,
    repo: Repo = "",
    revision: Revision = "",
    start: Start = "",
    again: Again = False,
    remote: Remote = "",
    image: Image = None,
    cpu_image: CpuImage = None,
    gpus: Gpus = 1,
    selectors: Selectors = [SELECTOR],  # noqa: B006
    tolerations: Tolerations = [TOLERATION],  # noqa: B006
    ray: Ray = True,
    parallel: Parallel = 4,
) -> None:
    """Start a pipeline on Kubeflow."""
    order = _order(pipeline, profile, seed, steps, trials, promote, remote, repo, revision, start, again)
    cluster = Cluster(image, cpu_image, gpus, selectors, tolerations, ray, parallel)
    from gust_train.pipelines.submitting import submit_pipeline

    server = _server(host, namespace)
    started = submit_pipeline(server, order, cluster, experiment=experiment, service_account=service_account)
    print(f"Started run {started.id}\n{started.url}", flush=True)
    if wait:
        _follow(server, started.id)


def status(
    run: Annotated[str | None, Argument(help="A run's id. By default the latest runs are listed.")] = None,
    host: Host = None,
    namespace: Namespace = "kubeflow",
    wait: Wait = False,
) -> None:
    """Show a run on Kubeflow and its tasks, or list the latest runs."""
    server = _server(host, namespace)
    if run and wait:
        _follow(server, run)
    elif run:
        found = server.run(run)
        print(_line(found), *(f"  {name}: {state}" for name, state in found.tasks), found.url, sep="\n")
        _check(found)
    elif wait:
        raise InputError("--wait needs a run. Give its id, as `gust pipeline status` lists it.")
    else:
        print("\n".join(map(_line, server.latest())) or f"{server.host} has no runs in {namespace}.")


def fetch(
    run: Annotated[str, Argument(help="A run's id, or the folder that `gust pipeline run` wrote.")],
    storage: Annotated[str | None, Option(envvar="GUST_STORAGE", help="As in the cluster's ConfigMap.")] = None,
    out: Annotated[Path | None, Option(help="A folder for the run's reports and models too.")] = None,
) -> None:
    """Write the .dvc files of a run's cell sets into this workspace, to commit."""
    from gust_train.pipelines.fetching import fetch_run
    from gust_train.steps.pipeline.summary import REPORT, verdict

    entries, written = fetch_run(run, storage=storage, out=out)
    print(*map(verdict, entries), sep="\n")
    if out:
        print(f"Wrote {out / REPORT}.")
    if written:
        files = shlex.join(os.path.relpath(file) for file in written)
        print(f"Commit these, and any clone can `dvc pull` the cell sets:\n  git add {files}")
    elif not any(entry.pointer for entry in entries):
        print("The run has pushed no cell set.")


def _order(
    pipeline: str | None,
    profile: str,
    seed: int,
    steps: int | None,
    trials: int | None,
    promote: bool,
    remote: str,
    repo: str,
    revision: str,
    start: str,
    again: bool,
) -> Order:
    require_extra("kfp", "gust pipeline")
    pipeline = pipeline or (NEW_PRINTS if repo or revision else FROM_SCRATCH)
    return Order(pipeline, profile, seed, steps or 0, trials or 0, promote, remote, repo, revision, start, again)


def _server(host: str | None, namespace: str) -> "Kubeflow":
    require_extra("kfp", "gust pipeline")
    from gust_train.platform.kubeflow import Kubeflow

    return Kubeflow(host, namespace)


def _follow(server: "Kubeflow", identity: str) -> None:
    shown: list[tuple[str, str]] = []
    for now in server.follow(identity):
        for name, state in (task for task in now.tasks if shown.count(task) < now.tasks.count(task)):
            print(f"{name}: {state}", file=sys.stderr, flush=True)
        shown = now.tasks
    print(_line(now))
    _check(now)


def _line(run: "ClusterRun") -> str:
    created = f"{run.created.astimezone():%Y-%m-%d %H:%M}" if run.created else ""
    return f"{run.id}  {run.state:9}  {created}  {run.name}"


def _check(run: "ClusterRun") -> None:
    if run.failed:
        raise OSError(f"The run {'was cancelled' if run.state == 'canceled' else 'failed'}. {run.error or run.url}")


app = Typer(help="Run the pipelines, on this machine or on Kubeflow.", no_args_is_help=True, rich_markup_mode=None)
for command in (run, compile, submit, status, fetch):
    app.command()(keeping_addresses(command))
