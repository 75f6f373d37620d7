from dataclasses import replace

import numpy as np
import pytest
import torch

import gust_train as gust
from gust_train.diffusion.distortion import ORDERS, SIZE, DistortionLaw, distorted, legendre
from gust_train.diffusion.distortion_fit import fit_distortion
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas

CPU = torch.device("cpu")
DESIGNS = gust.designs(8, seed=5)


def fitted(*steps, copies=12):
    cells = gust.synthesize(DESIGNS, {"steps": list(steps)}, copies, block_size=1)
    return cells, *fit_distortion(cells, seed=0)


def test_the_basis_is_numpys_legendre_polynomials_at_unit_rms():
    expected = np.polynomial.legendre.legvander(np.linspace(-1, 1, 64), ORDERS - 1) * np.sqrt(2 * np.arange(ORDERS) + 1)
    np.testing.assert_allclose(legendre(torch.arange(64.0), 64), expected, atol=1e-5)


def test_constant_terms_shift_the_lattice_down_and_right():
    distortion = torch.zeros(1, SIZE)
    distortion[0, 0], distortion[0, ORDERS**2] = 3, 25
    moved = distorted(Canvas.around(DESIGNS.nominal[:1], CPU), distortion).cells()
    np.testing.assert_array_equal(moved, np.roll(DESIGNS.nominal[:1], (3, 25), (1, 2)))


def test_draws_have_the_laws_mean_and_covariance():
    factor = torch.randn(SIZE, SIZE, generator=torch.Generator().manual_seed(0)) / SIZE**0.5
    draws = DistortionLaw(torch.ones(SIZE), factor).draw(Streams.named(["law"], CPU).at(torch.arange(20_000)))
    np.testing.assert_allclose(draws.mean(0), 1, atol=0.04)
    np.testing.assert_allclose(draws.T.cov(), factor @ factor.T, atol=0.06)


def test_free_form_deformation_is_recovered():
    cells, law, draws = fitted({"op": "free_form", "sigma": 6})
    # The mean of the squared Bernstein weights of degree n is 4^n / ((2n + 1) C(2n, n)) along each axis.
    assert law.rms_displacement == pytest.approx(6 * 4**5 / (11 * 252), rel=0.12)
    bent = distorted(Canvas.around(cells.nominal, CPU)[torch.from_numpy(cells.design)], draws[:, 0]).cells().numpy()
    assert np.mean(bent != cells.fabricated) < 0.2 * np.mean(cells.nominal[cells.design] != cells.fabricated)


def test_a_mean_shift_and_scatter_of_growth_are_told_apart():
    _, law, draws = fitted(
        {"op": "smooth"},
        {"op": "grow", "amount": {"mean": 0.8, "std": 0.3}},
        {"op": "rough_noise", "amplitude": 0.3},
        {"op": "misalign", "right": 1.3},
    )
    assert law.mean[ORDERS**2] == pytest.approx(1.3, abs=0.1)
    assert law.factor[-1].norm() == pytest.approx(0.3, rel=0.3)
    assert law.rms_displacement < 0.15
    assert law.mean[-1] == pytest.approx(0.8, abs=0.15)
    assert draws[..., -1].mean() == pytest.approx(float(law.mean[-1]), abs=0.05)


def test_perfect_copies_have_no_distortion():
    cells = replace(DESIGNS, fabricated=DESIGNS.nominal.repeat(3, 0), design=np.arange(24) // 3)
    law, draws = fit_distortion(cells, seed=0)
    assert law.rms_displacement < 0.05
    assert draws.abs().max() < 0.2


@pytest.mark.parametrize(("design", "cell"), [(0, 0), (1, 1), (1, 0)])
def test_cells_without_an_edge_give_a_finite_law(design, cell):
    law, draws = fit_distortion(gust.CellSet(np.full((64, 64), design), np.full((2, 64, 64), cell)), seed=0)
    assert all(values.isfinite().all() for values in (law.mean, law.factor, draws))
