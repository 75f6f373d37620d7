"""Asking a model what becomes of a design, and what would change if its edges moved."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage

from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.properties import cell_properties
from gust_train.models.model import Model
from gust_train.randomness import Streams
from gust_train.robust.redesign.fields import local_ratio
from gust_train.robust.uncertainty import Question

_CHUNK_PIXELS = 1 << 18
_RATE_BLUR = 1.5
_UNKNOWN_FINEST = 3 / 64


@dataclass(frozen=True)
class Probe:
    """Draws under common random numbers: cell `k` of a `lot` has the same noise whatever the design.

    None of that noise is used by `quantify`, which therefore judges a result on fresh samples.
    """

    model: Model
    question: Question

    def cells(self, design: np.ndarray, count: int, lot: int = 0) -> np.ndarray:
        device, size = self.model.device, max(_CHUNK_PIXELS // design.size, 1)
        streams = Streams.named(["redesign"], device).fork(self.question.seed, lot)
        chunks = torch.arange(count, device=device).split(size)
        cells = np.concatenate(
            [self.model.draw(CellSet(design), np.zeros(len(part), np.int64), streams.at(part)) for part in chunks]
        )
        return match_edges(cells, design) if self.question.edges == "matched" else cells

    def properties(self, design: np.ndarray, count: int, lot: int = 0) -> dict[str, np.ndarray]:
        return cell_properties(self.cells(design, count, lot), self.question.material)

    def finest_printed(self) -> tuple[int, int]:
        """The thinnest strut and narrowest gap that the model has seen, in pixels, and at least 2."""
        card = self.model.card
        if card.calibration is None:
            return (max(round(_UNKNOWN_FINEST * card.resolution), 2),) * 2
        return max(card.calibration.thinnest_strut, 2), max(card.calibration.narrowest_gap, 2)


def edge_rates(cells: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """`(H, W, ...)`: the mean gain from a pixel of solid added to the edge nearby, from rates `(cells, H, W, ...)`.

    A layer on a free edge is strained as the edge is, so its gain is that of the cells' outermost pixels.
    """
    outermost = (cells > ndimage.minimum_filter(cells, (1, 3, 3), mode="wrap")).astype(rates.dtype)
    return local_ratio(np.einsum("nhw,nhw...->hw...", outermost, rates), outermost.sum(0), _RATE_BLUR)
