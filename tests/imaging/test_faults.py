import cv2
import numpy as np
import pytest

import gust_train as gust

from .simple_camera import DARK_ON_LIGHT, LIGHT_ON_DARK, inner, only_reading, snapshot


@pytest.mark.parametrize("shades", [DARK_ON_LIGHT, LIGHT_ON_DARK])
def test_real_defects_stay_in_however_large(designs, print_of, shades):
    true = print_of(4).copy()
    true[[6, 7, 16]] = 0
    true[12] = 1
    true[13, :32] = 0
    true[18, 10:50, 10:50] = 1
    found = gust.segment(snapshot(true, shades=shades), designs).cells.fabricated
    assert len(found) == 9 and np.mean(found != inner(true)) < 0.002


@pytest.mark.parametrize("kernel", [(19, 19), (19, 1)], ids=["out of focus", "shaken"])
def test_blurred_cells_are_left_out(designs, print_of, kernel):
    photo = snapshot(print_of(2), turn=0, skew=0)
    photo[:, 550:] = cv2.GaussianBlur(photo, kernel, 0)[:, 550:]
    reading = only_reading(gust.segment(photo, designs))
    assert reading.kept[1:4, 1:3].all()
    assert all(reason.startswith("blur: ") for reason in reading.reasons[1:4, 3])


@pytest.mark.parametrize("opacity", [0.3, 0.85])
def test_a_small_hole_with_a_skin_is_left_out_and_a_filled_one_stays(opacity):
    y, x = np.abs(np.mgrid[:64, :64] - 31.5)
    small = np.hypot(x, y) < 6
    design = ~small & (np.hypot(32 - x, 32 - y) > 18)
    cells = np.repeat(design[None], 25, axis=0).astype(np.float32)
    cells[12, small], cells[13, small] = opacity, 1
    reading = only_reading(gust.segment(snapshot(cells), design))
    assert reading.reasons[2, 2].startswith("grey hole") and reading.kept.sum() == 8
    assert reading.cells[2, 3][small].all()


def test_a_printer_that_grows_one_direction_is_not_taken_for_a_wall(designs, print_of):
    result = gust.segment([snapshot(print_of(index, "filament"), skew=0.03) for index in (1, 4, 5)], designs)
    assert len(result.cells.fabricated) == 27


def test_overexposure_is_reported(designs, print_of):
    assert "overexposed" in gust.segment(snapshot(print_of(0), shades=(0.03, 1.6)), designs).problems[0]


def test_errors_under_a_pixel_call_for_a_higher_resolution(designs, print_of):
    exact = snapshot(np.repeat(designs.nominal[:1], 25, axis=0))
    assert "Use --resolution 128" in gust.segment(exact, designs).advice[-1]
    assert not any(
        "--resolution" in line for line in gust.segment(snapshot(print_of(0, "paper-source")), designs).advice
    )
    finer = gust.segment(exact, designs, resolution=128).cells
    assert finer.shape == (128, 128) and np.mean(finer.fabricated == finer.nominal[0]) > 0.97
