"""Typer turns `s3://bucket` into `s3:/bucket`. Commands get it back as it was typed."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from gust_train.platform.addresses import as_path


def keeping_addresses(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def kept(**options: Any) -> None:
        command(**{name: _restored(value) for name, value in options.items()})

    return kept


def _restored(value: object) -> object:
    if isinstance(value, list):
        return [_restored(each) for each in value]
    return as_path(value) if isinstance(value, Path) else value
