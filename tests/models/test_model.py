import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

import gust_train as gust

DESIGNS = gust.designs(3, resolution=32, seed=9)


def test_a_saved_model_draws_the_same_cells(small_model, small_model_folder):
    loaded = gust.load_model(small_model_folder)
    assert loaded.version() == small_model.version()
    assert loaded.card.calibration == small_model.card.calibration
    np.testing.assert_array_equal(loaded.sample(DESIGNS, 3).fabricated, small_model.sample(DESIGNS, 3).fabricated)


def test_a_cell_depends_on_its_seed_design_and_number_alone(small_model):
    together = small_model.sample(DESIGNS, 50, seed=4)
    assert together.design.tolist() == [0] * 50 + [1] * 50 + [2] * 50
    alone = small_model.sample(DESIGNS.select(2), 5, seed=4).fabricated
    assert np.mean(alone != together.cells_of(2)[:5]) < 0.001
    assert np.mean(alone != small_model.sample(DESIGNS.select(2), 5, seed=5).fabricated) > 0.005


def test_designs_are_resampled_and_keep_their_names(small_model):
    cells = gust.sample(small_model, gust.designs(2, resolution=50), 1)
    assert (cells.shape, cells.cell_mm) == ((32, 32), 4)
    assert cells.name.tolist() == gust.designs(2, resolution=50).name.tolist()


@pytest.mark.parametrize(
    ("designs", "options", "message"),
    [
        (replace(DESIGNS, cell_mm=5), {}, "4 mm for the model and 5 mm for the designs"),
        (DESIGNS, {"cell_mm": 3}, "4 mm for the model and 3 mm for --cell-mm"),
        (np.ones((32, 48)), {}, "not square"),
        (DESIGNS, {"n": 0}, "1 or more"),
        (DESIGNS, {"n": 10**9}, "over the limit"),
    ],
)
def test_what_a_model_does_not_hold_for_is_refused(small_model, designs, options, message):
    with pytest.raises(gust.InputError, match=message):
        gust.sample(small_model, designs, **{"n": 1} | options)


def edit_card(**fields):
    def edit(folder):
        (folder / "model.json").write_text(json.dumps(json.loads((folder / "model.json").read_text()) | fields))

    return edit


def edit_weights(**tensors):
    def edit(folder):
        file = folder / "weights.safetensors"
        save_file({name: value.clone() for name, value in load_file(file).items()} | tensors, file)

    return edit


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (edit_card(format=99, new_field=1), "Upgrade GUST"),
        (edit_card(kind="oracle"), "unknown kind"),
        (edit_card(resolution="large"), "resolution"),
        (edit_card(architecture={"widths": [8, 8], "code_size": 2}), "disagree"),
        (edit_weights(code=torch.tensor([float("nan")])), "not finite"),
        (lambda folder: (folder / "model.json").write_text("{"), "model.json is damaged"),
        (lambda folder: (folder / "weights.safetensors").write_bytes(b"cut"), "weights.safetensors is damaged"),
        (lambda folder: (folder / "weights.safetensors").unlink(), "no weights.safetensors"),
    ],
)
def test_a_damaged_model_is_named(small_model_folder, tmp_path, damage, message):
    damage(shutil.copytree(small_model_folder, tmp_path / "copy"))
    with pytest.raises(gust.InputError, match=message):
        gust.load_model(tmp_path / "copy")
