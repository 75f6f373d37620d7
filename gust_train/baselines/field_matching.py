"""A random field's law, adjusted until its cells measure like the true ones.

No printer is a Gaussian field, and the law that best explains the pixels need not give the right stiffness.
"""

from collections.abc import Callable
from statistics import fmean

import numpy as np
import torch
from scipy import optimize

from gust_train.baselines.random_field import FieldLaw, RandomFieldModel
from gust_train.baselines.thinning import thinned
from gust_train.geometry.cellset import CellSet

_MOST_DESIGNS, _LEAST_CELLS = 16, 4
_TRIALS, _CELLS_PER_TRIAL = 22, 480
_REACH = 4
_LEAST_GAIN = 0.05


def matched_law(
    start: FieldLaw,
    cells: CellSet,
    measure: Callable[[np.ndarray], np.ndarray],
    mismatch: Callable[[np.ndarray, np.ndarray], float],
    seed: int,
) -> FieldLaw:
    """The law near `start` with the least mismatch, or `start` where no other is clearly better.

    `measure` takes unit cells `(n, H, W)` to `(n, k)`; `mismatch` compares one design's sampled and true measures.
    """
    with_spread = np.flatnonzero(np.bincount(cells.design) >= _LEAST_CELLS)
    if not len(with_spread):
        return start
    cells = thinned(cells.select(with_spread), seed, most_designs=_MOST_DESIGNS)
    count = len(cells.nominal)
    true = [measure(cells.cells_of(index)) for index in range(count)]

    def loss(law: FieldLaw, noise: int) -> float:
        model = RandomFieldModel.of(law, torch.device("cpu"), resolution=cells.shape[0])
        sampled = measure(model.sample(cells, _CELLS_PER_TRIAL // count, seed=noise).fabricated)
        return fmean(mismatch(*pair) for pair in zip(np.split(sampled, count), true, strict=True))

    # Every trial draws the same noise, which makes the search deterministic and its objective nearly smooth.
    steps = optimize.minimize(
        lambda steps: loss(_stepped(start, steps), seed),
        np.zeros(3),
        method="COBYQA",
        bounds=[(-_REACH, _REACH)] * 3,
        options={"maxfev": _TRIALS, "final_tr_radius": 0.05},
    ).x
    found = _stepped(start, steps)
    # The search also fits that noise, so its result has to win again on fresh noise.
    return found if loss(found, seed + 1) < (1 - _LEAST_GAIN) * loss(start, seed + 1) else start


def _stepped(law: FieldLaw, steps: np.ndarray) -> FieldLaw:
    """`steps` change the offset, the amplitude and both lengths, each to a like effect per unit.

    The ratio of the lengths stays, since pixels tell it well and stiffness hardly at all.
    """
    offset, amplitude, length = steps
    return FieldLaw(
        offset=law.offset + 0.25 * law.amplitude * offset,
        amplitude=law.amplitude * np.exp(0.4 * amplitude),
        length_1=law.length_1 * np.exp(0.6 * length),
        length_2=law.length_2 * np.exp(0.6 * length),
    )
