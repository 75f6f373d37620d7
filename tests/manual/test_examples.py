"""Each page's examples run in order, in a folder of their own, with fewer pixels, designs, steps and samples."""

import glob
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pytest

import gust_train as gust
from gust_train.diffusion.recipes import DEFAULT, RECIPES
from gust_train.platform import store

from .belongings import BELONGINGS, SIDE, print_and_photograph
from .pages import PAGES, blocks_of, lines_of

TRAINING = f"--steps 2 --batch 2 --resolution {SIDE}"
# Appended to a command, where the last of two values counts.
SMALLER = {
    "designs": f"-n 1 --resolution {SIDE}",
    "plate": "--choose 1",
    "segment": f"--resolution {SIDE}",
    "segment --layouts": "",
    "pretrain": TRAINING,
    "finetune": TRAINING,
    "sweep": f"{TRAINING} --trials 1",
    "baseline": f"--resolution {SIDE}",
    "baseline direct": f"--resolution {SIDE} --steps 2",
    "sample": "-n 1",
    "quantify": "-n 16",
    "evaluate": "-n 4",
    "compensate": "-n 16",
    "optimize": "-n 16 --effort 0.01 --max-volume 0.8",
    # A model of one design is unverified.
    "promote": "--force",
}
# Each of these takes as long as many pages, or serves until it is stopped, and has tests of its own.
RUN_ELSEWHERE = ("gust demo", "gust study", "gust ui", "gust pipeline run")
NEEDING_SERVERS = ("cluster.md", "serving.md")


def is_run(line):
    needs_server = "://" in line.text and line.words[:2] != ["gust", "init"]
    return line.words[0] == "gust" and not needs_server and not line.text.startswith(RUN_ELSEWHERE)


def examples_of(page):
    """Commands, and blocks of Python as text."""
    for block in blocks_of(page) if page not in NEEDING_SERVERS else ():
        if block.language == "python":
            yield block.text
        elif block.language == "sh":
            yield from filter(is_run, lines_of(block))


def smaller(arguments):
    name, variants = arguments[0], (f"{arguments[0]} {word}" for word in arguments)
    return SMALLER.get(next(filter(SMALLER.__contains__, variants), name), "").split()


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    """Making one takes seconds, and copying it does not."""
    with chdir(tmp_path_factory.mktemp("store")), pytest.MonkeyPatch.context() as patch:
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        store.connect()
        return store.local_folder()


@pytest.fixture
def small_functions(monkeypatch):
    designs, finetune, quantify, evaluate = gust.designs, gust.finetune, gust.quantify, gust.evaluate
    training = {"resolution": SIDE, "folds": 0, "job": gust.Job(steps=2, batch=2)}
    monkeypatch.setattr(gust, "designs", lambda n, **more: designs(min(n, 4), resolution=SIDE, **more))
    monkeypatch.setattr(gust, "finetune", lambda cells, **more: finetune(cells.select(0), **more | training))
    monkeypatch.setattr(gust, "quantify", lambda *given, **more: quantify(*given, n=16, **more))
    monkeypatch.setattr(gust, "evaluate", lambda *given, **more: evaluate(*given, n=4, **more))
    monkeypatch.setitem(RECIPES, "default", replace(DEFAULT, designs=8))


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples_of(page))])
def test_the_examples_run(page, run, small_model, empty_store, request):
    shutil.copytree(empty_store, empty_store.name)
    for name, make in BELONGINGS.get(page, {}).items():
        make(name, small_model)
    request.getfixturevalue("small_functions")
    for example in examples_of(page):
        if isinstance(example, str):
            exec(example, {})
            continue
        arguments = [each for word in example.words[1:] for each in ("*" in word and sorted(glob.glob(word))) or [word]]  # noqa: PTH207
        if arguments[0] == "segment" and "--designs" in arguments:
            print_and_photograph(arguments[1], arguments[arguments.index("--designs") + 1])
        assert run(*arguments, *smaller(arguments))
        if "--out" in arguments:
            assert Path(arguments[arguments.index("--out") + 1]).exists()
