"""Files that earlier releases wrote. Never write them again to make a test pass: raise the format, and add new ones."""

import json
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import gust_train as gust
from gust_train.geometry.files import npz
from gust_train.models import card

from .answers import SAMPLES, answers, contents, digests

HERE = Path(__file__).parent
CELLSETS = sorted(HERE.glob("cellset-*/*.npz"))
MODELS = sorted(file.parent for file in HERE.glob("model-*/*/model.json"))


def named(path):
    return path.relative_to(HERE).as_posix()


def holds(found, stored):
    """A later release may add keys."""
    if isinstance(stored, dict):
        return all(key in found and holds(found[key], value) for key, value in stored.items())
    return found == stored


def test_every_version_of_every_format_has_files():
    cellsets = {(file.parent.name, int(np.load(file)["format"])) for file in CELLSETS}
    models = {(each.parent.name, json.loads((each / "model.json").read_bytes())["format"]) for each in MODELS}
    for name, latest, found in (("cellset", npz.FORMAT, cellsets), ("model", card.FORMAT, models)):
        expected = {(f"{name}-{version}", version) for version in range(1, latest + 1)}
        assert found == expected, f"Run: python -m tests.formats.make {name}"


def test_the_latest_files_use_every_field():
    """A field that is added without a new version would be lost on an earlier release, or refused as damage."""
    keys = {key for file in HERE.glob(f"cellset-{npz.FORMAT}/*.npz") for key in np.load(file)}
    assert keys == {"format", *gust.CellSet.__dataclass_fields__}
    folder = HERE / f"model-{card.FORMAT}" / "finetuned"
    stored = json.loads((folder / "model.json").read_bytes())
    assert json.loads(gust.load_model(folder).card.model_dump_json()) == stored


@pytest.mark.parametrize("file", CELLSETS, ids=named)
def test_a_cell_set_opens_whole(file):
    cellset = gust.read_cells(file)
    with np.load(file) as stored:
        for key in stored.keys() - {"format"}:
            np.testing.assert_array_equal(contents(cellset)[key], stored[key], key)
    assert digests(cellset) == json.loads((file.parent / "hashes.json").read_bytes())[file.stem]


@pytest.mark.parametrize("folder", MODELS, ids=named)
def test_a_model_opens_whole(folder):
    model = gust.load_model(folder, device="cpu")
    stored = json.loads((folder / "model.json").read_bytes())
    del stored["format"]
    assert holds(json.loads(model.card.model_dump_json()), stored)
    for name, weights in load_file(folder / "weights.safetensors").items():
        np.testing.assert_array_equal(model.tensors()[name], weights, name)
    assert model.version() == np.load(f"{folder}.answers.npz")["version"]


@pytest.mark.parametrize("folder", MODELS, ids=named)
def test_a_model_gives_its_stored_answers(folder):
    """The tolerances allow for another CPU's rounding and for bfloat16, and not for another seed."""
    designs, stored = gust.read_designs(f"{folder}.designs.npz"), dict(np.load(f"{folder}.answers.npz"))
    found = answers(gust.load_model(folder, device="cpu"), designs)
    assert found.keys() == stored.keys() - {"version"}
    changed = np.mean(stored["first_cells"] != designs.nominal[:, None])
    assert np.mean(found["first_cells"] != stored["first_cells"]) < min(0.005, changed / 5)
    assert np.abs(found["solid_count"].astype(int) - stored["solid_count"]).mean() < 0.002 * SAMPLES
    for name in stored.keys() & {"quantiles", "held_out_intervals"}:
        np.testing.assert_allclose(found[name], stored[name], rtol=0.03, atol=1e-3, err_msg=name)
