"""A mean over designs, with its error."""

import numpy as np
from numpy.typing import ArrayLike

from gust_train.models.card import Estimate


def over_designs(values: ArrayLike) -> Estimate:
    """Of one value a design. The error is what resampling the designs gives, in closed form."""
    by_design = np.asarray(values)
    return Estimate(value=by_design.mean(), error=by_design.std(ddof=1) / np.sqrt(len(by_design)))
