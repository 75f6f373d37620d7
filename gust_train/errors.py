"""The one error that stands for a user's mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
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


def require_extra(module: str, purpose: str) -> None:
    """Raise `InputError` unless `module`, which the `[platform]` extra installs, is there."""
    if find_spec(module) is None:
        raise InputError(
            f"{purpose} needs {module}, which is not installed. "
            "In GUST's clone, run: pip install -c constraints.txt '.[platform]'"
        )
