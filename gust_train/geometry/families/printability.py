"""Repair and checks that hold every strut and gap of a periodic cell to a least width, in pixels."""

import numpy as np


def least_width(resolution: int) -> int:
    """3 pixels at a resolution of 64, and in proportion at others."""
    return round(3 * resolution / 64)


def repaired(solid: np.ndarray, width: int) -> np.ndarray:
    """Fill the gaps, then remove the solid, that a disc of diameter `width` cannot reach."""
    return _opened(~_opened(~solid, width), width)


def is_printable(solid: np.ndarray, width: int) -> bool:
    """Whether a disc of diameter `width` reaches all of each phase, and passes through all of its necks."""
    for phase in (solid, ~solid):
        centres = _eroded(phase, width)
        # Discs can cover a neck from both sides. Erosion then cuts it, which raises the Euler number.
        if _euler_number(centres, corners_join=True) != _euler_number(phase, corners_join=False):
            return False
        if not np.array_equal(_covered(centres, width), phase):
            return False
    return _euler_number(solid, corners_join=True) == _euler_number(solid, corners_join=False)


def _opened(phase: np.ndarray, width: int) -> np.ndarray:
    return _covered(_eroded(phase, width), width)


def _covered(centres: np.ndarray, width: int) -> np.ndarray:
    # A disc of even width is off centre by half a pixel; turning the cell over takes that back.
    return ~_eroded(~centres[::-1, ::-1], width)[::-1, ::-1]


def _eroded(phase: np.ndarray, width: int) -> np.ndarray:
    """Where the disc fits, built from its chords, shortest first."""
    size = len(phase)
    padded = _wrapped(phase, width // 2, width)
    middle = (width - 1) / 2
    fits = np.ones((size, size), bool)
    chord = np.ones((len(padded), size), bool)
    inset = (width + 1) // 2
    for row in range((width + 1) // 2):
        while inset > 0 and (middle - inset + 1) ** 2 + (middle - row) ** 2 <= (width / 2) ** 2:
            inset -= 1
            chord &= padded[:, inset:][:, :size] & padded[:, width - 1 - inset :][:, :size]
        fits &= chord[row:][:size] & chord[width - 1 - row :][:size]
    return fits


def _euler_number(phase: np.ndarray, corners_join: bool) -> int:
    """Pieces less independent loops on the torus, as vertices less edges plus faces."""
    if corners_join:
        # The torus has Euler number 0, and the other phase then joins through edges only.
        return -_euler_number(~phase, corners_join=False)
    padded = _wrapped(phase, 0, 1)
    across = padded[:, :-1] & padded[:, 1:]
    edges = np.count_nonzero(across[:-1]) + np.count_nonzero(phase & padded[1:, :-1])
    return int(np.count_nonzero(phase) - edges + np.count_nonzero(across[:-1] & across[1:]))


def _wrapped(phase: np.ndarray, before: int, after: int) -> np.ndarray:
    """Periodic padding, several times faster than `np.pad` on a small cell."""
    for _ in range(2):
        phase = np.concatenate([phase[len(phase) - before :], phase, phase[:after]]).T
    return phase
