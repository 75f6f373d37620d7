"""Pictures at other sizes. A 3 × 3 matrix maps `(x, y, 1)`, with the first pixel's centre at the origin."""

import cv2
import numpy as np


def resized(picture: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """The picture at about `factor` times its size, and the matrix from its old pixels to the new."""
    old = np.array(picture.shape[::-1])
    new = np.maximum(np.round(old * factor), 1).astype(int)
    across, down = new / old
    matrix = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    return cv2.resize(picture, new.tolist(), interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR), matrix


def shrunk(picture: np.ndarray, longest: int) -> tuple[np.ndarray, np.ndarray]:
    return resized(picture, min(longest / max(picture.shape), 1))


def warped(picture: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The picture where the matrix takes it, and which pixels of that it covers."""
    size = shape[1], shape[0]
    values = cv2.warpAffine(picture, matrix[:2], size, borderMode=cv2.BORDER_REPLICATE)
    return values, cv2.warpAffine(np.ones(picture.shape, np.uint8), matrix[:2], size, flags=cv2.INTER_NEAREST) > 0


def shift(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def to_centre(picture: np.ndarray) -> np.ndarray:
    return shift(*(np.array(picture.shape[::-1]) - 1) / -2)


def turn(degrees: float, mirrored: bool = False) -> np.ndarray:
    """Clockwise as seen, after the mirror."""
    cosine, sine, side = np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), -1 if mirrored else 1
    return np.array([[side * cosine, -sine, 0], [side * sine, cosine, 0], [0, 0, 1]])


def scale_of(matrix: np.ndarray) -> float:
    return float(np.sqrt(abs(np.linalg.det(matrix[:2, :2]))))


def wide_blur(values: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur that costs no more when it is wide."""
    small, matrix = resized(values, min(3 / sigma, 1))
    small = cv2.GaussianBlur(small, (0, 0), sigma * matrix[0, 0], borderType=cv2.BORDER_REFLECT)
    return cv2.resize(small, values.shape[::-1], interpolation=cv2.INTER_LINEAR)
