"""Commands that run the pipelines, here or on Kubeflow."""

import os
import shlex
import signal
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from gust_train.cli import options, pipeline_options
from gust_train.cli.addresses import keeping_addresses
from gust_train.cli.groups import with_groups
from gust_train.errors import InputError
from gust_train.pipelines.cluster import SERVICE_ACCOUNT, Cluster
from gust_train.steps.pipeline.order import ON_A_LAPTOP, Order

if TYPE_CHECKING:
    from gust_train.platform.kubeflow import ClusterRun, Kubeflow

Wait = Annotated[bool, Option("--wait", help="Follow the run to its end, and exit with status 1 if it fails.")]


@with_groups(order=partial(pipeline_options.order, profile=ON_A_LAPTOP.profile))
def run(
    out: options.OutFolder,
    order: Order,
    storage: Annotated[str | None, Option(help="Where to keep its state, such as s3://. By default in --out.")] = None,
) -> None:
    """Run a pipeline on this machine, with no servers. Run it again to resume."""
    from gust_train.pipelines.local_run import run_pipeline
    from gust_train.steps.pipeline.summary import verdict

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    done = run_pipeline(out, order, storage=storage, announce=partial(print, file=sys.stderr, flush=True))
    if done.report:
        verdicts = [verdict(entry) for entry in done.entries if not entry.failed]
        print(*verdicts, f"Wrote {done.report}, for run {done.entries[0].run}.", sep="\n")
    if done.failure:
        raise OSError(done.failure)


@with_groups(order=pipeline_options.order, cluster=pipeline_options.cluster)
def compile(out: options.OutFile, order: Order, cluster: Cluster) -> None:
    """Write a pipeline as YAML, to upload to Kubeflow. By default it is for A100 pools."""
    from gust_train.pipelines.compiling import compile_pipeline

    compile_pipeline(out, order, cluster)
    print(f"Wrote {out}. Start its runs with the service account {SERVICE_ACCOUNT}.")


@with_groups(order=pipeline_options.order, cluster=pipeline_options.cluster, server=pipeline_options.server)
def submit(
    order: Order,
    cluster: Cluster,
    server: "Kubeflow",
    experiment: Annotated[str, Option(help="Kubeflow's experiment, which is made if it is new.")] = "gust",
    service_account: Annotated[str, Option(help="The account that the run's pods use.")] = SERVICE_ACCOUNT,
    wait: Wait = False,
) -> None:
    """Start a pipeline on Kubeflow."""
    from gust_train.pipelines.submitting import submit_pipeline

    started = submit_pipeline(server, order, cluster, experiment=experiment, service_account=service_account)
    print(f"Started run {started.id}\n{started.url}", flush=True)
    if wait:
        _follow(server, started.id)


@with_groups(server=pipeline_options.server)
def status(
    server: "Kubeflow",
    run: Annotated[str | None, Argument(help="A run's id. By default the latest runs are listed.")] = None,
    wait: Wait = False,
) -> None:
    """Show a run on Kubeflow and its tasks, or list the latest runs."""
    if run and wait:
        _follow(server, run)
    elif run:
        found = server.run(run)
        print(_line(found), *(f"  {name}: {state}" for name, state in found.tasks), found.url, sep="\n")
        _check(found)
    elif wait:
        raise InputError("--wait needs a run. Give its id, as `gust pipeline status` lists it.")
    else:
        print("\n".join(map(_line, server.latest())) or f"{server.host} has no runs in {server.namespace}.")


def fetch(
    run: Annotated[str, Argument(help="A run's id, or the folder that `gust pipeline run` wrote.")],
    storage: Annotated[str | None, Option(envvar="GUST_STORAGE", help="As in the cluster's ConfigMap.")] = None,
    out: Annotated[Path | None, Option(help="A folder for the run's reports and models too.")] = None,
) -> None:
    """Write the .dvc files of a run's cell sets into this workspace, to commit."""
    from gust_train.pipelines.fetching import fetch_run
    from gust_train.reports.pages import REPORT
    from gust_train.steps.pipeline.summary import verdict

    entries, written = fetch_run(run, storage=storage, out=out)
    print(*map(verdict, entries), sep="\n")
    if out:
        print(f"Wrote {out / REPORT}.")
    if written:
        files = shlex.join(os.path.relpath(file) for file in written)
        print(f"Commit these, and any clone can `dvc pull` the cell sets:\n  git add {files}")
    elif not any(entry.pointer for entry in entries):
        print("The run has pushed no cell set.")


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
