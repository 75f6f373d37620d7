import numpy as np
import pytest

import gust_train as gust
from gust_train.geometry.topology import connectivity
from gust_train.geometry.widths import least_width
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import design_properties
from gust_train.robust.redesign.density import optimize_density
from gust_train.robust.redesign.fields import blurred
from gust_train.robust.redesign.goal import Goal, property_values
from gust_train.robust.redesign.printable import Printability
from gust_train.robust.redesign.probing import Probe
from gust_train.robust.redesign.symmetry import Mirrors, centred
from gust_train.robust.uncertainty import Question

from .printers import GRID, PLATE, Printer

BOTH = Mirrors((0, 1))


def optimized(printer, start, **options):
    return gust.optimize(printer, start, 300, **{"effort": 0.25, "edges": "periodic"} | options).results[0]


def is_printable(design, finest):
    found = connectivity(design[None])
    widths = [least_width(phase, finest) for phase in (design, 1 - design)]
    return found.connected[0] and found.pieces[0] == 1 and widths == [finest, finest]


def test_the_density_method_nears_the_hashin_shtrikman_bound():
    design = optimize_density(PLATE, Goal(0.5, "bulk"), 0.5, Material(), BOTH, 2.5, 0) > 0
    bulk, shear, volume = 1 / (2 * 0.7), 1 / (2 * 1.3), design.mean()
    bound = volume * bulk * shear / ((1 - volume) * bulk + shear)
    assert volume == pytest.approx(0.5, abs=0.03)
    assert 0.95 * bound < property_values(design_properties(design), "bulk") < 1.01 * bound


def test_the_topology_changes_and_the_claim_holds_on_fresh_cells():
    printer = Printer(growth=0.5, finest=3)
    result = optimized(printer, np.roll(GRID, (3, 5), (0, 1)), maximize="C33", max_volume=0.45)
    made, (start, claimed) = printer.made(result.best.design), result.figures()
    assert claimed > 5 * start
    assert np.quantile(made["C33"], 0.05) == pytest.approx(claimed, rel=0.06)
    assert 0.43 < made["volume_fraction"].mean() < 0.452
    assert is_printable(result.best.design, 3)
    assert result.best.nominal["C13"] == result.best.nominal["C23"] == 0
    assert result.shortfall() is None


def test_under_holes_it_beats_the_deterministic_optimum():
    printer = Printer(scatter=0.1, holed=0.5)
    result = optimized(printer, PLATE, maximize="C33", max_volume=0.4, effort=0.5)
    plain = optimize_density(PLATE, Goal(0.4, "C33"), 0.4, Material(), BOTH, 2.5, 0) > 0
    ours, theirs = (np.quantile(printer.made(each)["C33"], 0.05) for each in (result.best.design, plain))
    assert ours > 1.2 * theirs


def test_stiffness_in_one_direction_leaves_the_lattice_in_one_piece():
    result = optimized(Printer(), PLATE, maximize="C11", max_volume=0.4)
    assert is_printable(result.best.design, 2)
    assert result.figures()[1] > 0.3


def test_a_spec_is_met_or_said_to_be_out_of_reach():
    met = optimized(Printer(), GRID, spec="C33>=0.07, C11>=0.08", max_volume=0.4)
    assert met.figures()[0] == 0
    assert met.figures()[1] == met.best.meets_spec > 0.95
    assert met.shortfall() is None
    unmet = optimized(Printer(), GRID, spec="C33>=0.3", max_volume=0.4, effort=0.1)
    assert "cannot be met" in unmet.shortfall()
    assert unmet.best.nominal["C33"] > 0.09


def test_a_volume_out_of_reach_gives_the_lightest_design():
    result = optimized(Printer(finest=4), PLATE, maximize="E1", max_volume=0.05, effort=0.1)
    assert "limit on volume cannot be met" in result.shortfall()
    assert is_printable(result.best.design, 4)
    assert result.best.design.mean() <= 1 - (28 / 32) ** 2


def test_random_fields_become_printable_designs():
    fields = (12 * blurred(np.random.default_rng(seed).normal(size=(32, 32)), 2.5) for seed in range(30))
    shapes = list(filter(None, (Printability(3, 3, BOTH).shaped(field, 0.6) for field in fields)))
    assert len(shapes) >= 10
    for shape in shapes:
        assert is_printable(shape.design, 3)
        assert np.array_equal(shape.design, shape.design[::-1, ::-1])


def test_only_an_orthotropic_start_gets_mirrors():
    slanted = GRID | (np.abs(np.subtract.outer(np.arange(32), np.arange(32))) < 3)
    assert centred(slanted)[1] == Mirrors(())
    start, mirrors = centred(np.roll(PLATE, (7, 20), (0, 1)))
    assert mirrors == BOTH
    assert np.array_equal(start, start[::-1, ::-1])


def test_designs_share_their_noise_which_quantify_never_uses():
    printer = Printer(scatter=0, holed=1)
    probe, solid = Probe(printer, Question(edges="periodic")), np.ones_like(GRID)
    assert np.array_equal(probe.cells(solid, 20) & GRID, probe.cells(GRID, 20))
    assert not np.array_equal(probe.cells(solid, 20), gust.sample(printer, solid, 20).fabricated)


@pytest.mark.parametrize("start", [0 * GRID, 0 * GRID + 1, 1 - PLATE], ids=["empty", "solid", "island"])
@pytest.mark.parametrize("goal", [{"maximize": "G12", "max_volume": 0.5}, {"minimize": "nu12", "max_volume": 1}])
def test_any_start_gives_a_printable_design(start, goal):
    result = optimized(Printer(), start, **goal, effort=0.05)
    assert is_printable(result.best.design, 2)
    assert np.isfinite(result.figures()).all()


@pytest.mark.parametrize("side", [32, 33])
@pytest.mark.parametrize("strut", [1, 2, 3, 4])
def test_the_lightest_design_has_no_strut_thinner_than_printed(side, strut):
    assert strut <= Printability(strut, 2, BOTH).lightest(side).design[0].sum() <= strut + 1
