"""The MLflow store: the user's server, or else SQLite under `.gust/` in the current folder."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from requests import RequestException
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from gust_train.platform.moving import follow_move
from gust_train.platform.views import experiment_tags

EXPERIMENT = "gust"
_DATABASE = "mlflow.db"
_DENIALS = ("UNAUTHENTICATED", "PERMISSION_DENIED")


def named_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def local_folder() -> Path:
    return Path(".gust").resolve()


def local_uri() -> str:
    return URL.create("sqlite", database=str(local_folder() / _DATABASE)).render_as_string()


def shown_uri() -> str:
    """The store's address without the credentials that it may hold."""
    parts = urlsplit(named_uri() or "")
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}" if named_uri() else str(local_folder())


@contextmanager
def reachable() -> Iterator[None]:
    """Turn a store's failure into a short message, without the library's text, which may hold a password."""
    try:
        yield
    except (MlflowException, SQLAlchemyError, RequestException) as error:
        cause = getattr(error, "error_code", type(error).__name__)
        fix = (
            "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
            if cause in _DENIALS
            else "it and MLFLOW_TRACKING_URI"
        )
        raise OSError(f"MLflow at {shown_uri()} failed ({cause}). Check {fix}, and try again.") from None


def user() -> str:
    """Who is acting: the account on the server, or else on this machine, where a pod's user may have no name."""
    with suppress(KeyError, OSError):
        return os.environ.get("MLFLOW_TRACKING_USERNAME") or getpass.getuser()
    return "unknown"


def exists() -> bool:
    return bool(named_uri()) or (local_folder() / _DATABASE).is_file()


def client() -> MlflowClient:
    if uri := named_uri():
        return MlflowClient(uri, uri)
    local_folder().mkdir(exist_ok=True)
    # Two first runs at once would both create the database's tables.
    with FileLock(local_folder() / "mlflow.lock"):
        opened = MlflowClient(local_uri(), local_uri())
        follow_move(local_folder() / _DATABASE, _local_artifacts())
    return opened


def connect() -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment that holds our runs."""
    opened, name = client(), os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
    if experiment := opened.get_experiment_by_name(name):
        return opened, experiment.experiment_id
    try:
        return opened, opened.create_experiment(name, None if named_uri() else _local_artifacts(), experiment_tags())
    except MlflowException:
        if experiment := opened.get_experiment_by_name(name):
            return opened, experiment.experiment_id
        raise


def _local_artifacts() -> str:
    return (local_folder() / "artifacts").as_uri()
