import csv
import os
import sys
import tempfile
from pathlib import Path

import pytest

from gust_train.cli.main import main

_opened_to_write = []


def _watch(event, arguments):
    if event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(arguments[0], int):
        _opened_to_write.append(arguments[0])


def _written_in_place():
    """Files under the current folder that were written under a visible name, and so could be seen half done."""
    here, scratch = Path.cwd(), Path(tempfile.gettempdir())
    files = [here / os.fsdecode(name) for name in _opened_to_write]
    if here in scratch.parents:
        files = [file for file in files if scratch not in file.parents]
    own = [file.relative_to(here) for file in files if here in file.parents]
    return [file for file in own if not any(part.startswith(".") for part in file.parts)]


sys.addaudithook(_watch)


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs `gust` in this process, checks its exit status and that it wrote only drafts, and returns what it said."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["gust", *map(str, arguments)])
        _opened_to_write.clear()
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        assert _written_in_place() == []
        return printed.err if status else printed.out

    return run


@pytest.fixture
def table():
    def table(path):
        with path.open(encoding="utf-8", newline="") as stream:
            return list(csv.DictReader(stream))

    return table
