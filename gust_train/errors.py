"""The one error that stands for a user's mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class InputError(ValueError):
    """Bad input. The message names the file, the cause and the fix; the command line exits with status 2."""


@contextmanager
def blaming(path: Path | None) -> Iterator[None]:
    """Put the file's name before the message of any `InputError` that does not start by naming an option."""
    try:
        yield
    except InputError as error:
        if path is None or str(error).startswith("--"):
            raise
        raise type(error)(f"{path}: {error}") from error.__cause__
