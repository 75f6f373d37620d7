"""The one error that stands for a user's mistake."""

import shlex
import sys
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
        raise InputError(missing_extra(module, purpose))


def missing_extra(module: str, purpose: str) -> str:
    """The command names the extra's packages, since no index has GUST and its clone or wheel may be gone."""
    from importlib.metadata import distribution

    ours = distribution("gust-train")
    declared = (line.partition(";") for line in ours.requires or ())
    packages = [package.strip() for package, _, marker in declared if "extra == 'platform'" in marker]
    # Without the pins, pip spends minutes on finding a boto3 that aiobotocore accepts.
    pins = ours.locate_file(f"gust_train-{ours.version}.dist-info/extra_metadata/constraints.txt")
    command = shlex.join([sys.executable, "-m", "pip", "install", "-c", str(pins), *packages])
    return f"{purpose} needs {module}, which is not installed. Add GUST's [platform] extra with:\n  {command}"
