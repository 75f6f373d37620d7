import numpy as np
import pytest
import torch
from scipy import ndimage, stats

from .shapes import BAND, COLUMNS, RADIUS, ROWS, canvas_of, canvas_with, change, operate


def fitted_dents(dents):
    """The centre, covariance and depth of the Gaussian through each dent, which must fit it exactly."""
    rows, columns = np.mgrid[-16:48, -16:48]
    for dent in dents:
        r, c = rows[dent > 0.05], columns[dent > 0.05]
        terms, logs = np.stack([r**0, r, c, r * r, r * c, c * c], axis=1), np.log(dent[dent > 0.05])
        weights = np.linalg.lstsq(terms, logs)[0]
        np.testing.assert_allclose(terms @ weights, logs, atol=1e-3)
        covariance = np.linalg.inv(-np.array([[2 * weights[3], weights[4]], [weights[4], 2 * weights[5]]]))
        centre = covariance @ weights[1:3]
        yield centre, covariance, np.exp(weights[0] + weights[1:3] @ centre / 2)


def test_a_hole_is_the_papers_gaussian_dent_seeded_evenly_in_the_solid():
    canvas = canvas_of(BAND, 200)
    dents = (canvas.field - operate("holes", canvas, depth=7, size=3, size_std=0.5).field).numpy()
    centres, covariances, depths = map(np.array, zip(*fitted_dents(dents), strict=True))
    np.testing.assert_allclose(depths, 7, rtol=1e-3)
    assert stats.kstest(centres[:, 0], stats.uniform(9.5, 12).cdf).pvalue > 0.01
    assert stats.kstest(centres[:, 1], stats.uniform(-0.5, 32).cdf).pvalue > 0.01
    sizes = np.sqrt(covariances.diagonal(axis1=1, axis2=2))
    assert stats.kstest(sizes.ravel(), stats.norm(3, 0.5).cdf).pvalue > 0.01
    assert abs(np.corrcoef(sizes.T)[0, 1]) < 0.2
    assert stats.kstest(covariances[:, 0, 1] / sizes.prod(axis=1), stats.uniform(-0.8, 1.6).cdf).pvalue > 0.01


def test_each_cell_gets_its_own_number_of_strikes():
    canvas, counts = canvas_of(RADIUS < 8, 4), [0, 1, 2.6, 9]
    volumes = -change("holes", canvas, count=counts, depth=1, size=2, size_std=0).sum(axis=(1, 2))
    # A skew of up to 0.8 leaves a dent at least 0.6 of a round one's volume.
    round_dents = volumes / (2 * np.pi * 4)
    assert (round_dents <= np.round(counts) * 1.001).all()
    assert (round_dents >= np.round(counts) * 0.6).all()


def test_pores_are_discs_of_the_stated_radii_however_deep_they_lie():
    canvas = canvas_of(RADIUS >= 0, 100)
    voids = (operate("pores", canvas, radius=5).field <= 0).sum((1, 2))
    assert stats.kstest((voids / np.pi).sqrt(), stats.uniform(3, 4).cdf).pvalue > 0.01


def test_particles_are_centred_on_the_edge_and_only_add():
    canvas = canvas_of(BAND, 100)
    after = operate("particles", canvas, radius=3).field
    assert (after >= canvas.field).all()
    added = (after > 0) & (canvas.field <= 0)
    assert added.sum((1, 2)).float().mean() == pytest.approx(np.pi / 2 * (9 + 2.4**2 / 12), rel=0.15)
    assert canvas.field[added].min() > -5.2


def pieces(field):
    return [ndimage.label(cell, np.ones((3, 3)))[1] for cell in field > 0]


@pytest.mark.parametrize("degrees", [0, 20, 45, 90, 135])
@pytest.mark.parametrize("thickness", [2, 5, 9])
@pytest.mark.parametrize(("name", "sign"), [("breaks", 1), ("bridges", -1)])
def test_a_break_severs_a_strut_and_a_bridge_joins_a_gaps_sides(name, sign, degrees, thickness):
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    canvas = canvas_with(lambda rows, columns: sign * (thickness / 2 - abs(rows * cosine + columns * sine - 0.1)), 8)
    before, after = sign * canvas.field, sign * operate(name, canvas, width=2.5).field
    assert (pieces(before), pieces(-before)) == ([1] * 8, [2] * 8)
    assert (pieces(after), pieces(-after)) == ([2] * 8, [1] * 8)
    assert ((before > 0) & (after <= 0)).sum() / 8 == pytest.approx(2.5 * thickness, rel=0.25)


def test_breaks_spare_struts_that_are_too_thick():
    canvas = canvas_of(BAND | (abs(ROWS - 2) <= 1), 20)
    cells = operate("breaks", canvas, thinner_than=6).cells().numpy()
    assert cells[:, BAND].all()
    assert not cells[:, 1:4].all(axis=(1, 2)).any()


def test_a_cell_with_no_place_for_a_defect_is_left_alone():
    canvas = canvas_of(abs(COLUMNS - 15.5) < 8, 2)
    assert torch.equal(operate("bridges", canvas, count=3, narrower_than=10).field, canvas.field)
