import numpy as np
import pytest

from gust_train.evaluation import features
from gust_train.evaluation.neighbours import copied_shares, density_and_coverage, perfect_coverage


def plain_density_and_coverage(sampled, true):
    radii = [sorted(np.linalg.norm(cell - other) for other in true)[5] for cell in true]
    within = [
        [np.linalg.norm(cell - each) < radius for each in sampled] for cell, radius in zip(true, radii, strict=True)
    ]
    return sum(map(sum, within)) / (5 * len(sampled)), np.mean([any(row) for row in within])


def noise(count, seed, share=0.5):
    return (np.random.default_rng(seed).random((count, 16, 16)) < share).astype(np.uint8)


@pytest.mark.parametrize(("samples", "cells"), [(40, 6), (7, 50)])
def test_density_and_coverage_follow_their_definitions(samples, cells):
    generator = np.random.default_rng(0)
    sampled, true = generator.normal(0.5, 1.3, (samples, 4)), generator.normal(size=(cells, 4))
    assert density_and_coverage(sampled, true) == pytest.approx(plain_density_and_coverage(sampled, true))


def test_perfect_coverage_has_its_published_limit():
    assert perfect_coverage(10_000, 10_000) == pytest.approx(0.969, abs=5e-4)
    assert perfect_coverage(1, 20) == pytest.approx(5 / 20)


@pytest.mark.parametrize("kinds", [1, 3, 10_000])
@pytest.mark.parametrize(("samples", "cells"), [(12, 60), (60, 9)])
def test_a_perfect_model_scores_the_floor_however_many_cells_are_identical(kinds, samples, cells):
    generator, shapes = np.random.default_rng(1), features.pixels(noise(kinds, 0))
    scores = [
        density_and_coverage(*(shapes[generator.integers(kinds, size=count)] for count in (samples, cells)), seed)
        for seed in range(200)
    ]
    density, coverage = np.mean(scores, 0)
    assert density == pytest.approx(1, abs=0.06)
    assert coverage == pytest.approx(perfect_coverage(samples, cells), abs=0.03)


def test_one_wrong_pixel_misses_identical_cells():
    true = np.repeat(features.pixels(noise(1, 0)), 10, 0)
    sampled = true.copy()
    sampled[:, 0] = 1 - sampled[:, 0]
    assert density_and_coverage(sampled, true) == (0, 0)


def test_a_shift_of_two_pixels_ruins_pixel_coverage_and_leaves_that_of_spectra():
    sampled, true = noise(1, 0) ^ noise(40, 1, 0.03), noise(1, 0) ^ noise(40, 2, 0.03)

    def scores(describe, cells):
        return density_and_coverage(describe(cells), describe(true))

    shifted = np.roll(sampled, (2, -2), (1, 2))
    assert scores(features.pixels, sampled)[1] > 0.8
    assert scores(features.pixels, shifted) == (0, 0)
    assert scores(features.spectrum, shifted) == scores(features.spectrum, sampled)
    assert scores(features.spectrum, sampled)[1] > 0.8
    assert scores(features.spectrum, noise(1, 5) ^ noise(40, 1, 0.03)) == (0, 0)


@pytest.mark.parametrize("size", [8, 30, 70])
def test_the_embedding_keeps_clusters_apart_and_identical_cells_together(size):
    count = 2 * size
    cells = np.repeat(noise(2, 0), size, 0) ^ noise(count, 1, 0.04)
    points = features.embedding(np.concatenate([cells, cells[:3]]), seed=0)
    assert points.shape == (count + 3, 3)
    np.testing.assert_array_equal(points[count:], points[:3])
    nearest = np.linalg.norm(points[:count, None] - points[:count], axis=2).argsort(1)[:, 1]
    np.testing.assert_array_equal(nearest // size, np.arange(count) // size)


@pytest.mark.parametrize("kinds", [1, 4, 5])
def test_a_few_distinct_cells_are_embedded(kinds):
    points = features.embedding(np.tile(noise(kinds, 0), (3, 1, 1)), seed=0)
    assert len(np.unique(points, axis=0)) == kinds


def test_copies_are_found_even_if_inexact_and_narrow_models_are_not_accused():
    design = noise(1, 0)
    training, fresh = design ^ noise(10, 1, 0.1), design ^ noise(20, 2, 0.1)

    def shares(sampled, training=training):
        return copied_shares(features.pixels(sampled), features.pixels(training))

    assert shares(fresh) == shares(design) == (0, 0)
    assert shares(np.concatenate([fresh, training[:5] ^ noise(5, 3, 0.01)])) == (0.2, 0)
    assert shares(design, np.repeat(design, 4, 0)) == (0, 0)
    assert shares(training, training[[0, 0, 1, 2]]) == (0.2, 0.5)
