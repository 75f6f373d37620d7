"""No command writes over what it reads, or into a folder of other things."""

import inspect
import shutil
from pathlib import Path

import pytest
from PIL import Image

import gust_train as gust
from gust_train.cli import pipeline
from gust_train.cli.main import app
from gust_train.synthesis.process import NAMED_PROCESSES

from .commands import contents

# Each command up to its output's name. `thesis` is an unrelated folder, and the other paths are inputs.
COMMANDS = {
    "demo": "--out",
    "designs": "-n 1 --out",
    "synthesize": "cells.npz --process etch.yaml --copies 1 --out",
    "plate": "cells.npz --out",
    "segment": "photo.png --designs cells.npz --out",
    "pretrain": "cells.npz --from model --out",
    "finetune": "cells.npz --printer P --resin R --from model --out",
    "sweep": "cells.npz --printer P --resin R --from model --out",
    "baseline": "grf cells.npz --out",
    "sample": "model cells.npz -n 1 --out",
    "homogenize": "cells.npz --out",
    "quantify": "model cells.npz --out",
    "evaluate": "cells.npz model --out",
    "study": "--size smoke --out",
    "compensate": "model cells.npz --out",
    "optimize": "model cells.npz --maximize C33 --max-volume 0.5 --out",
    "promote": "model --cells cells.npz --out",
    "export": "P/R/S --out",
    "copy": "model",
    "pipeline run": "--out",
    "pipeline compile": "--out",
    "pipeline fetch": "1234 --storage . --out",
}


def test_no_command_with_an_output_is_left_out():
    with_outputs = {
        prefix + command.callback.__name__
        for prefix, group in (("", app), ("pipeline ", pipeline.app))
        for command in group.registered_commands
        if "out" in inspect.signature(command.callback).parameters
    }
    assert with_outputs == COMMANDS.keys()


@pytest.mark.parametrize("name", COMMANDS)
def test_an_output_over_an_input_or_an_unrelated_folder_is_refused(run, printed, small_model_folder, name):
    gust.write_cellset(printed, "cells.npz")
    shutil.copytree(small_model_folder, "model")
    shutil.copy(NAMED_PROCESSES["etch"], "etch.yaml")
    Image.new("L", (64, 64)).save("photo.png")
    Path("thesis").mkdir()
    Path("thesis/report.html").write_text("Years")
    arguments, before = COMMANDS[name].split(), contents(Path())
    inputs = [word for word in arguments if Path(word).exists()]
    for out in ("thesis", *inputs, *["model/weights.safetensors"] * ("model" in inputs)):
        assert Path(out).name in run(*name.split(), *arguments, out, status=2)
    assert contents(Path()) == before


def test_every_test_of_a_command_would_notice_a_file_written_in_place(run, monkeypatch):
    monkeypatch.setattr("gust_train.steps.designs.write_cellset", lambda cells, out: out.write_bytes(b"half"))
    with pytest.raises(AssertionError, match=r"designs\.npz"):
        run("designs", "-n", 1, "--resolution", 32, "--out", "designs.npz")
