"""Widening a model's samples by its own error, and measuring how large that error is."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

INTERVAL = (0.05, 0.95)
CAUTIOUS_ERROR = 1.0
"""In units of the samples' spread. It counts as much as `_CAUTIOUS_DESIGNS` held-out designs."""
UNVERIFIED_ERROR = 2.0
_CAUTIOUS_DESIGNS = 1.5
_CANDIDATE_ERRORS = np.concatenate([[0], np.geomspace(0.15, 12, 24)])
_LEAST_DRAWS = 4096
_RANGES = {"volume_fraction": (0, 1)} | dict.fromkeys(("C11", "C22", "C33", "E1", "E2", "G12"), (0, np.inf))


def inside_shares(values: np.ndarray, interval: np.ndarray) -> np.ndarray:
    """For each column of `(cells, k)` values, the share between its `(2, k)` ends, which count as inside."""
    return ((interval[0] <= values) & (values <= interval[1])).mean(0)


def error_unit(samples: np.ndarray, nominal: float) -> float:
    """The scale of a model's error: its samples' spread, unless that is tiny beside the change that it predicts."""
    low, median, high = np.quantile(samples, [INTERVAL[0], 0.5, INTERVAL[1]])
    spread = (high - low) / (2 * scipy.special.ndtri(INTERVAL[1]))
    return float(np.linalg.norm([spread, 0.05 * (median - nominal), 0.003 * median]))


@cache
def _normal_draws(count: int) -> np.ndarray:
    # The golden ratio's multiples spread evenly, also over every sample's repeats, so no seed is needed.
    return scipy.special.ndtri((0.5 + np.arange(count) * (np.sqrt(5) - 1) / 2 + 1e-9) % 1)


def widened(name: str, samples: np.ndarray, deviation: float) -> np.ndarray:
    """The samples, repeated to some thousands, plus a normal error.

    Every property gets the same draws, since an edge that is out of place moves them all together. A cell that
    carries no load stays at zero.
    """
    repeated = np.repeat(samples, -(-_LEAST_DRAWS // len(samples)))
    moved = repeated + deviation * _normal_draws(len(repeated)) * (repeated != 0)
    return np.clip(moved, *_RANGES.get(name, (-np.inf, np.inf)))


@dataclass(frozen=True)
class HeldOut:
    """The properties of one design that a model never saw: as drawn, as sampled, and as really made."""

    nominal: dict[str, float]
    sampled: dict[str, np.ndarray]
    true: dict[str, np.ndarray]


@dataclass(frozen=True)
class ErrorFit:
    errors: dict[str, float]
    below: np.ndarray
    """`(designs, properties)` shares of true cells under the interval, widened by the other designs' errors."""
    above: np.ndarray
    intervals: np.ndarray
    """`(designs, properties, 2)`: the ends of those intervals."""


def fit_errors(designs: list[HeldOut]) -> ErrorFit:
    """For each property, the error whose intervals have the best interval score (Gneiting and Raftery, 2007)."""
    names = list(designs[0].true)
    scores = np.array([[_interval_scores(design, name) for name in names] for design in designs])
    # Few designs say little about one property, and the properties err together.
    scores = scores + scores.mean(1, keepdims=True)

    def errors(chosen: np.ndarray) -> np.ndarray:
        best, count = _CANDIDATE_ERRORS[chosen.sum(0).argmin(1)], len(chosen)
        cautious = np.maximum(best, CAUTIOUS_ERROR)
        return np.sqrt((count * best**2 + _CAUTIOUS_DESIGNS * cautious**2) / (count + _CAUTIOUS_DESIGNS))

    below, above = np.empty((2, len(designs), len(names)))
    intervals = np.empty((len(designs), len(names), 2))
    for row, design in enumerate(designs):
        for column, (name, error) in enumerate(zip(names, errors(np.delete(scores, row, 0)), strict=True)):
            low, high = intervals[row, column] = _intervals(design, name, np.array([error]))[0]
            below[row, column], above[row, column] = np.mean(design.true[name] < low), np.mean(design.true[name] > high)
    return ErrorFit(dict(zip(names, errors(scores).tolist(), strict=True)), below, above, intervals)


def _intervals(design: HeldOut, name: str, errors: np.ndarray) -> np.ndarray:
    unit = error_unit(design.sampled[name], design.nominal[name])
    return np.quantile([widened(name, design.sampled[name], error * unit) for error in errors], INTERVAL, axis=1).T


def _interval_scores(design: HeldOut, name: str) -> np.ndarray:
    """One for each candidate error, in units of the error, so that no design outweighs the others by its scale."""
    low, high = _intervals(design, name, _CANDIDATE_ERRORS).T[:, :, None]
    true = design.true[name]
    scores = (high - low + (np.maximum(low - true, 0) + np.maximum(true - high, 0)) / INTERVAL[0]).mean(1)
    return scores / (error_unit(design.sampled[name], design.nominal[name]) or np.inf)
