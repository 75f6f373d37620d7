"""The function that computes the properties of cells."""

import numpy as np

from gust_train.api.arguments import Designs, as_cellset
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import cell_properties


def homogenize(
    cells: Designs, *, youngs: float = 1.0, poisson: float = 0.3, plane: str = "stress"
) -> dict[str, np.ndarray]:
    """The numeric columns of `properties.csv`: a value for each cell, or for each design of a set without cells."""
    cells = as_cellset(cells)
    cells.require_stiffness()
    return cell_properties(
        cells.fabricated if len(cells.fabricated) else cells.nominal, Material(youngs, poisson, plane)
    )
