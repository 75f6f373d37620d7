"""What several steps do with their inputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gust_train.errors import InputError


@contextmanager
def blaming(path: Path | None) -> Iterator[None]:
    """Name the file in errors that come from its contents after it has been read."""
    try:
        yield
    except InputError as error:
        if path is None or str(error).startswith("--"):
            raise
        raise InputError(f"{path}: {error}") from None
