"""The spaces in which cells are compared. Each takes `(cells, H, W)` to `(cells, features)`."""

import numpy as np

from gust_train.evaluation.tsne import DIMENSIONS, embedded

_PERPLEXITY = 10


def pixels(cells: np.ndarray) -> np.ndarray:
    """Squared distances here count the pixels that differ."""
    return cells.reshape(len(cells), -1).astype(float)


def spectrum(cells: np.ndarray) -> np.ndarray:
    """The magnitudes of the Fourier transform. A periodic shift changes only its phases."""
    return np.abs(np.fft.rfft2(cells.astype(float), norm="ortho")).reshape(len(cells), -1)


def embedding(cells: np.ndarray, seed: int) -> np.ndarray:
    """t-SNE of the pixels to three dimensions, with perplexity 10. Identical cells share one point."""
    # t-SNE would push identical cells apart. Sorting also hides from it which cells are the true ones.
    packed = [np.packbits(cell).tobytes() for cell in cells]
    _, first, same = np.unique(packed, return_index=True, return_inverse=True)
    distinct = pixels(cells[first])
    if len(distinct) <= DIMENSIONS + 1:
        # So few points lie in three dimensions already.
        return distinct[same]
    return embedded(distinct, min(_PERPLEXITY, len(distinct) - 1), seed)[same]
