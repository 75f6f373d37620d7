"""Serving MLflow's web interface to the store, on this machine only."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from http.client import HTTPConnection

import psutil

from gust_train.errors import InputError
from gust_train.platform import store
from gust_train.platform.views import runs_page

_HOST = "127.0.0.1"


def serve(port: int, ready: Callable[[str], None]) -> None:
    """Call `ready` with the address once it answers, and serve until interrupted."""
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise InputError(f"Port {port} cannot be used: {error.strerror}. Give another with --port.") from None
    with store.reachable():
        client, experiment = store.connect()
        page = runs_page(experiment, client.get_experiment(experiment).tags)
    environment = {
        # Features that GUST does not use. The job runner alone is several processes.
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        **os.environ,
        # Not an argument, since any user of the machine can read those and the address may hold a password.
        "MLFLOW_BACKEND_STORE_URI": store.named_uri() or store.local_uri(),
    }
    options = ["--host", _HOST, "--port", str(port), "--workers", "1", "--uvicorn-opts", "--log-level warning"]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with subprocess.Popen([sys.executable, "-m", "mlflow", "server", *options], env=environment) as server:
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.2)
            if server.poll() is None:
                ready(f"http://{_HOST}:{port}{page}")
            if server.wait():
                raise OSError(f"MLflow's server stopped with status {server.returncode}.")
        finally:
            if server.poll() is None:
                # The web server is a child of MLflow's command, which does not pass signals on.
                for child in psutil.Process(server.pid).children():
                    child.terminate()
                server.terminate()


def _answers(port: int) -> bool:
    connection = HTTPConnection(_HOST, port, timeout=30)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
