"""The share of cell-to-cell variance that a block or a build has in common, and so a part cannot average out.

The model is nested random effects: cells in blocks in builds. Each design and component has its own mean and
variance, and all have the same shares.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from gust_train.geometry.cellset import CellSet

CONFIDENCE = 0.9
_SHARES = np.linspace(0, 0.995, 200)
# How much of the share belongs to builds rather than blocks.
_BUILD_PARTS = np.linspace(0, 1, 6)


class _Groups(NamedTuple):
    """Means of groups of cells under each candidate model, and the evidence spent in forming them."""

    means: np.ndarray  # (groups, candidates, components)
    variances: np.ndarray  # (groups, candidates, 1), of each mean, as a share of one cell's
    squares: np.ndarray  # (candidates, components): squared deviations within groups, over their variances
    log_determinant: np.ndarray  # (candidates, 1)


def shared_share(values: np.ndarray, cells: CellSet) -> float | None:
    """An upper `CONFIDENCE` bound on the share, from (cells, k) stiffness components of `cells.fabricated`.

    None where no design has two blocks of at least two cells. Builds count only if a design spans several.
    """
    if cells.block is None:
        return None
    values = np.asarray(values, float).reshape(len(cells.design), -1)
    build = _numbered(np.zeros(len(values)) if cells.build is None else cells.build)
    # Blocks may be numbered afresh in each build.
    block = build * len(values) + _numbered(cells.block)
    designs = [np.flatnonzero(cells.design == design) for design in np.unique(cells.design)]
    if not any((np.bincount(_numbered(block[rows])) > 1).sum() > 1 for rows in designs):
        return None
    build_parts = _BUILD_PARTS if any(np.ptp(build[rows]) for rows in designs) else _BUILD_PARTS[:1]
    shares, parts = (grid.reshape(-1, 1) for grid in np.meshgrid(_SHARES, build_parts))
    deviance = sum(_deviance(values[rows], block[rows], build[rows], shares, parts) for rows in designs)
    bound = shares[deviance <= np.min(deviance) + special.ndtri(CONFIDENCE) ** 2].max()
    return 1.0 if bound == _SHARES[-1] else float(bound)


def _numbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _deviance(
    values: np.ndarray, block: np.ndarray, build: np.ndarray, shares: np.ndarray, build_parts: np.ndarray
) -> np.ndarray:
    """(candidates,) minus twice the restricted log likelihood of one design's cells, up to a constant."""
    values = values[:, np.ptp(values, axis=0) > 1e-9 * np.abs(values).max()]
    if not values.size:
        return np.zeros(len(shares))
    _, first, block, counts = np.unique(block, return_index=True, return_inverse=True, return_counts=True)
    means = _sums(values, block) / counts[:, None]
    squares = ((values - means[block]) ** 2).sum(axis=0) / (1 - shares)
    variances = (1 - shares) / counts[:, None, None] + shares * (1 - build_parts)
    blocks = _Groups(means[:, None], variances, squares, (len(values) - len(means)) * np.log(1 - shares))
    builds = _pooled(blocks, _numbered(build[first]), shares * build_parts)
    whole = _pooled(builds, np.zeros(len(builds.means), int), np.zeros(1))
    # Components of one cell move together, so they count as one observation: a mean, not a sum.
    return ((len(values) - 1) * np.log(whole.squares) + whole.log_determinant).mean(axis=1)


def _pooled(groups: _Groups, parents: np.ndarray, effect: np.ndarray) -> _Groups:
    """Merge groups into their parents, each of which adds an effect of this variance."""
    precision = _sums(1 / groups.variances, parents)
    means = _sums(groups.means / groups.variances, parents) / precision
    return _Groups(
        means,
        1 / precision + effect,
        groups.squares + ((groups.means - means[parents]) ** 2 / groups.variances).sum(axis=0),
        groups.log_determinant + np.log(groups.variances).sum(axis=0) + np.log(precision).sum(axis=0),
    )


def _sums(terms: np.ndarray, groups: np.ndarray) -> np.ndarray:
    sums = np.zeros((groups.max() + 1, *terms.shape[1:]))
    np.add.at(sums, groups, terms)
    return sums
