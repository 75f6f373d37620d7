"""Keeping passwords, keys and tokens out of whatever is shown or stored."""

import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO
from urllib.parse import unquote

from gust_train.errors import InputError

HIDDEN = "***"
# Not `urlsplit`, which takes a password with a slash, as many an S3 key has, for a port and a path.
_IN_ADDRESS = re.compile(
    r"""(?<=://) [^/\s\[]* : (?!\d+/) \S* (?=@)                # user:password
      | (?: (?<=http://) | (?<=https://) ) [^/\s]+ (?=@)       # a token as the user
    """,
    re.VERBOSE | re.IGNORECASE,
)
_IN_QUERY = re.compile(r"([?&;][\w-]*(?:token|password|pwd|secret|key|sig|signature|credential)=)[^&;\s]+", re.I)
_SECRET_VARIABLE = re.compile(r"(AWS|MLFLOW|RAY|GUST|GIT|PG)\w*(PASSWORD|TOKEN|SECRET_ACCESS_KEY|SECRET_KEY)")
_ADDRESS_VARIABLES = ("MLFLOW_TRACKING_URI", "MLFLOW_S3_ENDPOINT_URL", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3")
# Shorter ones are parts of ordinary words.
_SHORTEST_SECRET = 6


def refuse_credentials(name: str, address: str, fix: str) -> None:
    """For an address that is going to be logged, committed, compiled or made a tag."""
    if _masked(address) != address:
        raise InputError(f"{name} holds credentials, such as a password or a token. Leave them out: {fix}.")


def redacted(text: str) -> str:
    """Without the secrets of the environment, and without those in any address."""
    for secret in sorted(_secrets(), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, HIDDEN)
    return _masked(text)


def bare(address: str) -> str:
    """Without its user, password and query."""
    scheme, separator, rest = re.sub(r"[?&;][\w-]+=[^&;]*", "", address).rpartition("://")
    return scheme + separator + (rest if rest.startswith("/") else rest.rpartition("@")[2])


@contextmanager
def hiding_credentials(*, in_output: bool = False) -> Iterator[None]:
    """From standard error, where libraries log what they like, and from the traceback of a crash."""
    sys.excepthook = lambda *error: sys.stderr.write(redacted("".join(traceback.format_exception(*error))))
    output: Any = _Redacting(sys.stdout) if in_output else sys.stdout
    errors: Any = _Redacting(sys.stderr)
    with redirect_stdout(output), redirect_stderr(errors):
        yield


class _Redacting:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        # Libraries tell a text stream from a binary one by the error that bytes get.
        self._stream.write(redacted(text) if isinstance(text, str) else text)
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _masked(text: str) -> str:
    return _IN_ADDRESS.sub(HIDDEN, _IN_QUERY.sub(rf"\1{HIDDEN}", text)) if "://" in text else text


def _secrets() -> Iterator[str]:
    for name in list(os.environ):
        if _SECRET_VARIABLE.fullmatch(name):
            yield os.environ.get(name, "").strip()
    for name in _ADDRESS_VARIABLES:
        # A library that misreads an address quotes pieces of it, with no scheme to know them by.
        if found := re.match(r"[\w+]+://[^/:]*:(?!\d+/)(.*)@", os.environ.get(name, "")):
            yield from (found[1], unquote(found[1]), *re.split(r"[/?#@:\[\]]", found[1]))
