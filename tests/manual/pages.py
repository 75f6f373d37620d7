"""The manual's pages, the blocks in them, and the commands in those."""

import re
import shlex
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

from typer.main import get_command

from gust_train.cli.main import app

ROOT = Path(__file__).resolve().parents[2]
PAGES = {page.name: page for page in (ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md")))}
_FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    text: str


class Line(NamedTuple):
    text: str
    words: list[str]
    """Without the variables that are set before the program."""


def text_of(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks_of(name):
    return [Block(*found) for found in _FENCED.findall(text_of(name))]


def prose_of(name):
    return _FENCED.sub("", text_of(name))


def spans_of(name):
    """What stands between backticks, outside the blocks."""
    return [span.replace("\n", " ").replace("\\|", "|") for span in re.findall(r"`([^`]+)`", prose_of(name))]


def lines_of(block):
    for text in block.text.replace("\\\n", " ").splitlines():
        if words := list(dropwhile(re.compile(r"\w+=").match, shlex.split(text, comments=True))):
            yield Line(text, words)


def _leaves(command, words=()):
    if not hasattr(command, "commands"):
        return {words: command}
    return {key: leaf for name, own in command.commands.items() for key, leaf in _leaves(own, (*words, name)).items()}


COMMANDS = _leaves(get_command(app))
"""By their words after `gust`."""


def command_in(words):
    """The command that these words after `gust` name, and its arguments."""
    length = 2 if words[0] == "pipeline" else 1
    return COMMANDS[tuple(words[:length])], words[length:]


def options_of(command):
    return {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}
