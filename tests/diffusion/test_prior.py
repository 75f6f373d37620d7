"""The shipped prior, on what it must do for designs and processes that it never saw."""

from dataclasses import asdict

import numpy as np
from scipy import ndimage

import gust_train as gust
from gust_train.diffusion.recipes import DEFAULT
from gust_train.evaluation.printers import print_cells
from gust_train.fitting.loading import PRIOR_FOLDER


def tuned(cells, steps, batch=16):
    return gust.finetune(cells, printer="P", resin="R", folds=0, job=gust.Job(steps=steps, batch=batch))


def test_the_prior_is_small_and_was_made_by_the_default_recipe():
    assert sum(file.stat().st_size for file in PRIOR_FOLDER.rglob("*")) <= 10_000_000
    assert gust.load_model("prior").card.training == {"recipe": "default", **asdict(DEFAULT.pretraining)}


def test_a_short_fine_tune_predicts_a_resin_printer_in_six_evaluations():
    model = tuned(print_cells(gust.designs(10, seed=71), "scatter", 18), steps=150)
    assert model.evaluations == 6
    new = gust.designs(4, seed=72)
    true = print_cells(new, "scatter", 128, seed=1, block_size=1)

    def distance(model):
        sampled = gust.sample(model, new, 64)
        return np.mean([gust.score(sampled.cells_of(index), true.cells_of(index)).distance for index in range(4)])

    assert distance(model) < 0.6
    assert distance(gust.load_model("prior")) > 2


def wrong_pixels_over_the_designs(model, design, true):
    likeliest = gust.sample(model, design, 16).fabricated.mean(0) > 0.5
    return np.mean(likeliest != true) / np.mean(design.nominal != true)


def test_it_learns_at_128_pixels():
    cells = gust.synthesize(gust.designs(7, resolution=128, seed=71), "etch", 6)
    model = tuned(cells.select(range(6)), steps=80, batch=4)
    assert model.card.resolution == 128
    assert wrong_pixels_over_the_designs(model, cells.select(6), cells.cells_of(6)) < 0.6


def test_it_learns_from_tiles_and_draws_a_layout_of_another_size():
    def layouts(count, shape):
        noise = np.random.default_rng(count).normal(size=(count, *shape))
        return gust.synthesize(gust.CellSet(ndimage.gaussian_filter(noise, (0, 4, 4)) > 0, periodic=False), "etch", 8)

    model, new = tuned(layouts(12, (64, 64)), steps=80), layouts(1, (75, 130))
    assert wrong_pixels_over_the_designs(model, new, new.fabricated) < 0.6


def test_turned_views_do_not_blur_a_printer_that_has_a_direction():
    process = {
        "steps": [
            {"op": "directional_growth", "horizontal": 1, "vertical": -1},
            {"op": "rough_noise", "amplitude": 0.2},
        ]
    }
    cells = gust.synthesize(gust.designs(9, seed=71), process, 8)
    model = tuned(cells.select(range(8)), steps=120)
    predicted, true = (
        each.mean(0) - cells.nominal[8] for each in (model.sample(cells.select(8), 16).fabricated, cells.cells_of(8))
    )
    # The share of the true change that is predicted. Views without labels would average it to nothing.
    assert np.sum(predicted * true) / np.sum(true**2) > 0.7
