"""A file of settings is refused with a message that names it, or else it works."""

import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import gust_train as gust
from gust_train.imaging.overrides import read_overrides
from gust_train.platform.parameters import read_parameters
from gust_train.synthesis.process import NAMED_PROCESSES, load_process

from .damage import edited, fuzzing, spliced

ROOT = Path(__file__).parents[2]
MODELS = sorted(file.parent for file in ROOT.glob("tests/formats/model-1/*/model.json"))
DESIGN = gust.read_designs(ROOT / "tests/formats/cellset-1/designs.npz").select(0)
YAML_PIECES = st.sampled_from(
    ["", *"-:,[]{}#?|>'\"\t\n é\0", "&a ", "*a", "<<: ", "!!set ", "!!binary ", "!!timestamp ", "!!float ", "---\n"]
)
OVERRIDES = "photo,block,action,value\na,1,design,0\na,2,drop,r1c2\na,1,turn,90\nb,,corners,0 0 90 0 90 90 0 90\n"


@contextmanager
def or_refused(name):
    try:
        yield
    except gust.InputError as error:
        assert name in str(error)


def damaged_yaml(path):
    text = path.read_text(encoding="utf-8")
    return spliced(text, YAML_PIECES) | edited(yaml.safe_load(text)).map(yaml.safe_dump)


@fuzzing
@given(st.sampled_from(list(NAMED_PROCESSES.values())).flatmap(damaged_yaml))
def test_processes(text):
    Path("mine.yaml").write_text(text, encoding="utf-8")
    with or_refused("mine.yaml"):
        assert len(gust.synthesize(DESIGN, load_process("mine.yaml"), 1).fabricated) == 1


@fuzzing
@given(damaged_yaml(ROOT / "params.yaml"))
def test_parameters(text):
    Path("params.yaml").write_text(text, encoding="utf-8")
    with or_refused("params.yaml"):
        read_parameters(Path())


@fuzzing
@given(spliced(OVERRIDES, st.sampled_from(["", *'09,;"\n\r -.²٣\0', "all", "keep", "9" * 5000])))
def test_overrides(text):
    Path("fix.csv").write_text(text, encoding="utf-8")
    with or_refused("fix.csv"):
        assert read_overrides(Path("fix.csv"), ["a", "b"], ["cross"], 5).keys() <= {"a", "b"}


def use_model():
    with or_refused("copy"):
        model = gust.load_model("copy")
        assert model.version() and model.card.standing()
        if model.card.resolution <= 64:
            design = gust.CellSet(DESIGN.nominal, periodic=model.card.layout is None)
            assert len(model.sample(design, 1).fabricated) == 1


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@fuzzing
@given(st.sampled_from(MODELS), st.data())
def test_model_cards(folder, data):
    shutil.copytree(folder, "copy", dirs_exist_ok=True)
    Path("copy/model.json").write_text(json.dumps(data.draw(edited(json.loads((folder / "model.json").read_bytes())))))
    use_model()


@fuzzing
@given(st.sampled_from(["weights.safetensors", "held_out.safetensors"]), st.data())
def test_model_tensors(name, data):
    shutil.copytree(ROOT / "tests/formats/model-1/finetuned", "copy", dirs_exist_ok=True)
    path = Path("copy", name)
    if data.draw(st.booleans()):
        path.write_bytes(data.draw(spliced(path.read_bytes(), st.sampled_from([b"9", b"-", b"\xff" * 4]))))
    else:
        tensors = {key: value.copy() for key, value in load_file(path).items()}
        key = data.draw(st.sampled_from(sorted(tensors, reverse=True)))
        changes = [np.ravel, np.transpose, np.float64, np.int32, lambda old: old[None], lambda old: old.ravel()[:0]]
        save_file(tensors | {key: np.array(data.draw(st.sampled_from(changes))(tensors[key]), order="C")}, path)
    use_model()
