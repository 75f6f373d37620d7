from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import ndimage, special

import gust_train as gust
from gust_train.diffusion.probit_regression import UNITS, ProbitRegression
from gust_train.diffusion.sketch import SketchLaw
from gust_train.diffusion.surroundings import ISOTROPIC, SIZE, surroundings
from gust_train.fitting.sketching import fit_sketch
from gust_train.geometry.distance import signed_distance
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas

CPU = torch.device("cpu")
PRINTED, NEW = gust.designs(8, seed=5), gust.designs(4, seed=6)
NOISE = 0.05


def dose(designs):
    """A closed form that is none of the features: two blurs of other widths, less a threshold."""
    near, far = (ndimage.gaussian_filter(1.0 * designs, (0, sigma, sigma), mode="wrap") for sigma in (1.3, 4.2))
    return 0.6 * near + 0.4 * far - 0.35


def exposed(designs, copies, shift=0):
    random, design = np.random.default_rng(0), np.arange(len(designs.nominal)).repeat(copies)
    cells = dose(designs.nominal)[design] > NOISE * random.normal(size=(len(design), 64, 64))
    moved = [np.roll(cell, random.integers(-shift, shift + 1, 2), (0, 1)) for cell in cells]
    return replace(designs, fabricated=np.array(moved, np.uint8), design=design)


@pytest.fixture(scope="module")
def law():
    return fit_sketch(exposed(PRINTED, 16), seed=0)[0]


def sketches(law, designs, periodic=True):
    canvas = Canvas.around(designs, CPU, periodic=periodic)
    return law.reshaping.applied(canvas)


def test_chances_on_unseen_designs_match_the_closed_form(law):
    chances = torch.special.ndtr(law.reshaping.probits(torch.from_numpy(signed_distance(NEW.nominal)))).numpy()
    true = special.ndtr(dose(NEW.nominal) / NOISE)
    uncertain = (true > 0.02) & (true < 0.98)
    assert np.abs(chances - true)[uncertain].mean() < 0.03
    assert np.abs(chances - true)[~uncertain].mean() < 0.002


def test_cells_that_lie_pixels_apart_are_carried_back_first():
    law, _ = fit_sketch(exposed(PRINTED, 12, shift=3), seed=0)
    true = dose(NEW.nominal) > 0
    assert np.sum(sketches(law, NEW.nominal).cells().numpy() != true) < 0.3 * np.sum(NEW.nominal != true)
    assert law.reshaping.scatter < 0.8


def test_far_from_the_edge_the_field_is_a_distance(law):
    reshaped = sketches(law, NEW.nominal)
    field, exact = reshaped.window(reshaped.field).numpy(), signed_distance(reshaped.cells().numpy())
    far = (np.abs(exact) > 3) & (np.abs(exact) < 10)
    assert np.abs(field - exact)[far].mean() < 0.4


def test_a_layout_is_reshaped_as_the_lattice_that_it_shows(law):
    lattice = sketches(law, np.tile(NEW.nominal[:1], (1, 3, 3)), periodic=False).cells()[:, 64:128, 64:128]
    assert (lattice != sketches(law, NEW.nominal[:1]).cells()).sum() <= 4


def test_the_law_is_stored_whole(law):
    canvas, streams = Canvas.around(NEW.nominal, CPU), Streams.named(["a", "b"], CPU)
    first, second = (
        each.draw(canvas, torch.tensor([0, 3]), streams) for each in (law, SketchLaw.restore(law.tensors()))
    )
    assert torch.equal(first.field, second.field)


def test_isotropic_features_turn_and_shift_with_the_design():
    field = torch.from_numpy(signed_distance(NEW.nominal))
    plain, turned = surroundings(field), surroundings(field.mT.flip(1).roll(9, 2))
    assert plain.shape[-1] == SIZE
    expected = plain.transpose(1, 2).flip(1).roll(9, 2)
    torch.testing.assert_close(turned[..., :ISOTROPIC], expected[..., :ISOTROPIC], atol=1e-4, rtol=0)


def test_the_written_gradient_is_autograds():
    random = torch.Generator().manual_seed(0)
    features, nuisances = (0.3 * torch.randn(50, size, generator=random) for size in (SIZE, 3))
    regression = ProbitRegression(features, nuisances, 2, torch.rand(50, generator=random), torch.full((50,), 3.0))
    weights = (0.2 * torch.randn(2 * (SIZE + UNITS) + SIZE * UNITS + 5, generator=random)).requires_grad_()
    (expected,) = torch.autograd.grad(regression._cost(weights, torch.zeros(())), weights)
    torch.testing.assert_close(regression._scoring(weights.detach())[0].float(), expected, atol=1e-3, rtol=1e-3)


def test_perfect_copies_leave_new_designs_as_they_are():
    law, _ = fit_sketch(replace(PRINTED, fabricated=PRINTED.nominal.repeat(2, 0), design=np.arange(16) // 2), seed=0)
    np.testing.assert_array_equal(sketches(law, NEW.nominal).cells(), NEW.nominal)


def test_one_cell_of_one_design_does_not_wreck_other_designs():
    law, _ = fit_sketch(exposed(PRINTED.select(0), 1), seed=0)
    true = dose(NEW.nominal) > 0
    assert np.sum(sketches(law, NEW.nominal).cells().numpy() != true) < np.sum(NEW.nominal != true)


@pytest.mark.parametrize(("design", "cell"), [(0, 0), (1, 1), (1, 0)])
def test_cells_without_an_edge_give_a_finite_law(design, cell):
    law, _ = fit_sketch(gust.CellSet(np.full((32, 32), design), np.full((2, 32, 32), cell)), seed=0)
    assert all(values.isfinite().all() for values in law.tensors().values())
