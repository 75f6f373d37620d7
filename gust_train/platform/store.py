"""The MLflow store: the user's server, or else SQLite under `.gust/` in the current folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

EXPERIMENT = "gust"


def named_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def local_folder() -> Path:
    return Path(".gust").resolve()


def local_uri() -> str:
    return URL.create("sqlite", database=str(local_folder() / "mlflow.db")).render_as_string()


def shown_uri() -> str:
    """The store's address without the credentials that it may hold."""
    parts = urlsplit(named_uri() or "")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}" if named_uri() else str(local_folder())


@contextmanager
def reachable() -> Iterator[None]:
    """Turn a store's failure into a short message, without the library's text, which may hold a password."""
    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        raise OSError(
            f"MLflow at {shown_uri()} failed ({type(error).__name__}). Check it and MLFLOW_TRACKING_URI, and try again."
        ) from None


def connect() -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment that holds our runs."""
    if uri := named_uri():
        return _with_experiment(MlflowClient(uri), None)
    local_folder().mkdir(exist_ok=True)
    # Two first runs at once would both create the database's tables.
    with FileLock(local_folder() / "mlflow.lock"):
        return _with_experiment(MlflowClient(local_uri()), (local_folder() / "artifacts").as_uri())


def _with_experiment(client: MlflowClient, artifacts: str | None) -> tuple[MlflowClient, str]:
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
    if experiment := client.get_experiment_by_name(name):
        return client, experiment.experiment_id
    try:
        return client, client.create_experiment(name, artifacts)
    except MlflowException:
        if experiment := client.get_experiment_by_name(name):
            return client, experiment.experiment_id
        raise
