import numpy as np
import pytest

from gust_train.mechanics.homogenization import stiffness
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import PROPERTIES, cell_properties

from .reference import exact_stiffness

ROWS, COLUMNS = np.indices((24, 24))


def constants(cell, **material):
    """E1, E2, nu12 and G12."""
    properties = cell_properties([cell], Material(**material))
    return [properties[name].item() for name in ("E1", "E2", "nu12", "G12")]


def exactly_or_near(expected):
    """Zeros must be exact."""
    return pytest.approx(expected, rel=1e-9, abs=0)


def test_a_full_cell_has_the_constants_of_its_solid():
    assert constants(np.ones((3, 5)), youngs=2e9, poisson=0.25) == exactly_or_near([2e9, 2e9, 0.25, 8e8])
    assert constants(np.ones((3, 5)), poisson=0.2, plane="strain") == exactly_or_near(
        [1 / 0.96, 1 / 0.96, 0.25, 1 / 2.4]
    )


def test_columns_follow_from_the_stiffness_and_its_inverse():
    cells = np.random.default_rng(0).random((10, 9, 14)) < 0.8
    c = stiffness(cells).transpose(1, 2, 0)
    s = np.linalg.inv(stiffness(cells)).transpose(1, 2, 0)
    expected = {
        "volume_fraction": cells.sum(axis=(1, 2)) / 126,
        **{"C11": c[0, 0], "C12": c[0, 1], "C22": c[1, 1], "C33": c[2, 2], "C13": c[0, 2], "C23": c[1, 2]},
        **{"E1": 1 / s[0, 0], "E2": 1 / s[1, 1], "nu12": -s[0, 1] / s[0, 0], "G12": 1 / s[2, 2]},
    }
    properties = cell_properties(cells)
    assert tuple(properties) == tuple(expected) == PROPERTIES
    np.testing.assert_allclose(list(properties.values()), list(expected.values()), rtol=1e-10)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        pytest.param(ROWS < 0, [0, 0, 0, 0], id="empty"),
        pytest.param((ROWS < 9) & (COLUMNS < 20), [0, 0, 0, 0], id="island"),
        pytest.param(ROWS % 12 < 3, [0.25, 0, 0, 0], id="bars along 1"),
        pytest.param(COLUMNS < 6, [0, 0.25, 0, 0], id="bars along 2"),
        pytest.param((ROWS + COLUMNS) % 24 < 6, [0, 0, 0, 0], id="diagonal bar"),
        pytest.param((6 * ROWS + COLUMNS) % 24 < 12, [0, 0, 0, 0], id="shallow bar"),
        pytest.param(ROWS == COLUMNS, [0, 0, 0, 0], id="diagonal chain of hinges"),
    ],
)
def test_a_stress_that_cannot_be_carried_has_a_modulus_of_zero(cell, expected):
    assert constants(cell) == exactly_or_near(expected)


def test_crossed_chains_of_hinges_carry_shear_but_no_uniaxial_stress():
    e1, e2, nu12, g12 = constants((ROWS == COLUMNS) | ((ROWS + COLUMNS) % 24 == 0))
    assert [e1, e2, nu12] == [0, 0, 0]
    assert g12 > 1e-3


def test_moduli_of_noise_are_the_least_energy_at_unit_strain():
    cells = np.random.default_rng(0).random((400, 6, 7)) < 0.45
    matrices = np.array([exact_stiffness(cell, Material().stiffness()) for cell in cells])
    assert set(np.linalg.matrix_rank(matrices, tol=1e-11)) == {0, 1, 2, 3}
    properties = cell_properties(cells)
    assert np.isfinite(list(properties.values())).all()
    for name, held, free in [("E1", 0, [1, 2]), ("E2", 1, [0, 2]), ("G12", 2, [0, 1])]:
        block, coupling = matrices[:, free][:, :, free], matrices[:, free, held, None]
        expected = (
            matrices[:, held, held] - (coupling.mT @ np.linalg.solve(block + 1e-14 * np.eye(2), coupling))[:, 0, 0]
        )
        np.testing.assert_allclose(properties[name], expected, rtol=0, atol=1e-9)
        np.testing.assert_array_equal(properties[name] == 0, expected < 1e-9)


def test_no_cells_give_empty_columns():
    assert [len(column) for column in cell_properties(np.zeros((0, 4, 4))).values()] == [0] * len(PROPERTIES)
