import numpy as np
import pytest
import torch
from scipy import ndimage

from gust_train.baselines.morphology import MorphologyLaw, MorphologyModel, dilated, eroded
from gust_train.fitting.baselines import fit_baseline
from gust_train.fitting.training_set import TrainingSet
from gust_train.geometry.cellset import CellSet


def model_of(*values):
    law = MorphologyLaw(**dict(zip(MorphologyLaw.model_fields, values, strict=True)))
    return MorphologyModel.of(law, torch.device("cpu"), resolution=32)


def fitted(cells):
    return fit_baseline("morphology", TrainingSet.of(cells, None, 32), device="cpu").law


@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize("size", [1, 2, 3, 4, 7])
@pytest.mark.parametrize(
    ("operate", "oracle", "solid"), [(dilated, ndimage.maximum_filter, 0.03), (eroded, ndimage.minimum_filter, 0.97)]
)
def test_agrees_with_scipy(operate, oracle, solid, size, periodic):
    design = (np.random.default_rng(0).random((20, 27)) < solid).astype(np.uint8)
    origins = (0, 0) if size % 2 else (0, -1)
    mode = "wrap" if periodic else "nearest"
    expected = [oracle(design, size, mode=mode, origin=(row, column)) for row in origins for column in origins]
    np.testing.assert_array_equal(operate(design[None], size, periodic)[0], expected)


def test_an_even_kernel_shifts_nothing_on_average():
    square = np.pad(np.ones((8, 8), np.uint8), 12)
    cells = model_of(2, 2, 1, 0).sample(CellSet(square), 400).fabricated
    assert (cells.sum(axis=(1, 2)) == 81).all()
    assert ndimage.center_of_mass(cells.mean(0)) == pytest.approx((15.5, 15.5), abs=0.1)


@pytest.mark.parametrize("values", [(3, 2, 0.5, 0.3), (6, 3, 0.2, 0.2), (2, 4, 0.15, 0.85)])
def test_fit_recovers_the_law(designs, values):
    law = fitted(model_of(*values).sample(designs, 64))
    assert tuple(law.model_dump().values()) == pytest.approx(values, abs=0.07)


@pytest.mark.parametrize("copies", [1, 12])
def test_fit_finds_the_size_under_noise(designs, copies):
    cells = model_of(5, 2, 1, 0).sample(designs, copies)
    flips = np.random.default_rng(0).random(cells.fabricated.shape) < 0.1
    law = fitted(CellSet(cells.nominal, cells.fabricated ^ flips, cells.design))
    assert (law.dilation_size, law.dilation_share) == (5, 1)
