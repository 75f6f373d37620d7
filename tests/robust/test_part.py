import numpy as np
import pytest

from gust_train.errors import InputError
from gust_train.mechanics.homogenization import stiffness
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import PROPERTIES, cell_properties, properties_of
from gust_train.robust.part import parse_part, part_properties, scatter_youngs

WITHOUT_POISSON = Material(poisson=0)


def solids(moduli, material=WITHOUT_POISSON):
    """Uniform cells, each with its own Young's modulus."""
    moduli = np.asarray(moduli, float)
    return properties_of(moduli[:, None, None] * material.stiffness(), np.ones(len(moduli)), 1e-12)


@pytest.mark.parametrize(("size", "shared"), [((20, 8), 1), ((1, 1), 0)])
def test_nothing_averages_out_where_all_is_shared(size, shared):
    cells = solids([0, 0.3, 1])
    np.testing.assert_equal(part_properties(cells, size, shared), cells)


@pytest.mark.parametrize("bar_only", [False, True])
def test_equal_cells_give_their_own_properties(bar_only):
    cell = np.tri(12, dtype=np.uint8) * (not bar_only)
    cell[:3] = 1
    material = Material(youngs=2000)
    cells = cell_properties(np.array([cell] * 3), material)
    part = part_properties(cells, (20, 8), 0.3, material)
    assert tuple(part) == PROPERTIES
    for name in PROPERTIES:
        np.testing.assert_allclose(part[name], cells[name][0], rtol=1e-4, err_msg=name)


@pytest.mark.parametrize(("size", "series", "parallel"), [((2, 1), "C11", "C22"), ((1, 2), "C22", "C11")])
def test_cells_in_series_and_in_parallel(size, series, parallel):
    part = part_properties(solids([0.2, 0.8]), size, 0, WITHOUT_POISSON)
    assert set(part[series].round(6)) == {0.2, 0.32, 0.8}
    assert set(part[parallel].round(6)) == {0.2, 0.5, 0.8}


def test_a_broken_cell_breaks_a_chain_but_only_weakens_a_sheet():
    cells = solids([0] + [1] * 19)
    chain, sheet = (part_properties(cells, size, 0, WITHOUT_POISSON) for size in ((10, 1), (20, 8)))
    assert (chain["C11"] == 0).mean() == pytest.approx(1 - 0.95**10, abs=0.03)
    np.testing.assert_array_equal(chain["E1"] == 0, chain["C11"] == 0)
    lattices = np.kron(np.random.default_rng(0).random((30, 8, 20)) > 0.05, np.ones((6, 6), np.uint8))
    assert sheet["E1"].mean() == pytest.approx(cell_properties(lattices, WITHOUT_POISSON)["E1"].mean(), abs=0.04)


def test_cells_without_stiffness_give_a_part_without():
    part = part_properties(solids([0, 0]), (4, 3), 0.5)
    assert not any(part[name].any() for name in PROPERTIES[1:])


@pytest.mark.parametrize("shared", [0, 0.25, 0.8])
def test_only_the_unshared_variance_averages_out(shared):
    cells = solids(np.random.default_rng(0).normal(0.5, 0.01, 500))
    ratio = part_properties(cells, (5, 4), shared)["C11"].var() / cells["C11"].var()
    assert ratio == pytest.approx(shared + (1 - shared) / 20, rel=0.08)


def test_quantiles_agree_with_whole_lattices():
    random = np.random.default_rng(0)
    distance = np.abs(np.indices((12, 12)) - 5.5).max(axis=0)
    cells = np.array([distance > hole for hole in (1, 2, 3, 4)], np.uint8)
    lattices = cells[random.integers(4, size=(150, 3, 6))].swapaxes(2, 3).reshape(150, 36, 72)
    whole, part = stiffness(lattices), part_properties(cell_properties(cells), (6, 3), 0)
    for axis, name in enumerate(["C11", "C22"]):
        true, predicted = (np.quantile(values, [0.05, 0.5, 0.95]) for values in (whole[:, axis, axis], part[name]))
        np.testing.assert_allclose(predicted, true, rtol=0.05)


def test_the_seed_fixes_the_draws():
    first, again, other = (part_properties(solids([0.2, 0.8]), (3, 2), 0.2, seed=seed)["C11"] for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def test_scatter_of_the_material_scales_every_stiffness_alike():
    cells = solids(np.ones(20_000), Material())
    scattered = scatter_youngs(cells, 0.3)
    assert (scattered["E1"].mean(), scattered["E1"].std()) == pytest.approx((1, 0.3), abs=0.01)
    np.testing.assert_allclose(scattered["C12"], cells["C12"] * scattered["E1"])
    np.testing.assert_array_equal(scattered["nu12"], cells["nu12"])
    np.testing.assert_array_equal(scattered["volume_fraction"], cells["volume_fraction"])


@pytest.mark.parametrize("number", [-0.1, 5, np.nan])
def test_shares_and_scatter_out_of_range_are_refused(number):
    with pytest.raises(InputError, match="from 0 to 1"):
        part_properties(solids([1]), (2, 2), number)
    with pytest.raises(InputError, match="from 0 to 1"):
        scatter_youngs(solids([1]), number)


def test_parts_are_columns_by_rows():
    assert parse_part("20x8") == parse_part(" 20 × 8 ") == (20, 8)


@pytest.mark.parametrize(
    "text", ["", "20", "20x", "2x3x4", "-2x3", "2.5x3", "0x8", "101x100", "9" * 5000 + "x1"], ids=lambda text: text[:9]
)
def test_bad_parts_are_refused(text):
    with pytest.raises(InputError, match="The part is"):
        parse_part(text)
