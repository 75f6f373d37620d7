"""Photos of blocks with a thickness and a mark, from the package's renderer."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import gust_train as gust
from gust_train.geometry.block import Block
from gust_train.imaging.camera import Camera
from gust_train.imaging.light import decoded
from gust_train.imaging.photos import Photo
from gust_train.imaging.rendering import FRONT_LIT, LIGHT_TABLE, Specimen, render_photo, save_photo

from .simple_camera import assert_faithful, inner, only_reading

BLOCK = Block(cell_mm=5)
CAMERA = Camera(size=(900, 800), field_mm=48, blur=0.9, noise=0.02)
SIZES = {"cell_mm": 5, "thickness_mm": 2}


def photo_of(cells, camera=CAMERA, lighting=LIGHT_TABLE, **specimen):
    return Photo(render_photo([Specimen(cells, BLOCK, **specimen)], camera, lighting), camera.focal_pixels)


def reasons_of(reading):
    return {place: reason.split(":")[0] for place, reason in np.ndenumerate(reading.reasons[1:-1, 1:-1]) if reason}


def test_a_rendered_wall_is_as_wide_as_perspective_makes_it():
    """A solid block's area, seen 10° off the vertical from far away, is its top and one side."""
    camera = Camera((600, 600), 1e5, 60, tilt=(10, 0), lens=0, vignetting=0, blur=0, noise=0)
    pixels = render_photo([Specimen(np.ones((25, 8, 8)), BLOCK, marked=False)], camera)
    covered = np.sum((0.8 - decoded(pixels[..., 0] / 255)) / 0.78) / 100
    cos, sin = np.cos(np.radians(10)), np.sin(np.radians(10))
    side = (5 + 2 * round(0.3 * 104) / 104) * 5
    assert covered == pytest.approx(side * (side * cos + 2 * sin) * cos**2, rel=0.004)


@pytest.mark.parametrize(("lighting", "turn", "face_down"), [(LIGHT_TABLE, 200, False), (FRONT_LIT, 75, True)])
def test_the_mark_turns_a_symmetric_design_upright_in_a_jpeg(designs, print_of, lighting, turn, face_down):
    true, camera = print_of(2, "filament"), replace(CAMERA, lens=0.08, vignetting=0.5, quality=80, tilt=(0.2, -0.1))
    save_photo(photo_of(true, camera, lighting, turn=turn, face_down=face_down).pixels, "photo.jpg", camera)
    result = gust.segment("photo.jpg", designs, **SIZES)
    assert_faithful(result.cells.fabricated, inner(true))
    reading = only_reading(result)
    assert reading.orientation.endswith("by the mark") and ("mirrored" in reading.orientation) == face_down
    assert reading.walls == "from the focal length and thickness"


def test_a_tilted_camera_straight_above_the_block_sees_perspective_and_no_wall(designs, print_of):
    camera = replace(CAMERA, size=(2400, 800), height_mm=600, field_mm=150, aim_mm=(52, 0), blur=0.7)
    assert_faithful(gust.segment(photo_of(print_of(0), camera), designs, **SIZES).cells.fabricated, inner(print_of(0)))


def test_cells_with_over_half_a_pixel_of_wall_are_left_out(designs, print_of):
    """At 320 mm, a wall of 2 mm shows 0.08 pixels for each millimetre from the axis."""
    photo = photo_of(print_of(3), replace(CAMERA, height_mm=320), at_mm=(3, 0))
    result = gust.segment(photo, designs, **SIZES)
    reading = only_reading(result)
    assert reasons_of(reading) == dict.fromkeys([(0, 2), (1, 2), (2, 2)], "side wall")
    assert float(reading.reasons[2, 3].split()[2]) == pytest.approx(0.64, abs=0.03)
    assert_faithful(result.cells.fabricated, print_of(3)[reading.kept.ravel()])
    assert "3 cells left out for side wall" in result.advice[0]
    assert len(gust.segment(photo, designs, max_wall=1, **SIZES).cells.fabricated) == 9


def test_without_a_focal_length_walls_are_estimated_or_said_to_be_unchecked(designs, print_of):
    near = photo_of(print_of(0), replace(CAMERA, height_mm=160), at_mm=(5, 0)).pixels
    reading = only_reading(gust.segment(near, designs))
    assert reading.walls == "estimated from the picture" and reading.kept[2, 1]
    assert {(0, 2), (1, 2), (2, 2)} <= reasons_of(reading).keys()
    far = gust.segment(photo_of(print_of(0), replace(CAMERA, height_mm=1e4)).pixels, designs)
    assert len(far.cells.fabricated) == 9 and "Side walls were not checked in 1 block" in far.advice[0]


@pytest.mark.parametrize("with_focal_length", [True, False])
def test_a_steep_view_gives_no_cells_and_says_why(designs, print_of, with_focal_length):
    photo = photo_of(print_of(0), replace(CAMERA, tilt=(9, 4), height_mm=400), turn=20)
    with pytest.raises(gust.InputError, match="9 cells left out for side wall"):
        gust.segment(photo if with_focal_length else photo.pixels, designs, **SIZES)


@pytest.mark.parametrize("lighting", [LIGHT_TABLE, FRONT_LIT])
def test_glare_and_grey_holes_leave_out_their_cells_only(designs, print_of, lighting):
    photo = photo_of(print_of(0), lighting=lighting, glare=((1.5, 1.5, 0.3),), blind=((3.5, 2.5, 0.42),))
    result = gust.segment(photo, designs, **SIZES)
    reading = only_reading(result)
    assert reasons_of(reading) == {(0, 0): "glare", (1, 2): "grey hole"}
    assert_faithful(result.cells.fabricated, print_of(0)[reading.kept.ravel()])


def test_the_manuals_example_runs():
    manual = (Path(__file__).resolve().parents[2] / "docs/photos.md").read_text(encoding="utf-8")
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert_faithful(names["result"].cells.fabricated, inner(names["printed"].fabricated))
    assert Path("review.html").exists()
