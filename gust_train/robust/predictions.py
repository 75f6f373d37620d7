"""A model's fair prediction of any design: its own if it never saw the design, and else one made out of fold."""

import numpy as np

from gust_train.evaluation.intervals import INTERVAL
from gust_train.evaluation.score import COMPONENTS, components_of
from gust_train.evaluation.scorecard import Cells
from gust_train.fitting.folds import SAMPLES
from gust_train.fitting.held_out import HeldOutDesign, Prediction, Prints, held_out_designs
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.material import DEFAULT_MATERIAL
from gust_train.mechanics.properties import design_properties
from gust_train.models.model import Model
from gust_train.robust.novelty import find_novelty
from gust_train.robust.uncertainty import Question, calibrated_draws


def stand_ins(model: Model, designs: CellSet) -> dict[int, HeldOutDesign]:
    """The out-of-fold predictions that the model holds for these designs, by their index."""
    if not (designs.periodic and (held_out := held_out_designs(model.card))):
        return {}
    own, asked = CellSet([each.design for each in held_out]), designs.designs_only()
    found: dict[int, HeldOutDesign] = {}
    # Resampling loses detail, so a design may be recognisable at only one of the two sizes.
    for shape in (asked.shape, own.shape):
        known = dict(zip(own.resampled(shape).design_hashes(), held_out, strict=True))
        hashes = enumerate(asked.resampled(shape).design_hashes())
        found |= {index: known[digest] for index, digest in hashes if digest in known}
    return found


def predict(model: Model, design: CellSet, seed: int) -> Prediction:
    """With as many samples as a fold's model drew."""
    drawn = model.sample(design, SAMPLES, seed=seed)
    sampled = Cells(drawn.fabricated, drawn.nominal[0], DEFAULT_MATERIAL)
    return Prediction(sampled.stiffness, stated_interval(model, design, sampled, Question(SAMPLES, seed=seed)))


def stated_interval(model: Model, design: CellSet, sampled: Cells, question: Question) -> np.ndarray:
    """`(2, 4)`: the 90% interval of each of `COMPONENTS` as `quantify` states it, which is for matched edges."""
    nominal = design_properties(design.nominal[0], question.material)
    novelty = find_novelty(model.prepare(design.designs_only()).nominal[0], model.card.calibration)
    draws = calibrated_draws(model, sampled.matched_properties, nominal, novelty, question)
    return np.quantile([draws[name] for name in COMPONENTS], INTERVAL, axis=1)


def measure(made: CellSet) -> Prints:
    """Of a set that holds one design."""
    cells = Cells(made.fabricated, made.nominal[0], DEFAULT_MATERIAL)
    return Prints(cells.design, cells.stiffness, components_of(cells.matched_properties))
