"""Telling material from background in a micrograph, where the brightness of both drifts across the field."""

import cv2
import numpy as np

from gust_train.imaging.layouts.frames import shrunk, wide_blur

_LEVEL_SIDE, _LEVEL_REACH, _ROUNDS = 512, 1 / 20, 3
# Smoothing leaves noise of this share of the contrast, so that it makes no specks.
_NOISE_LEFT, _LEAST_BLUR, _MOST_BLUR = 0.07, 0.7, 8.0


def solidness(picture: np.ndarray, expected: np.ndarray, known: np.ndarray) -> np.ndarray:
    """-0.5 at the local level of the background and 0.5 at that of material, which is the brighter.

    `expected`, the layout where it is `known`, only starts the estimate of the two levels. They are smooth over a
    twentieth of the field, so they cannot draw an edge toward the layout's.
    """
    small, share, counted = (shrunk(each.astype(np.float32), _LEVEL_SIDE)[0] for each in (picture, expected, known))
    solid = share > 0.5
    for _ in range(_ROUNDS):
        dark, bright = (_level(small, phase & (counted > 0.5)) for phase in (~solid, solid))
        contrast = max(float(np.median(bright - dark)), 1e-3)
        span = np.maximum(bright - dark, contrast / 3)
        solid = small > dark + span / 2
    dark, span = (cv2.resize(each, picture.shape[::-1]) for each in (dark, span))
    sigma = _noise(picture) / contrast / _NOISE_LEFT / (2 * np.sqrt(np.pi))
    return (cv2.GaussianBlur(picture, (0, 0), min(max(sigma, _LEAST_BLUR), _MOST_BLUR)) - dark) / span - 0.5


def _level(picture: np.ndarray, phase: np.ndarray) -> np.ndarray:
    """The phase's brightness near each pixel. Its rim counts little, since edges glow in an electron microscope."""
    weight = (cv2.erode(phase.astype(np.uint8), np.ones((3, 3), np.uint8)) + 0.02 * phase).astype(np.float32)
    level = np.full_like(picture, (picture * weight).sum() / max(weight.sum(), 1e-6))
    for reach in (4 * _LEVEL_REACH, _LEVEL_REACH):
        sigma = reach * max(picture.shape)
        level += wide_blur((picture - level) * weight, sigma) / (wide_blur(weight, sigma) + 0.01)
    return level


def _noise(picture: np.ndarray) -> float:
    """Its standard deviation, from pixels two apart, as neighbours share some of theirs."""
    return 1.05 * float(np.median(np.abs(picture[::4, 2:] - picture[::4, :-2])))
