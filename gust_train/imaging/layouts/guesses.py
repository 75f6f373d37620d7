"""Three ways to guess where a layout lies in a micrograph. Each guess is a matrix from the layout to the picture."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np
from numpy.linalg import inv

from gust_train.imaging.layouts.frames import resized, shift, shrunk, to_centre, turn

_LAYOUT_SIDE, _PICTURE_SIDE, _LEAST_MATCHES = 1024, 512, 4
# The micrograph's field over the layout's, along their shorter sides.
_ZOOMS = 1.07 ** np.arange(-24, 17)
_PATCH, _DEGREES, _KEPT = 40, 6, 8


def same_field(layout: np.ndarray, picture: np.ndarray) -> Iterator[np.ndarray]:
    """Both show about the same, under any quarter turn or mirror. The upright guess comes first."""
    for mirrored, degrees in product((False, True), (0, 180, 90, 270)):
        sides = layout.shape[::-1] if degrees % 180 else layout.shape
        # By width, since a data bar takes height away.
        scale = picture.shape[1] / sides[1]
        if 0.7 < scale * sides[0] / picture.shape[0] < 1.4:
            yield inv(to_centre(picture)) @ np.diag([scale, scale, 1]) @ turn(degrees, mirrored) @ to_centre(layout)


def by_keypoints(layout: np.ndarray, picture: np.ndarray) -> Iterator[np.ndarray]:
    """SIFT (Lowe, 2004) finds a detailed pattern at any size and angle."""
    detector = cv2.SIFT.create(4000)

    def described(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points, descriptors = detector.detectAndCompute((255 * values).astype(np.uint8), None)
        return np.array([point.pt for point in points], np.float32), descriptors

    (drawn, from_layout), (seen, from_picture) = shrunk(layout, _LAYOUT_SIDE), shrunk(picture, _PICTURE_SIDE)
    drawn_points, drawn_descriptors = described(drawn)
    for mirrored, dark in product((False, True), repeat=2):
        shown = np.ascontiguousarray(seen[:, ::-1]) if mirrored else seen
        points, descriptors = described(1 - shown if dark else shown)
        if min(len(points), len(drawn_points)) < _LEAST_MATCHES:
            continue
        nearest = cv2.BFMatcher().knnMatch(descriptors, drawn_descriptors, 2)
        pairs = np.array([(one.trainIdx, one.queryIdx) for one, two in nearest if one.distance < 0.85 * two.distance])
        if len(pairs) < _LEAST_MATCHES:
            continue
        found, agreeing = cv2.estimateAffinePartial2D(
            drawn_points[pairs[:, 0]], points[pairs[:, 1]], ransacReprojThreshold=6, maxIters=5000
        )
        if found is not None and agreeing.sum() >= _LEAST_MATCHES:
            unmirror = inv(to_centre(seen)) @ turn(0, mirrored) @ to_centre(seen)
            yield inv(from_picture) @ unmirror @ np.vstack([found, [0, 0, 1]]) @ from_layout


def by_trial(layout: np.ndarray, picture: np.ndarray) -> Iterator[np.ndarray]:
    """Correlation at every size and angle finds a plain or repeating pattern, which has no telling keypoints."""
    (drawn, from_layout), (seen, from_picture) = shrunk(layout, _PICTURE_SIDE), shrunk(picture, _PICTURE_SIDE)
    found = []
    for zoom in _ZOOMS:
        part, whole = (seen, drawn) if zoom <= 1 else (drawn, seen)
        score, matrix = _best_place(part, whole, max(zoom, 1 / zoom))
        found.append((score, inv(from_picture) @ (inv(matrix) if zoom <= 1 else matrix) @ from_layout))
    # Neighbouring sizes find the same place, so only the best of a run is worth refining.
    scores = np.array([score for score, _ in found])
    peaks = np.flatnonzero(scores >= np.maximum(np.r_[0, scores[:-1]], np.r_[scores[1:], 0]))
    for index in peaks[np.argsort(-scores[peaks])][:_KEPT]:
        yield found[index][1]


def _best_place(part: np.ndarray, whole: np.ndarray, ratio: float) -> tuple[float, np.ndarray]:
    """The correlation and matrix that place the middle of `part` in `whole`, whose field is `ratio` times as wide."""
    side = _PATCH * np.sqrt(2)
    part, from_part = resized(part, side / min(part.shape))
    whole, from_whole = resized(whole, ratio * side / min(whole.shape))
    part, whole = (cv2.GaussianBlur(each, (0, 0), 0.8) for each in (part, whole))
    # Some grain keeps the correlation with an empty stretch of a layout from being 0 over 0.
    whole = whole + 0.02 * (np.indices(whole.shape).sum(0) % 2).astype(np.float32)
    best, middle = (0.0, np.eye(3)), (_PATCH - 1) / 2
    for mirrored, degrees in product((False, True), range(0, 360, _DEGREES)):
        to_patch = shift(middle, middle) @ turn(degrees, mirrored) @ to_centre(part)
        patch = cv2.warpAffine(part, to_patch[:2], (_PATCH, _PATCH), borderMode=cv2.BORDER_REPLICATE)
        _, score, _, corner = cv2.minMaxLoc(np.abs(cv2.matchTemplate(whole, patch, cv2.TM_CCOEFF_NORMED)))
        if score > best[0]:
            best = score, inv(from_whole) @ shift(*corner) @ to_patch @ from_part
    return best
