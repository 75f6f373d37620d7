"""A model: anything that draws cells for a design."""

import hashlib
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.models.card import ModelCard
from gust_train.models.folder import OUTPUT_KIND, write_model
from gust_train.outputs import replacing_folder
from gust_train.progress import Progress, silent
from gust_train.randomness import Streams
from gust_train.threads import one_ahead

# A few seconds of work for a thread of a CPU, and enough to fill a GPU.
_THREAD_PIXELS, _GPU_PIXELS = 192 * 64**2, 1024 * 64**2


def agreed_cell_mm(model: float | None, designs: float | None, option: float | None) -> float | None:
    """The one cell size that all who state one agree on."""
    if option is not None and not 0 < option < math.inf:
        raise InputError(f"--cell-mm is {option}. Give the side of a cell in millimetres.")
    sizes = {"the model": model, "the designs": designs, "--cell-mm": option}
    stated = [(owner, size) for owner, size in sizes.items() if size is not None]
    for (owner, size), (other_owner, other_size) in pairwise(stated):
        if not math.isclose(size, other_size, rel_tol=1e-3):
            raise InputError(
                f"The cell size is {size:g} mm for {owner} and {other_size:g} mm for {other_owner}. A printer's errors "
                "do not scale with the cell, so a model holds only for the size that it was trained at."
            )
    return stated[0][1] if stated else None


class Model(ABC):
    registered_as: str | None = None
    """Its name and version number, if it was opened from the registry."""

    def __init__(self, card: ModelCard, device: torch.device) -> None:
        self.card, self.device = card, device

    @abstractmethod
    def tensors(self) -> dict[str, Tensor]:
        """The weights, as they are stored."""

    @abstractmethod
    def draw(self, designs: CellSet, design: np.ndarray, streams: Streams) -> np.ndarray:
        """One uint8 cell for each stream, of the prepared design that `design` names for it."""

    def version(self) -> str:
        """A hash of all that decides the samples."""
        deciding = {"kind", "architecture", "sampler", *(["layout"] if self.card.layout else [])}
        digest = hashlib.sha256(
            json.dumps(self.card.model_dump(mode="json", include=deciding), sort_keys=True).encode()
        )
        for name, tensor in sorted(self.tensors().items()):
            digest.update(name.encode() + tensor.cpu().numpy().tobytes())
        return digest.hexdigest()[:16]

    def save(self, folder: str | Path) -> None:
        with replacing_folder(folder, OUTPUT_KIND) as draft:
            write_model(draft, self.card, self.tensors())

    def prepare(self, designs: CellSet, cell_mm: float | None = None) -> CellSet:
        """The set at the model's resolution, if the model holds for it. Free layouts keep their pixels."""
        if designs.periodic and self.card.layout:
            raise InputError(
                "The model was trained on tiles of free layouts, so it does not hold for unit cells. "
                "Use it with `gust sample`, or fine-tune one on unit cells."
            )
        designs = replace(designs, cell_mm=agreed_cell_mm(self.card.cell_mm, designs.cell_mm, cell_mm))
        return designs.resampled((self.card.resolution,) * 2) if designs.periodic else designs

    def chunks(self, designs: CellSet, count: int, seed: int) -> Iterator[np.ndarray]:
        """`count` cells of each prepared design in turn, a few at a time.

        A cell's noise depends only on the seed, its design's pixels and its number.
        """
        if count < 1:
            raise InputError(f"Asked for {count} cells a design. Give -n as 1 or more.")
        total = count * len(designs.nominal)
        pixels = _THREAD_PIXELS * min(torch.get_num_threads(), 32) if self.device.type == "cpu" else _GPU_PIXELS
        size = max(pixels // math.prod(designs.shape), 1)

        def chunk(start: int) -> np.ndarray:
            design, number = np.divmod(np.arange(start, min(start + size, total)), count)
            own, within = designs.select(np.unique(design)), design - design[0]
            streams = Streams.named(own.design_hashes(), self.device).fork("sample", seed)[torch.from_numpy(within)]
            return self.draw(own, within, streams.at(torch.from_numpy(number).to(self.device)))

        # So a GPU draws the next cells while the cores homogenize these.
        return one_ahead(chunk, range(0, total, size))

    def sample(
        self,
        designs: CellSet,
        count: int,
        *,
        seed: int = 0,
        cell_mm: float | None = None,
        progress: Progress = silent,
    ) -> CellSet:
        """The prepared designs with `count` cells each, design by design."""
        designs = self._to_draw(designs, cell_mm)
        cells, done = designs.blank_cells(count), 0
        for chunk in self.chunks(designs, count, seed):
            cells[done : done + len(chunk)] = chunk
            done += len(chunk)
            progress("Sampling", done, len(cells))
        return replace(designs, fabricated=cells, design=np.arange(len(cells)) // count)

    def probabilities(
        self, designs: CellSet, count: int = 256, *, seed: int = 0, cell_mm: float | None = None
    ) -> np.ndarray:
        """`(designs, H, W)` float32: each pixel's chance of being solid. Those over 0.5 are the likeliest shape."""
        designs = self._to_draw(designs, cell_mm)
        return np.stack([self.chances(designs.select(index), count, seed) for index in range(len(designs.nominal))])

    def chances(self, design: CellSet, count: int, seed: int) -> np.ndarray:
        """The probabilities `(H, W)` of one prepared design: the share of `count` samples that are solid."""
        solid = np.zeros(design.shape, np.float32)
        for chunk in self.chunks(design, count, seed):
            solid += chunk.sum(0, dtype=np.float32)
        return np.divide(solid, count, out=solid)

    def _to_draw(self, designs: CellSet, cell_mm: float | None) -> CellSet:
        """To a model that was trained on tiles, every design is a free layout."""
        return self.prepare(replace(designs.designs_only(), periodic=designs.periodic and self.card.periodic), cell_mm)
