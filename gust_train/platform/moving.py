"""Keeping a local store whole when its folder is moved or copied. MLflow writes absolute paths into its database."""

import sqlite3
from contextlib import closing
from pathlib import Path

_SUFFIX = "/.gust/artifacts"
_PATHS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def follow_move(database: Path, artifacts: str) -> None:
    """Point every path under an earlier `.gust/artifacts` at `artifacts`, in one transaction."""
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        roots = {root for (root,) in connection.execute("SELECT artifact_location FROM experiments")}
        for earlier in (root for root in roots - {artifacts, None} if root.endswith(_SUFFIX)):
            for table, column in _PATHS:
                connection.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": earlier, "new": artifacts},
                )
