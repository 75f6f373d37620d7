"""Serving MLflow's web interface to the store, on this machine only."""

import os
import socket
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gust_train.errors import InputError
from gust_train.platform import store
from gust_train.platform.cluster import interruptible
from gust_train.platform.views import runs_page

_HOST = "127.0.0.1"


def serve(port: int, ready: Callable[[str], None]) -> None:
    """Call `ready` with the address once it takes requests, and serve until interrupted."""
    import uvicorn

    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise InputError(f"Port {port} cannot be used: {error.strerror}. Give another with --port.") from None
    with listener, suppress(KeyboardInterrupt), interruptible():
        with store.reachable():
            client, experiment = store.connect()
            page = runs_page(experiment, client.get_experiment(experiment).tags)
        # What MLflow does at start-up is to clear away its Assistant's containers.
        server = uvicorn.Server(uvicorn.Config(_application(), lifespan="off", log_level="warning"))
        ready(f"http://{_HOST}:{port}{page}")
        server.run([listener])


def _application() -> Any:
    """MLflow's, less its Assistant, which starts any coding agent that is installed, for any user of the machine."""
    # Features that GUST does not use.
    for name in ("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "MLFLOW_ENABLE_AI_GATEWAY"):
        os.environ.setdefault(name, "false")
    # It warns of deprecations among its own dependencies.
    with warnings.catch_warnings(action="ignore"):
        from mlflow.server import constants
        from mlflow.server.assistant.api import assistant_router
        from mlflow.server.fastapi_app import create_fastapi_app

    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = store.named_uri() or store.local_uri()
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = store.local_artifacts()
    assistant_router.routes.clear()
    return create_fastapi_app()
