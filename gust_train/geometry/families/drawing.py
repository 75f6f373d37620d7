"""Strokes, polygons and smooth fields on a periodic square of pixels."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from gust_train.native.compiling import entry_point

Option = TypeVar("Option")

# Half the width of a strut that survives the repair for printing at any angle.
THINNEST = 0.03


def pick(rng: np.random.Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]


def blank(size: int) -> np.ndarray:
    return np.zeros((size, size), bool)


def stroke(canvas: np.ndarray, points: ArrayLike, radii: ArrayLike) -> None:
    """Draw a line with round ends through points (n, 2), with one half width or one for each point."""
    path = np.array(points, float)
    _stroke(canvas, path, np.full(len(path), radii, float))


def fill(canvas: np.ndarray, corners: ArrayLike) -> None:
    """Fill the polygon with corners (n, 2)."""
    _fill(canvas, np.array(corners, float))


def rotated(points: np.ndarray, angle: float) -> np.ndarray:
    cos, sin = np.cos(angle), np.sin(angle)
    return points @ np.array([[cos, sin], [-sin, cos]])


def oval(exponent: float = 2) -> np.ndarray:
    """The closed outline |x|^exponent + |y|^exponent = 1: a diamond at 1, a circle at 2, then squarer."""
    angles = np.linspace(0, 2 * np.pi, 97)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return circle / np.linalg.norm(circle, exponent, axis=1, keepdims=True)


def blurred(image: np.ndarray, deviation: float) -> np.ndarray:
    """A periodic Gaussian blur of a square array."""
    size = len(image)
    gain = np.exp(-2 * (np.pi * deviation * size * np.fft.fftfreq(size)) ** 2)
    return np.fft.irfft2(np.fft.rfft2(image) * np.outer(gain, gain[: size // 2 + 1]), image.shape)


def random_field(rng: np.random.Generator, size: int, waves: float) -> np.ndarray:
    """A smooth periodic Gaussian field with about `waves` waves across the cell, at any scale of values."""
    numbers = np.arange(-6, 7)
    stretch = np.exp(rng.normal(0, 0.2))
    radius = np.hypot(numbers[:, None] * stretch, numbers / stretch)
    amplitude = np.exp(-0.5 * ((radius - waves) / rng.uniform(0.4, 1.1)) ** 2) * (radius > 0)
    real, imaginary = rng.normal(size=(2, *radius.shape)) * amplitude
    spectrum = np.zeros((size, size), complex)
    spectrum[np.ix_(numbers, numbers)] = real + 1j * imaginary
    return np.fft.ifft2(spectrum).real


@entry_point
def _stroke(canvas: np.ndarray, path: np.ndarray, radii: np.ndarray) -> None:
    size = len(canvas)
    path, radii = (path + 0.5) * size - 0.5, radii * size
    for start in range(len(path) - 1):
        (x0, y0), (x1, y1) = path[start], path[start + 1]
        reach = max(radii[start], radii[start + 1])
        dx, dy, growth = x1 - x0, y1 - y0, radii[start + 1] - radii[start]
        per_length = 1 / max(dx * dx + dy * dy, 1e-12)
        for y in range(int(np.ceil(min(y0, y1) - reach)), int(np.floor(max(y0, y1) + reach)) + 1):
            for x in range(int(np.ceil(min(x0, x1) - reach)), int(np.floor(max(x0, x1) + reach)) + 1):
                along = min(max(((x - x0) * dx + (y - y0) * dy) * per_length, 0.0), 1.0)
                squared = (x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2
                if squared <= (radii[start] + along * growth) ** 2:
                    canvas[y % size, x % size] = True


@entry_point
def _fill(canvas: np.ndarray, corners: np.ndarray) -> None:
    size = len(canvas)
    corners = (corners + 0.5) * size - 0.5
    crossings = np.empty(len(corners))
    for y in range(int(np.ceil(corners[:, 1].min())), int(np.floor(corners[:, 1].max())) + 1):
        count = 0
        for corner in range(len(corners)):
            (x0, y0), (x1, y1) = corners[corner - 1], corners[corner]
            if (y0 <= y) != (y1 <= y):
                crossings[count] = x0 + (y - y0) / (y1 - y0) * (x1 - x0)
                count += 1
        crossings[:count].sort()
        for entry in range(0, count, 2):
            for x in range(int(np.ceil(crossings[entry])), int(np.ceil(crossings[entry + 1]))):
                canvas[y % size, x % size] = True
