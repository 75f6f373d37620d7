import numpy as np
import pytest

import gust_train as gust
from gust_train.geometry.distance import resample
from gust_train.geometry.topology import connectivity
from gust_train.mechanics.properties import design_properties
from gust_train.printing.outlines import signed_area
from gust_train.robust.redesign.compensation import stiffness_error
from gust_train.robust.redesign.fields import occupancy, smooth_field
from gust_train.robust.redesign.rounding import rounded

from .printers import GRID, PLATE, Printer


def compensated(printer, designs, **options):
    return gust.compensate(printer, designs, 64, edges="periodic", **options)


@pytest.mark.parametrize(("design", "growth"), [(GRID, 1.3), (PLATE, -0.7)])
def test_the_redrawn_design_prints_as_the_original_was_drawn(design, growth):
    printer, wanted = Printer(growth), design_properties(design)
    redrawn = compensated(printer, design)
    before, after = (stiffness_error(printer.made(each), wanted) for each in (design, redrawn.designs))
    assert after < before / 8
    assert redrawn.results[0].errors() == pytest.approx((before, after), abs=0.02)
    misplaced_before, misplaced_after = redrawn.results[0].misplaced()
    assert misplaced_after < 0.6 * misplaced_before


def test_plate_prints_the_outline_between_pixels():
    redrawn = compensated(Printer(0.4, scatter=0.4, patches=1), GRID, cell_mm=32).designs
    assert occupancy(redrawn.outline[0])[:, 0].sum() == pytest.approx(8 - 2 * 0.4, abs=0.25)
    holes = gust.plate(redrawn, grid=2).parts[0].outline[:-1]
    assert max(-signed_area(ring) for ring in holes) ** 0.5 == pytest.approx(24 + 2 * 0.4, abs=0.2)


def test_a_perfect_printer_leaves_a_design_as_it_is(tmp_path):
    redrawn = compensated(Printer(scatter=0), gust.CellSet(PLATE, name=["<b>"]), report=tmp_path / "page.html")
    assert np.array_equal(redrawn.designs.nominal[0], PLATE)
    assert np.array_equal(redrawn.designs.outline[0], PLATE - 0.5)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "kept as it is" in page
    assert "&lt;b&gt;" in page


def test_the_target_is_the_design_as_given_and_not_its_rounding_to_the_models_pixels():
    away = np.abs(np.arange(50) + 0.5 - 25)
    given, printer = np.minimum(away[:, None], away) < 4, Printer(scatter=0)
    wanted = design_properties(given)
    plain, redrawn = resample(given, GRID.shape), compensated(printer, given).designs
    assert stiffness_error(printer.made(redrawn, 1), wanted) < stiffness_error(printer.made(plain, 1), wanted) / 3


def test_struts_that_cannot_be_drawn_thin_enough_stay_whole():
    away = np.abs(np.arange(32) + 0.5 - 16)
    redrawn = compensated(Printer(3.0), np.minimum(away[:, None], away) < 2).designs
    assert connectivity(np.stack([redrawn.nominal[0], redrawn.outline[0] > 0])).connected.all()


@pytest.mark.parametrize("offset", [-0.4, 0.3, 0.45])
def test_rounding_keeps_area_in_long_steps(offset):
    bar = np.broadcast_to(np.abs(np.arange(64) - 31.5)[:, None] < 8, (64, 64))
    field = smooth_field(bar) + offset
    pixels = rounded(field, bar, np.zeros(1), np.zeros((64, 64, 1)))
    assert pixels.sum() / 64 == pytest.approx(16 + 2 * offset, abs=0.3)
    assert (pixels != np.roll(pixels, 1, 1)).sum() <= 2 * 64 / 8


@pytest.mark.parametrize(
    "design", [0 * GRID, 0 * GRID + 1, 1 - PLATE, GRID[:, :1] + 0 * GRID], ids=["empty", "solid", "island", "bar"]
)
def test_a_design_that_is_no_lattice_is_made_no_worse(design):
    before, after = compensated(Printer(0.8), design).results[0].errors()
    assert after <= before
