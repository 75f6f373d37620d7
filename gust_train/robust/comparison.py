"""Models and true cells, checked and brought onto common ground before anything is sampled."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gust_train.diffusion.model import DiffusionModel
from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files.limits import MAX_COMPARED_CELLS
from gust_train.geometry.resemblance import check_resemblance
from gust_train.mechanics.material import Material
from gust_train.models.model import Model
from gust_train.robust.uncertainty import Question

# An ancestor may have known a design at another size than the model does.
_USUAL_RESOLUTIONS = (64, 128)


@dataclass(frozen=True)
class Comparison:
    cells: CellSet
    """As given."""
    models: dict[str, Model]
    source: Model | None
    question: Question
    shape: tuple[int, int]
    """The pixels at which all are compared: the coarsest among the cells and the models."""
    members: dict[int, np.ndarray]
    """The indices of each design's cells. A design that is listed twice counts once, and one without cells never."""
    trained_on: dict[str, set[int]]

    @classmethod
    def of(cls, cells: CellSet, models: Mapping[str, Model], source: Model | None, question: Question) -> "Comparison":
        if not models:
            raise InputError("There is no model to evaluate. Give one or more.")
        if not len(cells.fabricated):
            raise InputError("The set holds designs but no true cells to score against. Give cells with their designs.")
        source = source if cells.periodic else None
        for label, model in [*models.items(), *([("The source", source)] if source else [])]:
            try:
                model.prepare(cells.select(0).designs_only(), question.cell_mm)
            except InputError as error:
                raise InputError(f"{label} cannot be used on these cells. {error}") from None
        check_resemblance(cells)
        side = min(cells.shape[0], *(model.card.resolution for model in models.values()))
        members = _members(cells, question.seed)
        seen = {label: trained_on(model, cells) & set(members) for label, model in models.items()}
        return cls(
            cells, dict(models), source, question, (side, side) if cells.periodic else cells.shape, members, seen
        )

    def made(self, design: int) -> CellSet:
        """One design and its true cells, at the size that they were given in."""
        cells = self.cells
        ends = None if cells.ends is None else cells.ends[[design]]
        return CellSet(
            cells.nominal[design], cells.fabricated[self.members[design]], periodic=cells.periodic, ends=ends
        )


def question_asked(samples: int, material: Material, seed: int, cell_mm: float | None) -> Question:
    if not 2 <= samples <= MAX_COMPARED_CELLS:
        raise InputError(f"-n is {samples}. Ask for 2 to {MAX_COMPARED_CELLS:,} samples; 256 is usually enough.")
    return Question(samples, material=material, seed=seed, cell_mm=cell_mm)


def with_evaluations(models: Mapping[str, Model], evaluations: int | None) -> dict[str, Model]:
    """Sets the evaluations a sample of those models that have a network."""
    if evaluations is None:
        return dict(models)
    networks = {label: model for label, model in models.items() if isinstance(model, DiffusionModel)}
    if not networks:
        raise InputError("None of the models has a network. Leave out --evaluations.")
    return {**models, **{label: model.with_evaluations(evaluations) for label, model in networks.items()}}


def _members(cells: CellSet, seed: int) -> dict[int, np.ndarray]:
    owner, generator = cells.first_listings()[cells.design], np.random.default_rng(seed)
    members = {int(design): np.flatnonzero(owner == design) for design in np.unique(owner)}
    return {design: np.sort(generator.permutation(own)[:MAX_COMPARED_CELLS]) for design, own in members.items()}


def trained_on(model: Model, cells: CellSet) -> set[int]:
    seen, designs = model.card.seen_designs(), cells.designs_only()
    sides = {model.card.resolution, *_USUAL_RESOLUTIONS} if cells.periodic and seen else set()
    forms = [designs, *(designs.resampled((side, side)) for side in sides)]
    return {index for form in forms for index, digest in enumerate(form.design_hashes()) if digest in seen}
