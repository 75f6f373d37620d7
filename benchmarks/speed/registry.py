"""The commands that keep models and data, and compute little."""

import signal
import socket
import subprocess
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import gust_train as gust
from benchmarks.bench import Bench
from benchmarks.speed.commands import outcome, start_commands, time_job
from benchmarks.speed.inputs import MODEL, PROCESS, Inputs
from benchmarks.tables import figure, print_row
from benchmarks.timing import GUST

_NAME = f"simulated/{PROCESS}/default"


def time_once(name: str, arguments: str, function: Callable[[], object], score: Callable[[str], str] = outcome) -> None:
    """These change what they find, so the function has a folder and a store of its own."""

    def apart() -> None:
        with chdir("functions"):
            function()

    time_job(name, arguments, score, apart, warm_up=False)


def time_interface() -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    started = time.perf_counter()
    with subprocess.Popen([GUST, "ui", "--port", str(port)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as ui:
        announced, seconds = ui.stdout.readline(), time.perf_counter() - started
        ui.send_signal(signal.SIGTERM)
    if not announced:
        raise RuntimeError("`gust ui` ended without serving.")
    print_row("`ui`, until it answers", figure(seconds), "", "", "", "none", "", "")


def run(bench: Bench) -> None:
    model = Inputs(bench).model()
    model.with_evaluations(model.evaluations + 1).save("second")
    first, second = MODEL.resolve(), Path("second").resolve()
    Path("functions").mkdir()
    # Naming a function imports it.
    register, promote, rollback, export = gust.register, gust.promote, gust.rollback, gust.export
    start_commands(
        "The store is SQLite, and the first row creates it and imports MLflow. The models are the default fine-tune, "
        "and a copy with another sampler. `pipeline submit` and `status` wait for a Kubeflow server, and are not timed."
    )
    time_once("`record`, in a new store", f"record {MODEL}", partial(register, first))
    time_once("`record`, a second version", "record second", partial(register, second))
    time_once("`models`", "models", gust.registered_models, lambda printed: f"{len(printed.splitlines())} lines")
    time_once("`promote`", f"promote {_NAME}@2 --force", partial(promote, f"{_NAME}@2", force=True))
    time_once("`rollback`", f"rollback {_NAME} --force", partial(rollback, _NAME, force=True))

    def is_the_model(_: str) -> str:
        return "the same weights" if gust.load_model("exported").version() == model.version() else "**other weights**"

    time_once("`export`", f"export {_NAME}@1 --out exported", partial(export, f"{_NAME}@1", "exported"), is_the_model)
    time_job("`copy`, a model", "copy exported copied", outcome)
    time_interface()
    function = partial(gust.init, "workspace", example=True)
    time_once(
        "`init`",
        "init workspace --example",
        function,
        lambda printed: f"{printed.count('workspace/')} files",
    )
    with chdir("workspace"):
        time_job("`stage designs`", "stage designs", outcome)
    function = partial(gust.compile_pipeline, Path("pipeline.yaml"))
    time_once("`pipeline compile`", "pipeline compile --out pipeline.yaml", function)
