"""Finding a layout in a micrograph, to about a pixel of a small copy, and judging whether it is there at all."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.linalg import inv

from gust_train.imaging.layouts import guesses
from gust_train.imaging.layouts.frames import resized, scale_of, shrunk, warped
from gust_train.imaging.layouts.phases import solidness

_SIDES, _JUDGED_SIDE = (48, 112), 256
_MOST_STRETCH, _LEAST_OVERLAP, _LEAST_PIXELS = 1.3, 0.4, 32
_LEAST_LIKENESS, _LEAST_EVIDENCE, _PLAIN_LIKENESS = 0.5, 3.5, 0.85
# A symmetric layout fits in several ways, and an earlier, plainer guess stands unless another is clearly better.
_LEAD = 1.1


@dataclass(frozen=True)
class Match:
    matrix: np.ndarray
    """From the layout's pixels to the micrograph's."""
    dark: bool
    """Whether material is darker than the background."""
    likeness: float
    """The correlation of the layout with the segmented picture."""
    evidence: float
    """That in standard deviations of chance, which is larger the fewer features there are."""
    same_field: bool

    @property
    def holds(self) -> bool:
        """A few shapes can be found somewhere in any picture, so they count only where they fill both fields."""
        plain = self.same_field and self.likeness > _PLAIN_LIKENESS
        return plain or (self.likeness > _LEAST_LIKENESS and self.evidence > _LEAST_EVIDENCE)


def find_layout(layout: np.ndarray, picture: np.ndarray) -> Match | None:
    """The best match, which may not hold. `layout` is 0 and 1, and `picture` float32 from 0 to 1."""
    (drawn, from_layout), (seen, from_picture) = shrunk(layout * np.uint8(255), 2048), shrunk(picture, 768)
    drawn = drawn.astype(np.float32) / 255
    low, high = np.percentile(seen, [2, 98])
    seen = ((seen - low) / max(high - low, 1e-6)).clip(0, 1).astype(np.float32)
    best = None
    for guess in (guesses.same_field, guesses.by_keypoints, guesses.by_trial):
        best = _best(drawn, seen, guess(drawn, seen), best)
        if best and best.holds and best.likeness > _PLAIN_LIKENESS:
            break
    if best is None:
        return None
    return Match(
        inv(from_picture) @ best.matrix @ from_layout, best.dark, best.likeness, best.evidence, best.same_field
    )


def _best(layout: np.ndarray, picture: np.ndarray, matrices: Iterable[np.ndarray], best: Match | None) -> Match | None:
    for matrix in matrices:
        match = _refined(layout, picture, matrix)
        if match and (best is None or (match.holds, match.evidence) > (best.holds, _LEAD * best.evidence)):
            best = match
    return best


def _refined(layout: np.ndarray, picture: np.ndarray, matrix: np.ndarray) -> Match | None:
    """By enhanced correlation (Evangelidis and Psarakis, 2008), from coarse to fine."""
    for side in _SIDES:
        if not _plausible(layout, picture, matrix):
            return None
        drawn, seen, from_layout, from_picture = _alike(layout, picture, matrix, side)
        small = from_picture @ matrix @ inv(from_layout)
        expected, known = warped(drawn, small, seen.shape)
        dark = _correlation(expected[known], seen[known]) < 0
        # It gives up on patterns that leave some movement free, such as parallel lines. The guess then stands.
        with suppress(cv2.error):
            start, stop = inv(small)[:2].astype(np.float32), (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-4)
            _, back = cv2.findTransformECC(1 - seen if dark else seen, drawn, start, cv2.MOTION_AFFINE, stop)
            found = inv(from_picture) @ np.linalg.pinv(np.vstack([back, [0, 0, 1]])) @ from_layout
            matrix = found if _plausible(layout, picture, found) else matrix
    return _judged(layout, 1 - picture if dark else picture, matrix, dark)


def _plausible(layout: np.ndarray, picture: np.ndarray, matrix: np.ndarray) -> bool:
    most, least = np.linalg.svd(matrix[:2, :2], compute_uv=False)
    return most < _MOST_STRETCH * least and 1 / 16 < least * np.sqrt(layout.size / picture.size) < 16


def _alike(
    layout: np.ndarray, picture: np.ndarray, matrix: np.ndarray, side: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Both with pixels of one size, so that the smaller has about `side` a side, and the matrices to those."""
    scale = scale_of(matrix)
    factor = side / np.sqrt(min(picture.size, layout.size * scale**2))
    (drawn, from_layout), (seen, from_picture) = resized(layout, factor * scale), resized(picture, factor)
    return drawn, seen, from_layout, from_picture


def _judged(layout: np.ndarray, picture: np.ndarray, matrix: np.ndarray, dark: bool) -> Match | None:
    drawn, seen, from_layout, from_picture = _alike(layout, picture, matrix, _JUDGED_SIDE)
    expected, known = warped(drawn, from_picture @ matrix @ inv(from_layout), seen.shape)
    if known.sum() < _LEAST_OVERLAP * _JUDGED_SIDE**2:
        return None
    solid = expected > 0.5
    likeness = _correlation(solid[known], solidness(seen, expected, known)[known] > 0)
    # A feature is as wide as the rarer phase's area over half its edge, and this is about how many there are.
    edge = (np.diff(solid, axis=0) & known[1:]).sum() + (np.diff(solid, axis=1) & known[:, 1:]).sum()
    features = edge**2 / (16 * max(min(solid[known].sum(), (~solid[known]).sum()), 1))
    evidence = np.arctanh(np.clip(likeness, 0, 0.98)) * np.sqrt(features)
    same_field = known.sum() > 0.7 * max(seen.size, drawn.size)
    return Match(matrix, dark, likeness, float(evidence), bool(same_field))


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    if not first.size or not (spread := first.std() * second.std()):
        return 0.0
    return float(((first - first.mean()) * (second - second.mean())).mean() / spread)
