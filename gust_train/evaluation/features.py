"""The spaces in which cells are compared. Each takes `(cells, H, W)` to `(cells, features)`."""

import numpy as np

_DIMENSIONS, _PERPLEXITY = 3, 10
_MOST_FOR_EXACT = 128


def pixels(cells: np.ndarray) -> np.ndarray:
    """Squared distances here count the pixels that differ."""
    return cells.reshape(len(cells), -1).astype(float)


def spectrum(cells: np.ndarray) -> np.ndarray:
    """The magnitudes of the Fourier transform. A periodic shift changes only its phases."""
    return np.abs(np.fft.rfft2(cells.astype(float), norm="ortho")).reshape(len(cells), -1)


def embedding(cells: np.ndarray, seed: int) -> np.ndarray:
    """t-SNE of the pixels to three dimensions, with perplexity 10. Identical cells share one point."""
    from sklearn.manifold import TSNE

    # t-SNE would push identical cells apart. Sorting also hides from it which cells are the true ones.
    packed = [np.packbits(cell).tobytes() for cell in cells]
    _, first, same = np.unique(packed, return_index=True, return_inverse=True)
    distinct = pixels(cells[first])
    if len(distinct) <= _DIMENSIONS + 1:
        # So few points lie in three dimensions already.
        return distinct[same]
    tsne = TSNE(
        _DIMENSIONS,
        perplexity=min(_PERPLEXITY, len(distinct) - 1),
        # The library's own rule without its least rate of 50, which scatters a few hundred points at random.
        learning_rate=len(distinct) / 48,
        # The tree breaks down where a few points start close together, and saves no time on them.
        method="exact" if len(distinct) <= _MOST_FOR_EXACT else "barnes_hut",
        random_state=seed,
    )
    return tsne.fit_transform(distinct).astype(float)[same]
