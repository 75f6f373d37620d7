"""Cells checked and sized for training."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from gust_train.diffusion.batches import StoredCells
from gust_train.diffusion.recipes import Recipe
from gust_train.diffusion.run import Run
from gust_train.diffusion.settings import Architecture
from gust_train.diffusion.sketch import SketchLaw
from gust_train.errors import InputError
from gust_train.fitting.sketching import fit_sketch
from gust_train.geometry.cellset import CellSet, check_resemblance
from gust_train.models.card import TrainingData

RESOLUTIONS = (32, 256)


def check_resolution(resolution: int, architecture: Architecture | None) -> int:
    stride = 1 if architecture is None else architecture.stride
    if resolution % stride or not RESOLUTIONS[0] <= resolution <= RESOLUTIONS[1]:
        raise InputError(
            f"A model cannot be trained at {resolution} pixels. "
            f"Use a multiple of {stride} from {RESOLUTIONS[0]} to {RESOLUTIONS[1]}, such as 64 or 128."
        )
    return resolution


@dataclass(frozen=True)
class TrainingSet:
    """`cells` holds only designs that have cells, at the model's resolution; `hash` is of the set as given."""

    cells: CellSet
    hash: str

    @classmethod
    def of(cls, given: CellSet, architecture: Architecture | None, resolution: int | None) -> "TrainingSet":
        """Unit cells go to `resolution`: by default 128 if that is their size, else 64. Tiles keep their pixels."""
        if not len(given.fabricated):
            raise InputError(
                "The set holds designs but no cells made from them. Give an .npz with 'nominal', 'fabricated' "
                "and 'design', or a folder with a subfolder for each design that holds nominal.* and its cells."
            )
        cells = given.select(np.unique(given.design))
        if cells.periodic:
            side = check_resolution(resolution or (128 if cells.shape[0] == 128 else 64), architecture)
            cells = cells.resampled((side, side))
        else:
            for side in cells.shape:
                check_resolution(side, architecture)
        # A design that is listed twice is one design, or it could be in training and held out at once.
        first = cells.first_listings()
        cells = replace(cells, design=first[cells.design]).select(np.unique(first))
        check_resemblance(given)
        return cls(cells, given.content_hash())

    def description(self) -> dict[str, Any]:
        """The fields of a model card that the data decide."""
        cells = self.cells
        data = TrainingData(hash=self.hash, cells=len(cells.fabricated), designs=cells.design_hashes())
        return {
            "resolution": cells.shape[0],
            "periodic": cells.periodic,
            "cell_mm": cells.cell_mm,
            "data": data,
        }

    def without(self, designs: np.ndarray) -> "TrainingSet":
        return TrainingSet(self.cells.select(np.setdiff1d(np.arange(len(self.cells.nominal)), designs)), self.hash)

    def source(self, recipe: Recipe, run: Run, seed: int, device: torch.device) -> tuple[StoredCells, SketchLaw | None]:
        """Batches, and the law of the sketches in them, if the recipe has one."""
        # A tile has no neighbours that a warp could pull in, and is registered when it is cut.
        if not (recipe.sketches and self.cells.periodic):
            return StoredCells(self.cells, device), None

        def fitted() -> dict[str, torch.Tensor]:
            law, draws = fit_sketch(self.cells, seed)
            return law.tensors() | {"draws": draws}

        fit = run.once("sketch", fitted)
        law = SketchLaw.restore(fit)
        return StoredCells(self.cells, device, law, fit["draws"]), law
