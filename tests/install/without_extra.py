"""Run in an empty folder by a Python that lacks the [platform] extra. Prints the command that GUST advises."""

import io
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import gust_train
from gust_train.cli.main import main

NEEDING_IT = [
    "sweep cells.npz --printer P --resin R --out out",
    "sweep cells.npz --printer P --resin R --trials 1 --address ray://127.0.0.1:9 --out out",
    "quantify prior cells.npz --address local --out out",
    "homogenize s3://bucket/cells.npz --out out",
    "designs -n 1 --out s3://bucket/designs.npz",
    "sample s3://bucket/model cells.npz -n 1 --out out",
    "copy cells.npz s3://bucket/cells.npz",
    "pipeline run --out out",
    "pipeline run new-prints --repo . --out out",
    "pipeline compile --out out.yaml",
    "pipeline submit --host http://127.0.0.1:9",
    "pipeline status --host http://127.0.0.1:9",
    "pipeline fetch some-run --storage s3://bucket/gust",
]


def gust(command, status):
    sys.argv, said = ["gust", *shlex.split(command)], io.StringIO()
    try:
        with redirect_stderr(said), redirect_stdout(io.StringIO()):
            main()
    except SystemExit as stop:
        assert stop.code == status, f"gust {command}: {said.getvalue()}"
    return said.getvalue()


def advice_in(message):
    _, found, command = message.partition("Add GUST's [platform] extra with:\n")
    assert found, message
    return command.strip()


def refusal(function, *arguments):
    try:
        function(*arguments)
    except gust_train.InputError as error:
        return str(error)
    raise AssertionError(f"{function.__name__} did without the extra.")


def check():
    exec("from gust_train import *", {})
    gust("designs -n 1 --resolution 32 --out designs.npz", 0)
    gust("synthesize designs.npz --process resin --copies 2 --out cells.npz", 0)
    before = set(Path().iterdir())
    messages = [gust(command, 2) for command in NEEDING_IT]
    messages += [
        refusal(gust_train.run_pipeline, "out"),
        refusal(gust_train.compile_pipeline, "out.yaml"),
        refusal(gust_train.Kubeflow, "http://127.0.0.1:9"),
    ]
    assert set(Path().iterdir()) == before
    # A workspace is laid out all the same, but the next step is DVC's.
    messages.append(gust("init workspace --example", 0))
    (advice,) = set(map(advice_in, messages))
    return advice


if __name__ == "__main__":
    print(check())
