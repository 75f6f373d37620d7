from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats

from gust_train.baselines.field_likelihood import both_below, likeliest_law
from gust_train.baselines.field_matching import matched_law
from gust_train.baselines.random_field import FieldLaw, RandomFieldModel, smooth_distance
from gust_train.evaluation.score import score_cells
from gust_train.fitting.baselines import fit_baseline
from gust_train.fitting.training_set import TrainingSet
from gust_train.geometry.cellset import CellSet
from gust_train.synthesis.simulation import synthesize

LAW = FieldLaw(offset=0.4, amplitude=0.7, length_1=7, length_2=3)


def model_of(law, resolution=32):
    return RandomFieldModel.of(law, torch.device("cpu"), resolution=resolution)


def assert_close(found, law):
    assert found.offset == pytest.approx(law.offset, abs=0.12 * law.amplitude)
    assert found.amplitude == pytest.approx(law.amplitude, rel=0.08)
    assert (found.length_1, found.length_2) == pytest.approx((law.length_1, law.length_2), rel=0.15)


@pytest.mark.parametrize("rho", [0, 0.3, 0.9, 0.999])
def test_joint_chance_agrees_with_scipy(rho):
    points = np.random.default_rng(0).uniform(-2.5, 2.5, (20, 2))
    exact = stats.multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf(points)
    np.testing.assert_allclose(both_below(*points.T, rho), exact, atol=1e-4)


def test_without_movement_a_cell_is_its_design():
    speckles = CellSet(np.random.default_rng(0).random((3, 32, 32)) < 0.2)
    cells = model_of(LAW.model_copy(update={"offset": 0, "amplitude": 0})).sample(speckles, 1)
    np.testing.assert_array_equal(cells.fabricated, speckles.nominal)


def test_a_quarter_pixel_moves_a_curved_edge():
    disc = np.hypot(*np.mgrid[-16:16, -16:16]) < 10
    gained = (smooth_distance(CellSet(disc)) + 0.25 > 0).sum() - disc.sum()
    assert gained == pytest.approx(0.25 * 2 * np.pi * 10, rel=0.5)


def test_only_a_unit_cell_grows_across_its_border():
    bar = np.zeros((32, 32), np.uint8)
    bar[:6] = 1
    model = model_of(LAW.model_copy(update={"offset": 2, "amplitude": 0}))
    assert model.sample(CellSet(bar), 1).fabricated[0, -1].all()
    assert not model.sample(CellSet(bar, periodic=False), 1).fabricated[0, -1].any()


def test_fit_recovers_the_law(designs):
    data = TrainingSet.of(model_of(LAW).sample(designs, 64), None, 32)
    assert_close(fit_baseline("grf", data, seed=5, device="cpu").law, LAW)


def test_likelihood_recovers_the_law_at_128_pixels(designs):
    law = FieldLaw(offset=-1.5, amplitude=2.5, length_1=6, length_2=14)
    assert_close(likeliest_law(model_of(law, 128).sample(designs, 12), 0), law)


def test_fit_recovers_the_law_from_oblong_tiles(designs):
    tiles = CellSet(np.concatenate([designs.nominal, designs.nominal[::-1]], axis=2), periodic=False)
    data = TrainingSet.of(model_of(LAW).sample(tiles, 32), None, None)
    assert_close(fit_baseline("grf", data, device="cpu").law, LAW)


def test_flawless_cells_are_reproduced(designs):
    cells = replace(designs, fabricated=designs.nominal, design=np.arange(len(designs.nominal)))
    model = fit_baseline("grf", TrainingSet.of(cells, None, 32), device="cpu")
    assert (model.sample(designs, 1).fabricated != designs.nominal).mean() < 1e-3


def test_matching_corrects_a_wrong_offset(designs):
    def area(cells):
        return cells.mean(axis=(1, 2))[:, None]

    def mismatch(sampled, true):
        return stats.wasserstein_distance(sampled[:, 0], true[:, 0])

    start = LAW.model_copy(update={"offset": 0.0})
    found = matched_law(start, model_of(LAW).sample(designs, 64), area, mismatch, 1)
    assert found.offset == pytest.approx(LAW.offset, abs=0.12)


def test_fit_beats_the_likelihood_where_the_printer_is_no_gaussian_field(designs):
    cells = synthesize(designs, "paper-target", 32, block_size=1, device="cpu")

    def distance(model):
        sampled = model.sample(designs, 32, seed=9)
        return np.mean([score_cells(sampled.cells_of(index), cells.cells_of(index)).distance for index in range(6)])

    fitted = fit_baseline("grf", TrainingSet.of(cells, None, 32), device="cpu")
    assert distance(fitted) < 0.9 * distance(model_of(likeliest_law(cells, 0)))
