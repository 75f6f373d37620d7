"""Cells checked and sized for training."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from gust_train.diffusion.batches import StoredCells, StoredCrops
from gust_train.diffusion.keeping import FORGETFUL, Keeper
from gust_train.diffusion.recipes import Recipe
from gust_train.diffusion.run import Run
from gust_train.diffusion.settings import Architecture
from gust_train.diffusion.sketch import SketchLaw
from gust_train.diffusion.tiles import CROP, crop_side, crops, layout_fit
from gust_train.errors import InputError
from gust_train.fitting.sketching import fit_sketch, fit_tile_sketch
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.layouts import centres
from gust_train.geometry.resemblance import check_resemblance
from gust_train.models.card import LayoutFit, TrainingData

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
    """`cells` holds the designs that have cells, at the model's resolution unless tiles; `hash` is of all given."""

    cells: CellSet
    hash: str
    sketch: dict[str, torch.Tensor] | None = None
    """What `fit_sketch` gave for these cells, where many trainings share it."""
    layout: LayoutFit | None = None
    """For tiles that a network is to learn from."""

    @classmethod
    def of(cls, given: CellSet, architecture: Architecture | None, resolution: int | None) -> "TrainingSet":
        """Unit cells go to `resolution`: by default 128 if that is their size, else 64. Tiles keep their pixels."""
        if not len(given.fabricated):
            raise InputError(
                "The set holds designs but no cells made from them. Give an .npz with 'nominal', 'fabricated' "
                "and 'design', or a folder with a subfolder for each design that holds nominal.* and its cells."
            )
        cells = given.select(np.unique(given.design))
        if not cells.periodic:
            return cls(cells, given.content_hash(), layout=_checked_tiles(cells, architecture))
        side = check_resolution(resolution or (128 if cells.shape[0] == 128 else 64), architecture)
        cells = cells.resampled((side, side))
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
            "resolution": crop_side(cells, self.layout.factor, 1) if self.layout else cells.shape[0],
            "periodic": cells.periodic,
            "layout": self.layout,
            "cell_mm": cells.cell_mm,
            "data": data,
        }

    def cell_count(self) -> int:
        """Tiles count as the cells of the same area in the network's pixels."""
        each = math.prod(self.cells.shape) / (self.layout.factor * CROP) ** 2 if self.layout else 1
        return math.ceil(each * len(self.cells.fabricated))

    def without(self, designs: np.ndarray) -> "TrainingSet":
        kept = np.setdiff1d(np.arange(len(self.cells.nominal)), designs)
        return replace(self, cells=self.cells.select(kept), sketch=None)

    def fit_sketch(self, seed: int, keep: Keeper = FORGETFUL) -> dict[str, torch.Tensor]:
        """The law's tensors, and under "draws" each unit cell's own distortions."""
        if self.layout:
            return fit_tile_sketch(self.cells, self.layout.factor, seed).tensors()
        law, draws = fit_sketch(self.cells, seed, keep)
        return law.tensors() | {"draws": draws}

    def source(self, recipe: Recipe, run: Run, seed: int, device: torch.device) -> tuple[StoredCells, SketchLaw | None]:
        """Batches, and the law of the sketches in them, if the recipe has one."""
        fit = {}
        if recipe.sketches:
            fit = self.sketch or run.once("sketch", lambda: self.fit_sketch(seed, Keeper(run, "sketch")))
        law = SketchLaw.restore(fit) if fit else None
        if self.layout:
            factor, reshaping = self.layout.factor, law.reshaping if law else None
            side = crop_side(self.cells, factor, recipe.architecture.stride)
            return StoredCrops(*crops(self.cells, factor, side, reshaping, seed), device), law
        return StoredCells(self.cells, device, law, fit.get("draws")), law


def _checked_tiles(tiles: CellSet, architecture: Architecture | None) -> LayoutFit | None:
    """A network learns from tiles of any size, in pixels of its own. The other baselines take them as they are."""
    (least, most), size = RESOLUTIONS, " × ".join(map(str, tiles.shape))
    if min(tiles.shape) < least:
        raise InputError(f"Tiles of {size} pixels are too small to learn from. Cut them with --tile {least} or more.")
    if architecture is None and max(tiles.shape) > most:
        raise InputError(
            f"Tiles of {size} pixels are too large for this baseline. Cut them with --tile {most} or less."
        )
    if not np.diff(tiles.nominal[:, ::2, ::2].reshape(len(tiles.nominal), -1)).any():
        raise InputError("Every tile is all solid or all void, so there is no edge to learn from. Give other tiles.")
    step = 1 + min(tiles.shape) // most
    check_resemblance(CellSet(centres(tiles.nominal, step), centres(tiles.fabricated, step), tiles.design, tiles.name))
    return None if architecture is None else layout_fit(tiles)
