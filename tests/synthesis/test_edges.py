import numpy as np
import pytest
from scipy import ndimage

from .shapes import BAND, COLUMNS, CROSS, LOPSIDED, RADIUS, ROWS, canvas_of, canvas_with, change, operate, window


def facing(degrees, copies=1):
    """A straight edge through the centre, whose outward normal is so many degrees anticlockwise from the right."""
    angle = np.radians(degrees)
    return canvas_with(lambda rows, columns: rows * np.sin(angle) - columns * np.cos(angle), copies)


@pytest.mark.parametrize("amount", [-2, 3])
def test_growth_moves_each_edge_by_its_amount(amount):
    cell = operate("grow", canvas_of(BAND), amount=amount).cells()[0]
    np.testing.assert_array_equal(cell, abs(ROWS - 15.5) < 6 + amount)


@pytest.mark.parametrize(("name", "sign"), [("dilate", 1), ("erode", -1)])
@pytest.mark.parametrize("radius", [1, 2, 4])
def test_dilation_and_erosion_lie_between_scipys_for_discs_half_a_pixel_apart(name, sign, radius):
    cell = operate(name, canvas_of(LOPSIDED), radius=radius).cells()[0].numpy()
    grown, source = (cell, LOPSIDED) if sign > 0 else (~cell, ~LOPSIDED)
    inner, outer = (
        ndimage.maximum_filter(source, footprint=np.hypot(*np.mgrid[-5:6, -5:6]) <= reach, mode="wrap")
        for reach in (radius, radius + 0.5)
    )
    assert (inner <= grown).all()
    assert (grown <= outer).all()


@pytest.mark.parametrize(("first", "second", "solid"), [("erode", "dilate", True), ("dilate", "erode", False)])
def test_opening_removes_thin_struts_and_closing_thin_gaps(first, second, solid):
    canvas = canvas_of((BAND | (ROWS < 2)) == solid)
    result = operate(second, operate(first, canvas, radius=2.2), radius=2.2)
    np.testing.assert_array_equal(result.cells()[0], solid == BAND)


def test_smoothing_filters_the_periodic_field():
    canvas = canvas_of(LOPSIDED)
    expected = ndimage.gaussian_filter(window(canvas)[0], 2, mode="wrap", truncate=6)
    np.testing.assert_allclose(window(operate("smooth", canvas, sigma=2))[0], expected, atol=1e-4)


@pytest.mark.parametrize(("sigma", "stretch", "level"), [(0, 1, 0.5), (2, 1, 0.5), (1.5, 4, 0.2), (3, 0.5, 0.7)])
def test_blur_keeps_what_exceeds_the_level(sigma, stretch, level):
    sigmas = (sigma / stretch**0.5, sigma * stretch**0.5)
    dose = ndimage.gaussian_filter(LOPSIDED.astype(float), sigmas, mode="wrap", truncate=6)
    cell = operate("blur", canvas_of(LOPSIDED), sigma=sigma, stretch=stretch, level=level).cells()[0].numpy()
    clear = abs(dose - level) > 1e-3
    np.testing.assert_array_equal(cell[clear], dose[clear] > level)


@pytest.mark.parametrize("degrees", [0, 30])
def test_blur_leaves_the_distance_to_a_straight_edge(degrees):
    assert abs(change("blur", facing(degrees), sigma=2))[0, RADIUS < 5].max() < 0.1


@pytest.mark.parametrize("degrees", range(0, 360, 45))
def test_directional_growth_follows_the_way_that_an_edge_faces(degrees):
    right, up = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    shares = {"horizontal": right**2, "vertical": up**2, "diagonal": 2 * right * up, "underside": min(up, 0) ** 2}
    for name, share in shares.items():
        np.testing.assert_allclose(change("directional_growth", facing(degrees), **{name: 2}), 2 * share, atol=1e-3)


def test_directional_growth_can_remove_a_strut_without_leaving_its_ridge():
    strut = canvas_of(abs(COLUMNS - 15) <= 1)
    assert not operate("directional_growth", strut, horizontal=-1.6).cells().any()


def test_neighbourhood_growth_follows_the_solid_share_nearby():
    share = ndimage.gaussian_filter(CROSS.astype(float), 3, mode="wrap", truncate=6)
    growth = change("neighbourhood_growth", canvas_of(CROSS), amount=2, reach=3)[0]
    np.testing.assert_allclose(growth, 2 * (2 * share - 1), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "correlation", "tolerance"),
    # The pixel grid cuts off the rough spectrum's tail, which raises the correlation a little.
    [("smooth_noise", lambda r: np.exp(-(r**2) / 2), 0.03), ("rough_noise", lambda r: np.exp(-r), 0.07)],
)
@pytest.mark.parametrize(("stretch", "across", "down"), [(1, 4, 4), (4, 8, 2)])
def test_noise_has_its_amplitude_and_correlation_lengths(name, correlation, tolerance, stretch, across, down):
    noise = change(name, facing(0, 200), amplitude=0.7, length=4, stretch=stretch)
    assert noise.mean() == pytest.approx(0, abs=0.04)
    assert noise.std() == pytest.approx(0.7, rel=0.04)
    for lengths in (1, 2):
        for values, lag in ((noise, lengths * down), (noise.swapaxes(1, 2), lengths * across)):
            measured = np.mean(values[:, lag:] * values[:, :-lag]) / noise.var()
            assert measured == pytest.approx(correlation(lengths), abs=tolerance)


@pytest.mark.parametrize(("angle", "across"), [(0, ROWS), (90, COLUMNS), (45, (ROWS + COLUMNS) / 2**0.5)])
def test_ripple_runs_at_its_angle_with_a_random_phase(angle, across):
    ripples = change("ripple", facing(0, 100), amplitude=0.6, period=5, angle=angle).reshape(100, -1).T
    basis = np.stack([wave(2 * np.pi * across.ravel() / 5) for wave in (np.sin, np.cos)], axis=1)
    weights = np.linalg.lstsq(basis, ripples)[0]
    np.testing.assert_allclose(basis @ weights, ripples, atol=1e-3)
    np.testing.assert_allclose(np.hypot(*weights), 0.6, atol=1e-3)
    assert np.hypot(*weights.mean(axis=1)) < 0.15
