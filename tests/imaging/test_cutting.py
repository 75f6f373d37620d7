"""Cells against their truth, in photos that the package's own renderer did not make."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gust_train as gust
from gust_train.geometry.distance import signed_distance

from .simple_camera import DARK_ON_LIGHT, LIGHT_ON_DARK, assert_faithful, inner, only_reading, snapshot, tiled

RED_ON_GREEN = ((0.5, 0.07, 0.05), (0.08, 0.2, 0.05))


@pytest.mark.parametrize(
    ("index", "process", "grid", "camera"),
    [
        (0, "resin", 5, {"beyond": 0.03}),
        (1, "filament", 3, {"frame": 0, "shades": LIGHT_ON_DARK}),
        (2, "paper-source", 7, {"frame": 8, "shades": RED_ON_GREEN}),
        (3, "paper-source", 5, {"frame": 0, "turn": -30, "fill": 0.6}),
        (4, "filament", 5, {"frame": 90, "shades": (0.8, 0.25), "beyond": 0.9}),
        (5, "resin", 5, {"frame": 2, "skew": 0.07, "fill": 0.65}),
        (6, "filament", 7, {"slope": 0.8}),
        (7, "resin", 3, {"noise": 7, "shades": (0.3, 0.6)}),
        (9, "paper-source", 5, {"shades": (1, 0), "slope": 0, "noise": 0}),
    ],
)
def test_cells_come_back_whatever_the_frame_grid_and_light(designs, print_of, index, process, grid, camera):
    true = print_of(index, process, grid)
    result = gust.segment(snapshot(true, seed=index, **camera), designs, grid=grid)
    assert set(result.cells.design) == {index}
    assert_faithful(result.cells.fabricated, inner(true))


@settings(max_examples=8)
@given(st.integers(0, 15), st.integers(0, 40), st.floats(-35, 35), st.booleans(), st.sampled_from([-1, 1, 2]))
def test_a_uniform_growth_does_not_move_the_lattice(designs, index, frame, turn, dark, growth):
    true = np.repeat(signed_distance(designs.nominal[index])[None] > -growth, 9, axis=0).view(np.uint8)
    shades = DARK_ON_LIGHT if dark else LIGHT_ON_DARK
    photo = snapshot(true, frame=frame, turn=turn, shades=shades, size=(600, 600), fill=0.62)
    assert_faithful(gust.segment(photo, designs, grid=3, all_cells=True).cells.fabricated, true)


def test_a_ragged_rim_leaves_the_fit_to_the_cells_and_growth_still_does_not_move_it(designs):
    true = np.repeat(signed_distance(designs.nominal[11])[None] > -2, 25, axis=0).view(np.uint8)
    face = np.pad(tiled(true), 30, constant_values=1)
    for side in range(4):
        depths = 5 + 4 * np.sin(np.arange(len(face)) / (17 + 5 * side))
        np.rot90(face, side)[np.arange(len(face))[:, None] < depths] = 0
    assert_faithful(gust.segment(snapshot(face[None], frame=0), designs).cells.fabricated, inner(true))


def test_a_frameless_lattice_in_pieces_is_still_one_block(designs):
    true = np.repeat(designs.nominal[:1], 25, axis=0)
    true[:, 20:23] = true[:, :, 40:43] = 0
    assert_faithful(gust.segment(snapshot(true, frame=0), designs).cells.fabricated, inner(true))


def test_a_frame_may_differ_from_side_to_side(designs):
    true = np.repeat(designs.nominal[9][None], 25, axis=0)
    face = np.pad(tiled(true), ((8, 22), (24, 6)), constant_values=1)
    assert_faithful(gust.segment(snapshot(face[None], frame=0), designs).cells.fabricated, inner(true))


@pytest.mark.parametrize("frame", [0, 19])
def test_a_cell_that_is_out_of_place_stays_out_of_place(designs, frame):
    shifts = np.zeros((25, 2), int)
    shifts[[6, 8, 12, 17]] = (3, 0), (0, -3), (-2, 2), (-1, 1)
    true = np.array([np.roll(designs.nominal[0], shift, (0, 1)) for shift in shifts])
    assert_faithful(gust.segment(snapshot(true, frame=frame), designs).cells.fabricated, inner(true))


@pytest.mark.parametrize("shades", [DARK_ON_LIGHT, LIGHT_ON_DARK])
def test_edges_lie_at_half_intensity_in_linear_light(shades):
    """Half of the stored values would move each edge of this blurred picture by over half a pixel."""
    design = np.ones((64, 64), np.uint8)
    design[14:50, 14:50] = 0
    photo = snapshot(np.repeat(design[None], 9, axis=0), shades=shades, blur=3.2)
    result = gust.segment(photo, design, grid=3, resolution=256, max_blur=8)
    assert result.cells.fabricated.mean() == pytest.approx(design.mean(), abs=0.003)


def test_linear_photos_are_taken_as_they_are(designs, print_of):
    stored = snapshot(print_of(0), blur=1.6) / 255
    linear = np.where(stored < 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)
    assert_faithful(gust.segment(linear, designs, linear=True).cells.fabricated, inner(print_of(0)))


def test_every_block_of_a_photo_is_found_in_reading_order(designs, print_of):
    blocks = [print_of(3), print_of(0), print_of(3, seed=1)]
    cells = gust.segment(snapshot(*blocks, size=(1800, 700), fill=0.7), designs).cells
    assert cells.design[::9].tolist() == [3, 0, 3] and len(set(cells.block)) == 3
    assert_faithful(cells.fabricated, np.concatenate([inner(each) for each in blocks]))


def test_a_block_that_the_photo_cuts_off_is_reported_beside_a_whole_one(designs, print_of):
    result = gust.segment(snapshot(print_of(0), print_of(9), size=(1300, 700), turn=0)[:, :1070], designs)
    assert set(result.cells.design[:9]) == {0}
    assert result.problems or result.left_out


def test_real_photos_of_bioprinted_grids_give_nine_square_pores_each(shared_data):
    design = np.ones((64, 64), np.uint8)
    design[12:52, 12:52] = 0
    photos = sorted((shared_data / "photos").glob("bioprinted-grid-*.jpg"))
    cells = gust.segment(photos, design, grid=3, all_cells=True).cells
    assert len(cells.fabricated) == 18 and len(set(cells.block)) == 2
    for cell in cells.fabricated:
        _, _, pores, _ = cv2.connectedComponentsWithStats(1 - cell)
        _, _, width, height, area = pores[1 + pores[1:, 4].argmax()]
        assert 33 < width < 48 and 33 < height < 48 and area > 0.82 * width * height
        assert area > 0.99 * (1 - cell).sum()


def test_a_real_photo_of_a_frameless_lattice_keeps_its_grey_hinges(shared_data):
    y, x = np.mgrid[:64, :64] - 31.5
    hole = np.abs(x) ** 1.7 + np.abs(y) ** 1.7 < 20.5**1.7
    design = ~(hole | np.roll(hole, 32, (0, 1)))
    result = gust.segment(shared_data / "photos/oligomodal-metamaterial.jpg", design, grid=6, max_wall=3)
    reading = only_reading(result)
    assert reading.kept.sum() == 16 and reading.cell_pixels == pytest.approx(288, abs=3)
    assert np.mean(result.cells.fabricated == design) > 0.9
    for cell in result.cells.fabricated:
        assert cv2.connectedComponentsWithStats(cell)[2][1:, 4].max() > 0.97 * cell.sum()
