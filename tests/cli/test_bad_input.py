"""A mistake ends in a message and exit status 2, before any work, and leaves nothing behind."""

import re
import shlex
import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import get_type_hints

import numpy as np
import pytest
from PIL import Image
from typer.main import get_command

from gust_train.cli import main
from gust_train.geometry.files import write_cellset

STORED_MODEL = Path(__file__).parents[1] / "formats" / "model-1" / "finetuned"
PROCESS = "--printer P --resin R"
COMMANDS = [
    "designs -n 2 --out out.npz",
    "synthesize {designs} --process resin --copies 2 --out out.npz",
    "plate {designs} --cell-mm 4 --out out",
    "segment photo.png --designs {designs} --out out.npz",
    "segment photo.png --layouts {layouts} --out out.npz",
    "pretrain {cells} --from {model} --out out",
    f"finetune {{cells}} {PROCESS} --from {{model}} --out out",
    f"sweep {{cells}} {PROCESS} --from {{model}} --out out",
    "baseline direct {cells} --out out",
    "sample {model} {designs} -n 2 --out out.npz",
    "homogenize {cells} --out out.csv",
    "quantify {model} {designs} --out out",
    "evaluate {cells} {model} --source {model} --out out",
    "compensate {model} {designs} --out out.npz",
    "optimize {model} {designs} --maximize C11 --max-volume 0.5 --out out",
    "demo --out out",
]
TRAINING = [line for line in COMMANDS if line.startswith(("finetune", "sweep", "baseline", "evaluate"))]
GOOD = {"designs": "cells.npz", "cells": "cells.npz", "layouts": "photo.png", "model": "model"}
ABSURD = {"int": ["-1", str(10**30)], "float": ["-1", "nan", "inf", "1e308"]}
# Large values of these do no harm, except that training diverges, and says so.
UNBOUNDED = {"--folds", "--trials", "--max-wall", "--max-blur", "--learning-rate"}


def taking(kinds, lines=COMMANDS):
    cases = [(line, kind) for line in lines for kind in kinds if f"{{{kind}}}" in line]
    return pytest.mark.parametrize(("line", "kind"), cases, ids=[f"{line.split()[0]}-{kind}" for line, kind in cases])


@pytest.fixture
def refuses(run, printed, monkeypatch):
    """Runs a command line among good inputs, and returns its message."""
    write_cellset(printed, "cells.npz")
    Image.fromarray(np.tile(printed.nominal[0] * 255, (4, 4))).save("photo.png")
    shutil.copytree(STORED_MODEL, "model")

    def started(*_):
        pytest.fail("The work has started.")

    @contextmanager
    def no_progress():
        yield started

    for module in (main.cells, main.evaluation, main.photos, main.printing, main.redesign, main.stiffness):
        monkeypatch.setattr(module, "shown_progress", no_progress)
    for module in (main.training, main.sweep):
        monkeypatch.setattr(module, "shown_progress", no_progress)
    monkeypatch.setattr("gust_train.diffusion.run.Run.__init__", started)

    def refuses(line, **files):
        before = set(Path().rglob("*"))
        message = run(*shlex.split(line.format(**GOOD | files)), status=2)
        assert set(Path().rglob("*")) == before, line
        return message

    return refuses


def write_bad_files():
    """Each with the cause that its message must name."""
    Path("empty.npz").touch()
    Path("cut.npz").write_bytes(Path("cells.npz").read_bytes()[:-200])
    Path("cut.png").write_bytes(Path("photo.png").read_bytes()[:100])
    Path("ragged.csv").write_text("0,1,1\n1,1,1\n0,1\n")
    Path("huge.pgm").write_bytes(b"P5 50000 50000 255 ")
    Path("folder").mkdir()
    np.save("nan.npy", np.full((8, 8), np.nan))
    np.save("pickled.npy", np.array([{}, {}]))
    np.savez("index.npz", nominal=np.eye(8), fabricated=np.eye(8), design=[1])
    np.savez("newer.npz", nominal=np.eye(8), format=99)
    return {
        "absent.npz": "no such file",
        "empty.npz": "empty",
        "cut.npz": "cut short",
        "cut.png": "cut short",
        "ragged.csv": "line 3",
        "huge.pgm": "over the limit",
        "folder": "holds no cells",
        "nan.npy": "NaN",
        "pickled.npy": "pickled",
        "index.npz": "out of range",
        "newer.npz": "Upgrade",
    }


