"""Matching how often a cell has a gross defect, such as a snapped strut.

Whether one forms is decided in a few evaluations at weak signals, where a small error of the network or of the
sampler's steps can double its rate.
"""

import math

from torch import Tensor

# A defect reaches deeper than this into a sketch's solid or void, in pixels, and covers at least so many there.
_DEPTH, _LEAST_PIXELS = 1.6, 8
# It also covers this many times the pixels that the upper quartile of real cells does, or it is ordinary scatter.
_TIMES_ORDINARY = 4
# Rarer defects are too few to count, and hardly move a 5% quantile.
_LEAST_RATE = 0.03
# The logarithm of the rate rises this fast with boldness, and an untrimmed model misses it by about so much.
_LOG_RATE_PER_BOLDNESS, _USUAL_MISS = 6.0, 0.5
_BOLDNESS_RANGE = (0.7, 1.3)


def next_boldness(boldness: float, sampled: Tensor, real: Tensor, sketch_fields: Tensor, distinct: int) -> float:
    """The boldness at which defects are as frequent as in `real`, whose cells are repeats of `distinct` ones."""
    deep, drawn = sketch_fields.abs() > _DEPTH, sketch_fields > 0
    damage, real_damage = (((cells != drawn) & deep).sum((1, 2)).float() for cells in (sampled, real))
    gross = _LEAST_PIXELS + _TIMES_ORDINARY * real_damage.quantile(0.75)
    made, wanted = ((each >= gross).float().mean().item() for each in (damage, real_damage))
    if max(made, wanted) < _LEAST_RATE:
        return boldness
    made_count, wanted_count = made * len(sampled) + 0.5, wanted * distinct + 0.5
    miss = math.log(wanted_count / distinct * len(sampled) / made_count)
    trust = _USUAL_MISS**2 / (_USUAL_MISS**2 + 1 / made_count + 1 / wanted_count)
    return round(min(max(boldness + trust * miss / _LOG_RATE_PER_BOLDNESS, _BOLDNESS_RANGE[0]), _BOLDNESS_RANGE[1]), 3)
