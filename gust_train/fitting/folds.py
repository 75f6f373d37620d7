"""Verifying a way of fitting on designs that are kept from it, and calibrating its intervals."""

from collections.abc import Callable, Collection
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from gust_train.diffusion.keeping import FORGETFUL, Keeper
from gust_train.errors import InputError
from gust_train.evaluation.estimates import over_designs
from gust_train.evaluation.intervals import UNVERIFIED_ERROR, ErrorFit, HeldOut, fit_errors
from gust_train.evaluation.score import (
    COMPONENTS,
    components_of,
    relative_crps,
    score_stiffness,
)
from gust_train.fitting.held_out import HeldOutDesign, fingerprints, pack
from gust_train.fitting.sharing import shared_share
from gust_train.fitting.training_set import TrainingSet
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.widths import feature_widths, widest_measured
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.properties import PROPERTIES, cell_properties, design_properties
from gust_train.models.card import LEAST_DESIGNS, Calibration, Verification
from gust_train.models.model import Model
from gust_train.progress import Progress

DEFAULT_FOLDS = 3
SAMPLES = 192
_MOST_DESIGNS, _MOST_CELLS = 48, 256
_SCORED = [PROPERTIES.index(name) for name in COMPONENTS]


class Comparison(NamedTuple):
    """One held-out design, under both ways of joining a cell's edges."""

    matched: HeldOut
    periodic: HeldOut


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


def compared(
    model: Model, cells: CellSet, designs: np.ndarray, seed: int, progress: Progress, keep: Keeper = FORGETFUL
) -> list[Comparison]:
    """The model's samples of these designs, beside their true cells."""

    def properties(index: int) -> torch.Tensor:
        sampled = model.sample(cells.select(index), SAMPLES, seed=seed).fabricated
        both = np.concatenate([sampled, cells.cells_of(index)[:_MOST_CELLS]])
        tables = map(cell_properties, (match_edges(both, cells.nominal[index]), both))
        return torch.from_numpy(np.array([[table[name] for name in PROPERTIES] for table in tables]))

    comparisons: list[Comparison] = []
    for index in designs:
        nominal = design_properties(cells.nominal[index])
        matched, periodic = (
            HeldOut(nominal, *(dict(zip(PROPERTIES, part, strict=True)) for part in np.hsplit(table, [SAMPLES])))
            for table in keep(str(index), partial(properties, index)).numpy()
        )
        comparisons.append(Comparison(matched, periodic))
        progress("Verifying", len(comparisons), len(designs))
    return comparisons


def calibrate(
    data: TrainingSet, folds: list[np.ndarray], fit: Callable[[TrainingSet], Model], seed: int, progress: Progress
) -> Calibration | None:
    """`fit` trains on all but a fold."""
    comparisons = [compared(fit(data.without(designs)), data.cells, designs, seed, progress) for designs in folds]
    return calibration_from(data.cells, folds, comparisons)


def calibration_from(
    cells: CellSet, folds: list[np.ndarray], comparisons: list[list[Comparison]]
) -> Calibration | None:
    """Tiles have no stiffness, and so no calibration."""
    if not cells.periodic:
        return None
    matched, periodic = [each.matched for each in chain(*comparisons)], [each.periodic for each in chain(*comparisons)]
    errors, verification, held_out = dict.fromkeys(PROPERTIES, UNVERIFIED_ERROR), None, b""
    if folds:
        fitted = fit_errors(matched)
        errors, verification = fitted.errors, _verified(fitted, periodic, len(folds))
        held_out = _packed(cells.select(np.concatenate(folds)), fitted, matched, periodic)
    measured = cells.select(np.arange(len(cells.nominal))[:_MOST_DESIGNS])
    strut, gap = (
        min(int(feature_widths(phase, widest_measured(cells.shape)).min()) for phase in phases)
        for phases in (measured.nominal, 1 - measured.nominal)
    )
    return Calibration(
        errors=errors,
        thinnest_strut=strut,
        narrowest_gap=gap,
        shared=_shared(measured),
        verification=verification,
        held_out=held_out,
    )


def _shared(cells: CellSet) -> float | None:
    if cells.block is None and cells.build is None:
        return None
    values = np.empty((len(cells.fabricated), len(COMPONENTS)))
    for index, design in enumerate(cells.nominal):
        values[cells.design == index] = components_of(cell_properties(match_edges(cells.cells_of(index), design)))
    return shared_share(values, cells)


def _verified(fit: ErrorFit, periodic: list[HeldOut], folds: int) -> Verification:
    distances, scores = [], []
    for design in periodic:
        sampled, true = components_of(design.sampled), components_of(design.true)
        distances.append(score_stiffness(sampled, true)[0].mean())
        scores.append(relative_crps(sampled, true, components_of(design.nominal)))
    return Verification(
        folds=folds,
        designs=len(periodic),
        cells=sum(len(design.true["C11"]) for design in periodic),
        distance=over_designs(distances),
        crps=over_designs(scores),
        below=over_designs(fit.below[:, _SCORED].mean(1)),
        above=over_designs(fit.above[:, _SCORED].mean(1)),
    )


def _packed(cells: CellSet, fit: ErrorFit, matched: list[HeldOut], periodic: list[HeldOut]) -> bytes:
    return pack(
        [
            HeldOutDesign(
                design=design,
                periodic=components_of(periodic[index].true),
                matched=components_of(matched[index].true),
                sampled=components_of(periodic[index].sampled),
                interval=fit.intervals[index, _SCORED].T,
                fingerprints=fingerprints(cells.cells_of(index)),
                name=np.frombuffer(cells.name[index].encode(errors="replace"), np.uint8),
            )
            for index, design in enumerate(cells.nominal)
        ]
    )
