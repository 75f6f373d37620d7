from math import comb

import numpy as np
import pytest
from scipy import ndimage

from .shapes import LOPSIDED, canvas_of, canvas_with, change, draws_for, operate, window


def test_free_form_reads_the_lattice_backwards_through_the_bernstein_sum():
    canvas, sigmas, lattices = canvas_of(LOPSIDED[:, 5:], 3), [6.0, 30.0, 2.0], [6, 3, 2]
    deformed = window(operate("free_form", canvas, sigma=sigmas, points=lattices))
    positions = np.mgrid[:32, :27].astype(float)
    u, v = positions[0] / 31, positions[1] / 26
    for cell, (sigma, points) in enumerate(zip(sigmas, lattices, strict=True)):
        moves, degree = sigma * draws_for(3).normal("moves", 2, points, points)[cell].numpy(), points - 1
        sources = positions.copy()
        for i, j in np.ndindex(points, points):
            weight = comb(degree, i) * u**i * (1 - u) ** (degree - i) * comb(degree, j) * v**j * (1 - v) ** (degree - j)
            sources -= weight * moves[:, i, j, None, None]
        expected = ndimage.map_coordinates(window(canvas)[cell], sources, order=1, mode="grid-wrap")
        np.testing.assert_allclose(deformed[cell], expected, atol=1e-4)


def test_wobble_has_its_amplitude_and_length_and_independent_directions():
    down, right = (
        change("wobble", canvas_with(ramp, 100), amplitude=1.5, length=3)
        for ramp in (lambda rows, columns: rows, lambda rows, columns: columns)
    )
    for moves in (down, right):
        assert moves.std() == pytest.approx(1.5, rel=0.04)
        assert np.mean(moves[:, 3:] * moves[:, :-3]) / moves.var() == pytest.approx(np.exp(-0.5), abs=0.03)
    assert abs(np.mean(down * right)) / 1.5**2 < 0.06


@pytest.mark.parametrize(
    ("given", "centre", "radius"),
    [
        ({"right": 2.5}, (0, 8.5), 4),
        ({"up": 3}, (-3, 6), 4),
        ({"turn": 30}, (-3, 27**0.5), 4),
        ({"scale": 1.5}, (0, 9), 6),
        ({"turn": -30, "scale": 1.5, "right": -5, "up": 1}, (3.5, 1.5 * 27**0.5 - 5), 6),
    ],
)
def test_misalignment_scales_and_turns_anticlockwise_then_shifts(given, centre, radius):
    disc = canvas_with(lambda rows, columns: 4 - np.hypot(rows, columns - 6))
    cell = operate("misalign", disc, **given).cells()[0].numpy()
    assert np.subtract(ndimage.center_of_mass(cell), 15.5) == pytest.approx(centre, abs=0.2)
    assert (cell.sum() / np.pi) ** 0.5 == pytest.approx(radius, abs=0.15)


def test_no_misalignment_changes_nothing():
    canvas = canvas_of(LOPSIDED[3:])
    np.testing.assert_allclose(operate("misalign", canvas).field, canvas.field, atol=1e-4)
