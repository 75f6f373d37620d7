"""The solid that cells are made of."""

from dataclasses import dataclass

import numpy as np

from gust_train.errors import InputError

PLANES = ("stress", "strain")


@dataclass(frozen=True)
class Material:
    """An isotropic, linear elastic solid. Stiffness comes out in the unit of `youngs`.

    `plane` is "stress" for a thin sheet and "strain" for a long extrusion.
    """

    youngs: float = 1.0
    poisson: float = 0.3
    plane: str = "stress"

    def __post_init__(self) -> None:
        if self.plane not in PLANES:
            raise InputError(
                f"The plane is {self.plane!r}. Use 'stress' for a thin sheet or 'strain' for an extrusion."
            )
        if not 1e-30 <= self.youngs <= 1e30:
            raise InputError(
                f"Young's modulus is {self.youngs}. Give a positive number from 1e-30 to 1e30 in any unit, "
                "or 1 for stiffness relative to the solid's."
            )
        if not -1 < self.poisson <= 0.5:
            raise InputError(
                f"Poisson's ratio is {self.poisson}, which no isotropic solid has. "
                "Give a number above -1 and at most 0.5; most plastics are near 0.35."
            )
        if self.plane == "strain" and self.poisson == 0.5:
            raise InputError(
                "Poisson's ratio is 0.5, which makes the solid infinitely stiff in plane strain. "
                "Give a smaller one, such as 0.49, or use plane stress."
            )

    def stiffness(self) -> np.ndarray:
        """The solid's own (3, 3) stiffness: Voigt order (11, 22, 12), engineering shear."""
        shear = self.youngs / (2 * (1 + self.poisson))
        lame = 2 * shear * self.poisson / (1 - self.poisson * (1 if self.plane == "stress" else 2))
        return np.array([[lame + 2 * shear, lame, 0], [lame, lame + 2 * shear, 0], [0, 0, shear]])


DEFAULT_MATERIAL = Material()
