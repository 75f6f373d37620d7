"""Verifying a way of fitting on designs that are kept from it, and calibrating its intervals."""

from collections.abc import Callable, Collection

import numpy as np

from gust_train.errors import InputError
from gust_train.evaluation.intervals import UNVERIFIED_ERROR, HeldOut, fit_errors
from gust_train.evaluation.score import COMPONENTS, LEAST_STIFFNESS_DEVIATION, components_of, crps, score_stiffness
from gust_train.fitting.sharing import shared_share
from gust_train.fitting.training_set import TrainingSet
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.widths import feature_widths, widest_measured
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.properties import PROPERTIES, cell_properties, design_properties
from gust_train.models.card import LEAST_DESIGNS, Calibration, Estimate, Verification
from gust_train.models.model import Model
from gust_train.progress import Progress

DEFAULT_FOLDS = 3
_MOST_DESIGNS, _MOST_CELLS, _SAMPLES = 48, 256, 192


def split(cells: CellSet, folds: int, seen: Collection[str] = ()) -> list[np.ndarray]:
    """The designs to hold out in each fold; no folds if too few are new to the model that training starts from."""
    if folds < 0 or folds == 1:
        raise InputError(f"--folds is {folds}. Give 2 or more, or 0 for a model that is left unverified.")
    unseen = np.flatnonzero([digest not in seen for digest in cells.design_hashes()])[:_MOST_DESIGNS]
    if not cells.periodic or len(unseen) < LEAST_DESIGNS:
        return []
    # Dealt in order of density, so that no fold takes all the slender designs.
    ordered = unseen[np.argsort(cells.nominal[unseen].mean((1, 2)), kind="stable")]
    return [ordered[fold::folds] for fold in range(min(folds, len(ordered)))]


def calibrate(
    data: TrainingSet, folds: list[np.ndarray], fit: Callable[[TrainingSet, int], Model], seed: int, progress: Progress
) -> Calibration | None:
    """`fit` trains on all but a fold, given the fold's number. Tiles have no stiffness, and so no calibration."""
    cells = data.cells
    if not cells.periodic:
        return None
    matched, periodic = [], []
    for number, designs in enumerate(folds, 1):
        model = fit(data.without(designs), number)
        for index in designs:
            design, true = cells.nominal[index], cells.cells_of(index)[:_MOST_CELLS]
            sampled = model.sample(cells.select(index), _SAMPLES, seed=seed).fabricated
            nominal = design_properties(design)
            matched.append(HeldOut(nominal, *(cell_properties(match_edges(each, design)) for each in (sampled, true))))
            periodic.append(HeldOut(nominal, cell_properties(sampled), cell_properties(true)))
            progress("Verifying", len(matched), sum(map(len, folds)))
    errors, verification = dict.fromkeys(PROPERTIES, UNVERIFIED_ERROR), None
    if folds:
        errors, verification = _verified(matched, periodic, len(folds))
    measured = cells.select(np.arange(len(cells.nominal))[:_MOST_DESIGNS])
    strut, gap = (
        min(int(feature_widths(phase, widest_measured(cells.shape)).min()) for phase in phases)
        for phases in (measured.nominal, 1 - measured.nominal)
    )
    return Calibration(
        errors=errors, thinnest_strut=strut, narrowest_gap=gap, shared=_shared(measured), verification=verification
    )


def _shared(cells: CellSet) -> float | None:
    if cells.block is None and cells.build is None:
        return None
    values = np.empty((len(cells.fabricated), len(COMPONENTS)))
    for index, design in enumerate(cells.nominal):
        values[cells.design == index] = components_of(cell_properties(match_edges(cells.cells_of(index), design)))
    return shared_share(values, cells)


def _verified(matched: list[HeldOut], periodic: list[HeldOut], folds: int) -> tuple[dict[str, float], Verification]:
    fit, scored = fit_errors(matched), [PROPERTIES.index(name) for name in COMPONENTS]
    distances, scores = [], []
    for design in periodic:
        sampled, true = components_of(design.sampled), components_of(design.true)
        nominal = np.abs([design.nominal[name] for name in COMPONENTS])
        distances.append(score_stiffness(sampled, true)[0])
        scores.append(crps(sampled, true) / np.maximum(nominal, LEAST_STIFFNESS_DEVIATION))
    return fit.errors, Verification(
        folds=folds,
        designs=len(matched),
        cells=sum(len(design.true["C11"]) for design in matched),
        distance=_estimate(np.array(distances)),
        crps=_estimate(np.array(scores)),
        below=_estimate(fit.below[:, scored]),
        above=_estimate(fit.above[:, scored]),
    )


def _estimate(values: np.ndarray) -> Estimate:
    """Of `(designs, components)`. Designs are the independent units: cells and components err together."""
    by_design = values.mean(1)
    return Estimate(value=by_design.mean(), error=by_design.std(ddof=1) / np.sqrt(len(by_design)))
