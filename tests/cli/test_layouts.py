from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gust_train as gust
from gust_train.geometry.files import limits

from ..imaging.microscope import etched, micrograph, random_layout, view

SIZE = (390, 300)
NAMES = ["<b>a", "=b", "c"]


def save_layout(layout, path):
    Image.fromarray(layout * 255).save(path)


@pytest.fixture
def pairs():
    for seed, name in enumerate(NAMES):
        layout = random_layout(seed, blur=14)
        save_layout(layout, f"{name}.png")
        Image.fromarray(micrograph(etched(layout, 0.68, 8), view(layout, SIZE, 0.75), SIZE, bar=30)).save(f"{name}.tif")
    return [f"{name}.tif" for name in NAMES], [f"{name}.png" for name in NAMES]


def test_python_pairs_arrays_as_the_command_does_files(run, pairs):
    run("segment", pairs[0][0], "--layouts", pairs[1][0], "--out", "tiles.npz")
    image, layout = (np.asarray(Image.open(names[0])) for names in pairs)
    tiles = gust.segment_layouts(image, layout > 0, report="review.html").cells
    np.testing.assert_array_equal(tiles.fabricated, gust.read_cells("tiles.npz").fabricated)
    assert Path("review.html").exists()


def test_from_micrographs_to_a_prediction_for_a_layout_of_another_size(run, table, pairs, monkeypatch):
    assert "from 3 of 3 micrographs" in run("segment", *pairs[0], "--layouts", *pairs[1], "--out", "tiles.npz")
    rows = table(Path("tiles.review.csv"))
    assert [row["layout"] for row in rows] == ["<b>a", "'=b", "c"]
    assert [float(row["scale"]) for row in rows] == pytest.approx([4 / 3] * 3, rel=0.005)
    assert "<b>a" not in Path("tiles.review.html").read_text(encoding="utf-8")

    monkeypatch.setattr("gust_train.diffusion.tile_reshaping._PIXELS", 2000)
    monkeypatch.setattr("gust_train.fitting.finetuning.fit_trim", lambda *_: gust.load_model("prior").trim)
    model = gust.finetune(gust.read_cells("tiles.npz"), printer="P", resin="R", job=gust.Job(steps=20, batch=4))
    assert (model.card.layout.factor, model.card.layout.ends) == (5, True)
    model.save("model")

    layout = random_layout(9, (333, 1801), blur=14)
    made = etched(layout, 0.68, 8)
    save_layout(layout, "new.png")
    run("sample", "model", "new.png", "-n", 2, "--out", "new.npz", "--maps", "maps")
    samples = gust.read_cells("new.npz")
    likeliest, chances = (np.asarray(Image.open(f"maps/0-new.{kind}.png")) for kind in ("likeliest", "probability"))
    assert samples.fabricated.shape == (2, *layout.shape)
    np.testing.assert_array_equal(samples.nominal[0], layout)
    np.testing.assert_array_equal(likeliest, chances > 32767)
    np.testing.assert_allclose(model.probabilities(gust.CellSet(layout))[0], chances / 65535, atol=1e-4)
    assert np.mean(likeliest != made) < 0.2 * np.mean(layout != made)
    assert np.mean(samples.fabricated != made) < 0.35 * np.mean(layout != made)

    # Solid draws back from a border with void beyond it, and not from one where the pattern goes on.
    run("sample", "model", "new.png", "-n", 1, "--out", "on.npz", "--beyond", "pattern")
    assert samples.fabricated[0, 0].sum() < 0.1 * gust.read_cells("on.npz").fabricated[0, 0].sum()
    gust.write_cellset(gust.CellSet(np.tri(32)), "cell.npz")
    assert "does not hold for unit cells" in run("quantify", "model", "cell.npz", "--out", "report", status=2)
    model.card = model.card.model_copy(update={"layout": model.card.layout.model_copy(update={"factor": 3})})
    assert model.version() != gust.load_model("model").version()


def test_layouts_may_come_first_and_a_mismatch_is_told(run, pairs):
    (first, second, _), layouts = pairs
    said = run("segment", f"--layouts={layouts[2]}", layouts[0], "--out", "t.npz", "--", first, second, status=2)
    assert "=b.tif with <b>a: It does not show this layout" in said
    assert not list(Path().glob("t.*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("segment", "c.tif", "--layouts", "c.png", "--grid", 5, "--out", "t.npz"), "--grid is for photos of blocks"),
        (("segment", "c.tif", "--designs", "c.png", "--tile", 64, "--out", "t.npz"), "--tile is for micrographs"),
        (("segment", "c.tif", "--layouts", "c.png", "--out", "c.png"), "would replace the input"),
        (("segment", "c.tif", "--layouts", "d.png", "--out", "t.npz"), "d.png: There is no such file"),
        (("sample", "prior", "c.png", "-n", 1, "--out", "t.npz", "--beyond", "air"), "must be void or pattern"),
        (("sample", "prior", "c.png", "-n", 1, "--out", "t.npz", "--layout", "--maps", "."), "holds other files"),
    ],
)
def test_mistakes_are_named(run, pairs, arguments, message):
    assert message in run(*arguments, status=2)


def test_any_model_takes_a_layout_when_told_even_one_too_large_for_a_cell(run, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELL_PIXELS", 64 * 64)
    island = np.pad(np.ones((30, 50), np.uint8), 20)
    save_layout(island, "island.png")
    assert "over the limit" in run("sample", "prior", "island.png", "-n", 1, "--out", "cells.npz", status=2)
    run("sample", "prior", "island.png", "-n", 1, "--out", "cells.npz", "--layout")
    assert np.mean(gust.read_cells("cells.npz").fabricated[0] != island) < 0.1


def test_the_maps_of_a_unit_cell_are_the_shares_of_its_samples(run):
    gust.write_cellset(gust.designs(1), "design.npz")
    run("sample", "prior", "design.npz", "-n", 5, "--out", "cells.npz", "--maps", "maps")
    (path,) = Path("maps").glob("*.probability.png")
    np.testing.assert_allclose(np.asarray(Image.open(path)) / 65535, gust.read_cells("cells.npz").fabricated.mean(0))
