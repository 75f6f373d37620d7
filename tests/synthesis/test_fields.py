import numpy as np
import pytest
import torch
from scipy import ndimage

from gust_train.synthesis.fields import gaussian_blur, gradient, redistanced, window_blur

from .shapes import canvas_with, streams_for

VALUES = streams_for(3).normal("values", 40, 45)


def test_blur_matches_scipy_with_a_sigma_for_each_cell_and_axis():
    across, down = [0.0, 0.4, 3.0], [1.5, 0.4, 0.7]
    blurred = gaussian_blur(VALUES, torch.tensor(across), torch.tensor(down))
    for values, result, sigma in zip(VALUES, blurred, zip(down, across, strict=True), strict=True):
        np.testing.assert_allclose(result, ndimage.gaussian_filter(values, sigma, mode="wrap", truncate=6), atol=1e-5)


def test_window_blur_averages_only_the_pixels_that_there_are():
    total, weight = (
        ndimage.gaussian_filter(values, 2, mode="constant", truncate=6) for values in (VALUES[0], np.ones((40, 45)))
    )
    np.testing.assert_allclose(window_blur(VALUES, 2, margin=3)[0], (total / weight)[3:-3, 3:-3], atol=1e-5)


def test_gradient_is_sobel():
    for axis, slope in enumerate(gradient(VALUES)):
        np.testing.assert_allclose(slope[0], ndimage.sobel(VALUES[0], axis, mode="nearest") / 8, atol=1e-5)


@pytest.mark.parametrize("slope", [0.2, 5])
def test_redistancing_recovers_the_distance_to_a_circle(slope):
    distance = canvas_with(lambda rows, columns: 12.3 - np.hypot(rows, columns)).field
    result = redistanced(slope * distance, 9)
    assert torch.equal(result > 0, distance > 0)
    assert (result - distance)[distance.abs() < 8].abs().max() < 0.3
    assert (result - distance)[(distance.abs() > 2) & (distance.abs() < 8)].abs().max() < 0.1
    assert result[distance.abs() > 9.1].abs().min() >= 9
