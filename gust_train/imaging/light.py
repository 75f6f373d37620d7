"""The sRGB curve (IEC 61966-2-1), between stored values and linear light, both from 0 to 1."""

from functools import cache

import cv2
import numpy as np


def decoded(stored: np.ndarray) -> np.ndarray:
    return np.where(stored <= 0.04045, stored / 12.92, ((np.maximum(stored, 0) + 0.055) / 1.055) ** 2.4)


def encoded(linear: np.ndarray) -> np.ndarray:
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055)


def linear_light(pixels: np.ndarray, white: int, already_linear: bool) -> np.ndarray:
    """uint8 or uint16 pixels as float32."""
    table = _table(np.iinfo(pixels.dtype).max, white, already_linear)
    return cv2.LUT(pixels, table) if pixels.dtype == np.uint8 else table[pixels]


@cache
def _table(most: int, white: int, already_linear: bool) -> np.ndarray:
    stored = np.arange(most + 1) / white
    return (stored if already_linear else decoded(stored)).astype(np.float32)
