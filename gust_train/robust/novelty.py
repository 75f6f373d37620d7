"""Where a design is finer than anything that was printed for its model."""

import math
from dataclasses import dataclass

import numpy as np

from gust_train.geometry.widths import feature_widths
from gust_train.models.card import Calibration

# A judgement, not a measurement: by definition no printed cell shows what happens to such features.
_ERROR_PER_HALVING = 0.6


@dataclass(frozen=True)
class Novelty:
    struts: np.ndarray
    """`(H, W)`, true on struts thinner than any printed."""
    gaps: np.ndarray
    error: float
    """What this adds to the model's error, in units of the samples' spread."""


def find_novelty(design: np.ndarray, calibration: Calibration | None) -> Novelty | None:
    if calibration is None:
        return None
    limits = (calibration.thinnest_strut, calibration.narrowest_gap)
    struts, gaps = (
        feature_widths(phase, limit) / limit for phase, limit in zip((design, 1 - design), limits, strict=True)
    )
    finest = min(struts.min(), gaps.min())
    return Novelty(struts < 1, gaps < 1, -_ERROR_PER_HALVING * math.log2(finest)) if finest < 1 else None
