"""Every block and command in the manual is well formed, also those that need a cluster and are not run."""

import re
import subprocess

import pytest
from dvc.cli import parse_args as parse_dvc

from benchmarks.__main__ import parse as parse_benchmarks

from .pages import COMMANDS, PAGES, ROOT, Block, blocks_of, command_in, lines_of, options_of, spans_of

TARGETS = re.findall(r"^([\w-]+):(?!=)", (ROOT / "Makefile").read_text(encoding="utf-8"), re.MULTILINE)


def options_in(words):
    return {option for word in words for option in re.findall(r"^\[?(--?[a-z][\w-]*)", word)}


def declared_in(file):
    return set(re.findall(r'"(--[\w-]+)"', file.read_text(encoding="utf-8")))


def check(words):
    match words:
        case ["gust", *arguments]:
            command, arguments = command_in(arguments)
            command.make_context("gust", arguments)
        case ["make", target, *_]:
            assert target in TARGETS
        case ["python", "-m", "benchmarks", *arguments]:
            parse_benchmarks(arguments)
        case ["python", "-m", module, *arguments]:
            path = ROOT.joinpath(*module.split("."))
            assert options_in(arguments) <= declared_in(
                path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
            )


@pytest.mark.parametrize("wrong", ["--hots http://localhost:8080", "--seed x", "new-prints extra"])
def test_a_wrong_command_would_be_noticed(wrong):
    with pytest.raises(Exception, match=r"No such option|valid int|unexpected extra"):
        check(["gust", "pipeline", "submit", *wrong.split()])


@pytest.mark.parametrize("page", PAGES)
def test_blocks_parse(page):
    for block in blocks_of(page):
        assert block.language in ("sh", "python", "yaml", "csv", "text"), block.text
        if block.language == "python":
            compile(block.text, page, "exec")
        elif block.language == "sh":
            subprocess.run(["bash", "-n"], input=block.text, text=True, check=True)
            for line in lines_of(block):
                parse_dvc(line.words[1:]) if line.words[0] == "dvc" else check(line.words)


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_the_text_exist_and_have_their_options(page):
    for span in spans_of(page):
        words = span.split()
        if span.startswith(("make ", "python -m ")):
            (line,) = lines_of(Block("sh", span))
            check(line.words)
        elif words[0] == "gust" and words[1:] and re.fullmatch("[a-z]+", words[1]) and words[1:] != ["pipeline"]:
            for name in words[2].split("|") if words[1] == "pipeline" else [None]:
                command, arguments = command_in([words[1], name, *words[3:]] if name else words[1:])
                assert options_in(arguments) <= options_of(command), span


@pytest.mark.parametrize("page", PAGES)
def test_options_that_are_named_alone_exist(page):
    scripts = [*ROOT.glob("benchmarks/**/*.py"), ROOT / "gust_train/platform/accounts.py"]
    known = set().union(*map(options_of, COMMANDS.values()), *map(declared_in, scripts))
    assert options_in(word for span in spans_of(page) if span.startswith("-") for word in span.split()) <= known
