"""The figures that describe a cell: its stiffness, and the engineering constants that follow from it."""

import numpy as np

from gust_train.mechanics.homogenization import roundoff, stiffness
from gust_train.mechanics.material import DEFAULT_MATERIAL, Material

PROPERTIES = ("volume_fraction", "C11", "C12", "C22", "C33", "C13", "C23", "E1", "E2", "nu12", "G12")
ENTRIES = {name: (int(name[1]) - 1, int(name[2]) - 1) for name in PROPERTIES if name[0] == "C"}


def cell_properties(cells: np.ndarray, material: Material = DEFAULT_MATERIAL) -> dict[str, np.ndarray]:
    """Each of `PROPERTIES`, in that order, as an (n,) array for (n, H, W) cells of 0 and 1.

    `E1`, `E2` and `G12` are stress over strain under that one stress alone, and zero where the cell cannot
    carry it. `nu12` is the contraction along 2 over the extension along 1, and zero unless `E1` and `E2` are
    both positive, since it is then not determined.
    """
    cells = np.asarray(cells)
    matrices = stiffness(cells, material)
    return properties_of(matrices, cells.mean(axis=(1, 2), dtype=float), roundoff(cells.shape[1:], material))


def design_properties(design: np.ndarray, material: Material = DEFAULT_MATERIAL) -> dict[str, float]:
    """As `cell_properties`, for one (H, W) design."""
    return {name: float(values[0]) for name, values in cell_properties(design[None], material).items()}


def properties_of(matrices: np.ndarray, volume_fraction: np.ndarray, floor: float) -> dict[str, np.ndarray]:
    """As `cell_properties`, from (n, 3, 3) stiffness in which `floor` cannot be told from zero."""
    compliance, carried = _compliance(matrices, floor)
    moduli = np.divide(1, compliance.diagonal(axis1=1, axis2=2), out=np.zeros(carried.shape), where=carried)
    # Adding zero turns -0.0 into 0.0.
    poisson = np.where(carried[:, 0] & carried[:, 1], -compliance[:, 0, 1] * moduli[:, 0], 0) + 0.0
    entries = [matrices[:, row, column] for row, column in ENTRIES.values()]
    columns = [volume_fraction, *entries, moduli[:, 0], moduli[:, 1], poisson, moduli[:, 2]]
    return dict(zip(PROPERTIES, columns, strict=True))


def matrices_of(properties: dict[str, np.ndarray]) -> np.ndarray:
    """The (n, 3, 3) stiffness that these properties describe."""
    matrices = np.empty((len(properties["C11"]), 3, 3))
    for name, (row, column) in ENTRIES.items():
        matrices[:, row, column] = matrices[:, column, row] = properties[name]
    return matrices


def _compliance(matrices: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The (n, 3, 3) pseudo-inverses, and (n, 3) whether each unit stress can be carried.

    A stress cannot be carried if it does work on a strain that costs nothing. Rounding leaves a trace of such
    work everywhere, so it counts only if, at the stiffness `floor`, it would outweigh the true compliance.
    """
    eigenvalues, modes = np.linalg.eigh(matrices)
    free = eigenvalues <= floor
    inverse = np.divide(1, eigenvalues, out=np.zeros_like(eigenvalues), where=~free)
    compliance = np.einsum("nik,nk,njk->nij", modes, inverse, modes)
    free_work = np.einsum("nik,nk,nik->ni", modes, free, modes)
    return compliance, free_work < floor * compliance.diagonal(axis1=1, axis2=2)
