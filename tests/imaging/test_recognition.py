import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gust_train as gust
from gust_train.geometry.distance import signed_distance
from gust_train.imaging.pose import Pose, orientation_matrix, oriented, pixel_centres
from gust_train.imaging.recognition import Library

from .simple_camera import assert_faithful, inner, only_reading, snapshot

Y, X = np.abs(np.mgrid[:64, :64] - 31.5)
CROSSES = np.array(
    [(a > X) | (b > Y) | (np.hypot(X, Y) < r) for a, b in [(3, 3), (3, 8), (9, 9), (6, 12)] for r in (0, 18, 22, 26)]
)
HOOK = CROSSES[0].copy()
HOOK[8:14, 32:54] = HOOK[8:22, 48:54] = True


def copies(cell, count=9):
    return np.repeat(cell[None], count, axis=0).astype(np.uint8)


@pytest.fixture(scope="module")
def library(designs):
    return Library(designs)


@given(st.integers(0, 15), st.integers(0, 7), st.sampled_from([-1, 0, 1, 2]), st.integers(-3, 3))
def test_a_design_is_known_grown_shifted_and_turned(designs, library, index, orientation, growth, shift):
    upright = np.roll(signed_distance(designs.nominal[index]) > -growth, shift, 1).astype(np.float32)
    seen = oriented(upright, orientation)
    best = library.matches(seen, 0, False, None, False)[0]
    assert best.design == index and best.growth == pytest.approx(growth, abs=0.5)
    aligned = np.roll(oriented(seen, best.orientation), -np.round(64 * best.shift[::-1]).astype(int), (0, 1))
    assert np.mean(aligned == np.roll(upright, -shift, 1)) > 0.97


@given(st.integers(0, 7), st.floats(-0.1, 0.2))
def test_points_turn_as_pictures_do_and_come_back_through_the_lens(orientation, lens):
    points = pixel_centres(2, 4).astype(float)
    assert np.allclose(oriented(points, orientation, (0, 1)) @ orientation_matrix(orientation).T, points)
    flat = Pose.of_corners((800, 600), np.array([(90, 60), (700, 30), (720, 560), (60, 500.0)]), 2)
    pose = Pose(flat.size, flat.homography, lens)
    assert np.allclose(pose.to_block(pose.to_photo(points)), points, atol=1e-5)


def test_similar_designs_are_told_apart_despite_growth():
    chosen = {1: 2, 2: -1, 5: 1, 10: 2, 12: -1, 15: 1}
    cells = [copies(signed_distance(CROSSES[index]) > -growth) for index, growth in chosen.items()]
    photos = [snapshot(each, size=(500, 500), seed=seed) for seed, each in enumerate(cells)]
    assert gust.segment(photos, CROSSES, grid=3).cells.design.tolist() == list(chosen)


@pytest.mark.parametrize("orientation", range(8))
def test_without_a_mark_a_clearly_better_turn_or_mirror_image_is_taken(orientation):
    photo = oriented(snapshot(copies(HOOK), size=(500, 500)), orientation)
    assert_faithful(gust.segment(photo, HOOK, grid=3).cells.fabricated, copies(HOOK, 1))


def test_without_a_mark_up_in_the_photo_is_up(designs, print_of):
    true = print_of(2, "paper-source")
    result = gust.segment(np.rot90(snapshot(true, turn=-20)), designs)
    assert only_reading(result).orientation == "as in the photo"
    turned = np.rot90(np.rot90(inner(true).reshape(3, 3, 64, 64), axes=(2, 3))).reshape(9, 64, 64)
    assert_faithful(result.cells.fabricated, turned)


def test_of_two_designs_that_are_turns_of_each_other_the_upright_one_is_taken():
    pair = np.array([np.rot90(CROSSES[4]), CROSSES[4]])
    assert gust.segment(snapshot(copies(CROSSES[4]), size=(500, 500)), pair, grid=3).cells.design.tolist() == [1]


def test_blocks_that_match_no_design_or_two_are_reported_and_the_rest_go_on(designs):
    thin, thick, between = ((width > X) | (width > Y) for width in (5, 7, 6))
    known = gust.CellSet([thin, thick, designs.nominal[0]], name=["thin", "thick", "other"])
    photos = [snapshot(copies(cell), size=(500, 500)) for cell in (designs.nominal[11], between, designs.nominal[0])]
    result = gust.segment(photos, known, grid=3)
    assert result.cells.design.tolist() == [2]
    assert result.problems[0].startswith("photo-1: It matches no design")
    assert result.problems[1].startswith("photo-2: It matches two designs") and "'thick'" in result.problems[1]


def test_a_design_that_is_listed_twice_is_reported_and_goes_to_the_first():
    result = gust.segment(snapshot(copies(HOOK), size=(500, 500)), [CROSSES[3], HOOK, HOOK], grid=3)
    assert result.cells.design.tolist() == [1] and "two designs with the same pixels" in result.problems[0]