@taking(["designs", "cells", "layouts"])
def test_bad_files(refuses, line, kind):
    for name, cause in write_bad_files().items():
        message = refuses(line, **{kind: name})
        assert name in message and cause in message


@taking(["model"])
def test_bad_models(refuses, line, kind):
    card = Path("model/model.json").read_text(encoding="utf-8")
    edits = {'"format": 1': ('"format": 99', "Upgrade"), '"embedding": 4': ('"embedding": 1000000', "embedding")}
    for number, (old, (new, cause)) in enumerate(edits.items()):
        copy = shutil.copytree("model", f"edited-{number}")
        Path(copy, "model.json").write_text(card.replace(old, new), encoding="utf-8")
        message = refuses(line, model=copy)
        assert copy in message and cause in message
    assert "cells.npz is not a model" in refuses(line, model="cells.npz")


@taking(["model"], [line for line in COMMANDS if not line.startswith("pretrain")])
def test_another_cell_size_than_the_models(refuses, printed, line, kind):
    write_cellset(replace(printed, cell_mm=5), "larger.npz")
    message = refuses(line, designs="larger.npz", cells="larger.npz")
    assert "larger.npz" in message and "4 mm for the model and 5 mm" in message


@taking(["cells"], TRAINING)
def test_cells_that_do_not_belong_to_their_designs(refuses, printed, line, kind):
    cells, noise = printed.fabricated, np.random.default_rng(0).integers(2, size=printed.fabricated.shape)
    for pixels, cause in ((1 - cells, "inverted"), (cells[::-1], "but design"), (noise, "chance"), (0 * cells, "void")):
        write_cellset(replace(printed, fabricated=pixels), "odd.npz")
        message = refuses(line, cells="odd.npz")
        assert "odd.npz" in message and cause in message


def absurd_options(name):
    command = get_command(main.app).commands[name]
    hints = get_type_hints(command.callback)
    for option in command.params:
        for kind in re.findall(r"\b(int|float)\b", str(hints[option.name])):
            for value in ABSURD[kind]:
                if not (option.opts[0] in UNBOUNDED and float(value) > 0):
                    yield option.opts[0], value


@pytest.mark.parametrize("line", COMMANDS, ids=lambda line: line.split()[0])
def test_absurd_numbers_in_every_option(refuses, line):
    cases = list(absurd_options(line.split()[0]))
    assert cases
    for option, value in cases:
        refuses(f"{line} {option} {value}")


@pytest.mark.parametrize(
    ("command", "option", "cause"),
    [
        ("homogenize", "--poisson 0.6", "Poisson's ratio is 0.6"),
        ("quantify", "--poisson 0.5 --plane strain", "infinitely stiff"),
        ("quantify", "--part 100000x100000", "at most 10,000"),
        ("quantify", "--spec C99>1", "names no property"),
        ("sample", "-n 10000000", "over the limit"),
        ("synthesize", "--copies 10000000", "over the limit"),
        ("finetune", "--resolution 0", "--resolution"),
        ("finetune", "--freeze lora:1000", "--freeze"),
        ("finetune", "--device tpu", "--device"),
        ("plate", "--plate-mm 10x10", "--plate-mm"),
    ],
)
def test_options_out_of_range(refuses, command, option, cause):
    assert cause in refuses(f"{next(line for line in COMMANDS if line.startswith(command))} {option}")
