"""What holds for the stiffness of any cell."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gust_train.mechanics.homogenization import stiffness
from gust_train.mechanics.material import Material

TOLERANCE = 1e-9
materials = st.builds(Material, st.just(1.0), st.floats(-0.8, 0.48), st.sampled_from(["stress", "strain"]))
seeds = st.integers(0, 2**32)


@st.composite
def stacks(draw):
    """Eight cells of one shape, from sparse to nearly full."""
    shape = draw(st.integers(1, 40)), draw(st.integers(1, 40))
    return np.random.default_rng(draw(seeds)).random((8, *shape)) < np.linspace(0.3, 0.95, 8)[:, None, None]


def assert_same(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCE)


def assert_semidefinite(matrices):
    assert np.linalg.eigvalsh(matrices).min() > -TOLERANCE


@given(stacks(), materials, st.tuples(st.integers(0, 40), st.integers(0, 40)))
def test_a_shift_changes_nothing(cells, material, shift):
    assert_same(stiffness(np.roll(cells, shift, axis=(1, 2)), material), stiffness(cells, material))


@given(stacks(), materials, st.integers(1, 3), st.integers(2, 3))
def test_tiling_changes_nothing(cells, material, down, across):
    assert_same(stiffness(np.tile(cells, (1, down, across)), material), stiffness(cells, material))


@given(stacks(), materials)
def test_a_quarter_turn_swaps_the_directions(cells, material):
    turn = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
    assert_same(stiffness(np.rot90(cells, axes=(1, 2)), material), turn @ stiffness(cells, material) @ turn)


@given(stacks(), materials, st.sampled_from([1, 2]))
def test_a_mirror_reverses_shear_coupling(cells, material, axis):
    mirror = np.diag([1, 1, -1])
    assert_same(stiffness(np.flip(cells, axis), material), mirror @ stiffness(cells, material) @ mirror)


@given(stacks(), st.integers(-12, 12))
def test_stiffness_scales_with_youngs_modulus(cells, power):
    assert_same(stiffness(cells, Material(10.0**power)) / 10.0**power, stiffness(cells))


@given(stacks(), materials)
def test_stiffness_is_symmetric_and_between_zero_and_the_voigt_bound(cells, material):
    matrices = stiffness(cells, material)
    np.testing.assert_array_equal(matrices, matrices.mT)
    assert_semidefinite(matrices)
    assert_semidefinite(cells.mean(axis=(1, 2))[:, None, None] * material.stiffness() - matrices)


@given(stacks(), materials, seeds)
def test_added_material_never_softens(cells, material, seed):
    more = cells | (np.random.default_rng(seed).random(cells.shape) < 0.03)
    assert_semidefinite(stiffness(more, material) - stiffness(cells, material))


@given(stacks(), materials)
def test_a_finer_mesh_never_stiffens(cells, material):
    finer = cells.repeat(2, axis=1).repeat(2, axis=2)
    assert_semidefinite(stiffness(cells, material) - stiffness(finer, material))
