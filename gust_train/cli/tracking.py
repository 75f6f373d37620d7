"""Commands that look after MLflow."""

import sys
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gust_train.cli.registry import registered_line
from gust_train.wording import quantity


def record(folder: Annotated[Path, Argument(help="A model's folder, or the .training folder beside it.")]) -> None:
    """Copy runs to MLflow and register their model: after an outage, or from another machine."""
    from gust_train.platform.store import shown_uri
    from gust_train.steps import tracking

    runs, version = tracking.record(folder)
    print(f"Recorded {quantity(runs, 'run')} in {shown_uri()}.")
    if version:
        print(registered_line(version))


def ui(
    port: Annotated[int, Option(min=1, max=65535, help="The port to serve on, for this machine only.")] = 5000,
    browser: Annotated[bool, Option(help="Open a browser, when run from a terminal.")] = True,
) -> None:
    """Open the training runs in MLflow's interface."""
    from gust_train.steps import tracking

    def ready(address: str) -> None:
        print(f"MLflow is at {address}", flush=True)
        if browser and sys.stdout.isatty():
            webbrowser.open(address)

    tracking.ui(port, ready)
