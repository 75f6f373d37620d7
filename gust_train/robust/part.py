"""From the properties of single cells to those of a part of many."""

import math
import re

import numpy as np
from scipy import sparse

from gust_train.errors import InputError
from gust_train.mechanics.material import DEFAULT_MATERIAL, Material
from gust_train.mechanics.properties import matrices_of, properties_of
from gust_train.robust.medium import strain_concentrations

MAX_CELLS = 10_000
DRAWS = 4000
_PICKS_PER_BATCH = 2**20
# Of the solid's stiffness. Added to every cell, so that a broken one can be inverted.
_FILLER = 1e-10
_DIMENSIONLESS = ("volume_fraction", "nu12")


def parse_part(text: str) -> tuple[int, int]:
    """The (columns, rows) of text such as "20x8"."""
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*", text)
    if not match:
        raise InputError(f"The part is {text!r}. Give its columns and rows of cells, such as 20x8.")
    size = int(match[1]), int(match[2])
    _check_size(size)
    return size


def part_properties(
    properties: dict[str, np.ndarray],
    size: tuple[int, int],
    shared: float,
    material: Material = DEFAULT_MATERIAL,
    seed: int = 0,
) -> dict[str, np.ndarray]:
    """`DRAWS` parts of (columns, rows) cells, from the `cell_properties` of samples of one design.

    `shared`, from 0 to 1, is the share of variance that a part's cells have in common. Where it is 1, or the
    part is one cell, the samples themselves come back. Columns lie side by side along direction 1.
    """
    _check_size(size)
    if not 0 <= shared <= 1:
        raise InputError(f"The shared share of variance is {shared}. Give a number from 0 to 1.")
    if not len(properties["C11"]):
        raise InputError("A part needs at least one sampled cell.")
    if shared == 1 or math.prod(size) == 1:
        return {name: values.copy() for name, values in properties.items()}
    filler = _FILLER * material.stiffness()
    cells = matrices_of(properties) + filler
    strains = strain_concentrations(cells, size)
    table = np.column_stack([strains.reshape(-1, 9), (cells @ strains).reshape(-1, 9), properties["volume_fraction"]])
    means = _part_means(table, math.prod(size), shared, np.random.default_rng(seed))
    parts = means[:, 9:18].reshape(-1, 3, 3) @ np.linalg.inv(means[:, :9].reshape(-1, 3, 3))
    parts = (parts + parts.transpose(0, 2, 1)) / 2 - filler
    # A chain with one broken link keeps the filler's stiffness times its length.
    floor = 2 * max(size) * filler[0, 0]
    return properties_of(np.where(np.abs(parts) > floor, parts, 0.0), means[:, 18], floor)


def scatter_youngs(properties: dict[str, np.ndarray], cv: float, seed: int = 0) -> dict[str, np.ndarray]:
    """Each draw's stiffness times its own log-normal factor, of mean 1 and standard deviation `cv`."""
    check_youngs_cv(cv)
    variance = math.log1p(cv**2)
    # A stream apart from that of `part_properties`, which may have the same seed.
    factors = np.random.default_rng([seed, 1]).lognormal(-variance / 2, math.sqrt(variance), len(properties["C11"]))
    return {name: values * (1 if name in _DIMENSIONLESS else factors) for name, values in properties.items()}


def check_youngs_cv(cv: float) -> None:
    if not 0 <= cv <= 1:
        raise InputError(f"--youngs-cv is {cv}. Give a coefficient of variation from 0 to 1, such as 0.05 for 5%.")


def _check_size(size: tuple[int, int]) -> None:
    if min(size) < 1 or math.prod(size) > MAX_CELLS:
        raise InputError(
            f"The part is {size[0]}x{size[1]} cells. Give at least 1 each way and at most {MAX_CELLS:,} in all."
        )


def _part_means(table: np.ndarray, cells: int, shared: float, random: np.random.Generator) -> np.ndarray:
    """(DRAWS, k) means over each part's cells of the (samples, k) table.

    A cell is its part's common sample with chance sqrt(shared), and otherwise one of its own. So each cell has
    the samples' distribution, and any two have correlation `shared` in every property.
    """
    common = np.resize(random.permutation(len(table)), DRAWS)
    own = random.binomial(cells, 1 - math.sqrt(shared), DRAWS)
    totals = (cells - own)[:, None] * table[common]
    step = _PICKS_PER_BATCH // cells
    for first in range(0, DRAWS, step):
        ends = np.append(0, own[first : first + step].cumsum())
        picks = np.ones(ends[-1]), random.integers(len(table), size=ends[-1]), ends
        totals[first : first + step] += sparse.csr_array(picks, shape=(len(ends) - 1, len(table))) @ table
    return totals / cells
