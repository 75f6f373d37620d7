"""The MLflow store: the user's server, or else SQLite under `.gust/` in the current folder."""

import getpass
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from requests import RequestException
from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from gust_train.errors import InputError
from gust_train.outputs import replacing_file
from gust_train.platform.credentials import bare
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
    return _sqlite_uri(local_folder() / _DATABASE)


def shown_uri() -> str:
    """The store's address without the credentials that it may hold."""
    return bare(uri) if (uri := named_uri()) else str(local_folder())


@contextmanager
def reachable() -> Iterator[None]:
    """Turn a store's failure into a short message, without the library's text, which may hold a password."""
    try:
        yield
    except (MlflowException, SQLAlchemyError, RequestException, sqlite3.Error) as error:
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
        try:
            return MlflowClient(uri, uri)
        except (ValueError, ImportError) as error:
            cause = f"needs {error.name}, which is not installed" if isinstance(error, ImportError) else "is malformed"
            raise InputError(
                f"MLFLOW_TRACKING_URI ({shown_uri()}) {cause}. Give a server's address, and sign in with "
                "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
            ) from None
    local_folder().mkdir(exist_ok=True)
    # Two first runs at once would both create the database's tables.
    with FileLock(local_folder() / "mlflow.lock"):
        if not exists():
            _create_database()
        opened = MlflowClient(local_uri(), local_uri())
        follow_move(local_folder() / _DATABASE, local_artifacts())
    return opened


def connect() -> tuple[MlflowClient, str]:
    """A client, and the id of the experiment that holds our runs."""
    opened, name = client(), os.environ.get("MLFLOW_EXPERIMENT_NAME") or EXPERIMENT
    if experiment := opened.get_experiment_by_name(name):
        return opened, experiment.experiment_id
    try:
        return opened, opened.create_experiment(name, None if named_uri() else local_artifacts(), experiment_tags())
    except MlflowException:
        if experiment := opened.get_experiment_by_name(name):
            return opened, experiment.experiment_id
        raise


def local_artifacts() -> str:
    return (local_folder() / "artifacts").as_uri()


def _create_database() -> None:
    """It takes seconds, and MLflow cannot complete tables that a kill or a full disk has left half made."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with replacing_file(local_folder() / _DATABASE) as draft:
        SqlAlchemyStore(_sqlite_uri(draft), local_artifacts()).engine.dispose()


def _sqlite_uri(database: Path) -> str:
    return URL.create("sqlite", database=str(database)).render_as_string()
