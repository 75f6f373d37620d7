import subprocess
import sys

import numpy as np
import pytest

from gust_train.errors import InputError
from gust_train.mechanics.material import Material


def test_plane_stress_is_the_inverse_of_hookes_law():
    compliance = np.array([[1, -0.25, 0], [-0.25, 1, 0], [0, 0, 2.5]]) / 7
    np.testing.assert_allclose(Material(7, 0.25).stiffness() @ compliance, np.eye(3), atol=1e-14)


def test_plane_strain_has_the_lame_constants():
    lame, shear = 3, 2
    material = Material(shear * (3 * lame + 2 * shear) / (lame + shear), lame / (2 * (lame + shear)), "strain")
    np.testing.assert_allclose(material.stiffness(), [[7, 3, 0], [3, 7, 0], [0, 0, 2]])


def test_an_incompressible_sheet_is_allowed():
    assert Material(poisson=0.5).stiffness()[0, 0] == pytest.approx(4 / 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"youngs": value}, "Young's modulus.*positive number") for value in (0, -1, 1e308, np.inf, np.nan)],
        *[({"poisson": value}, "Poisson's ratio.*at most 0.5") for value in (-1, 0.51, 30, np.nan)],
        ({"poisson": 0.5, "plane": "strain"}, "plane strain.*0.49"),
        ({"plane": "Stress"}, "'Stress'. Use 'stress'"),
    ],
)
def test_an_impossible_material_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Material(**options)


@pytest.mark.parametrize(("module", "heavy"), [("material", "numba"), ("properties", "torch")])
def test_imports_stay_light(module, heavy):
    code = f"import sys, gust_train.mechanics.{module}; sys.exit({heavy!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
