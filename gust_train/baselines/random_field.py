"""A Gaussian random field added to the design's distance field."""

import numpy as np
import scipy
from pydantic import NonNegativeFloat, PositiveFloat

from gust_train.baselines.expansion import gaussian_field
from gust_train.baselines.parametric import ParametricModel
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.distance import signed_distance
from gust_train.models.card import Record
from gust_train.randomness import Streams

_SMOOTHING = 0.7
_LEAST_DEPTH = 0.05


class FieldLaw(Record):
    """All in pixels."""

    offset: float
    """The mean movement of an edge. Positive adds material."""
    amplitude: NonNegativeFloat
    """The standard deviation of that movement."""
    length_1: PositiveFloat
    length_2: PositiveFloat


def smooth_distance(designs: CellSet) -> np.ndarray:
    """`(designs, H, W)` in pixels, positive exactly where a design is solid.

    The exact field has no values between -0.5 and 0.5, so under it a small movement of the edge would change
    nothing, and one of half a pixel would change the whole outline. Smoothing fills that gap on slanted edges.
    """
    exact = signed_distance(designs.nominal, designs.periodic)
    mode = "wrap" if designs.periodic else "nearest"
    smooth = scipy.ndimage.gaussian_filter(exact, _SMOOTHING, mode=mode, axes=(1, 2))
    return np.where(exact > 0, smooth.clip(min=_LEAST_DEPTH), smooth.clip(max=-_LEAST_DEPTH))


class RandomFieldModel(ParametricModel[FieldLaw]):
    kind, law_type = "grf", FieldLaw

    def draw(self, designs: CellSet, design: np.ndarray, streams: Streams) -> np.ndarray:
        law = self.law
        weights = streams.normal("modes", *designs.shape).cpu().numpy()
        movement = law.offset + law.amplitude * gaussian_field(weights, law.length_1, law.length_2)
        return (smooth_distance(designs)[design] + movement > 0).astype(np.uint8)
