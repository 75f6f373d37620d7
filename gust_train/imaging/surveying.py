"""Everything that one photo shows."""

from collections.abc import Callable, Iterable
from itertools import chain

import cv2
import numpy as np

from gust_train.imaging.blocks import cell_corners, is_overexposed, read_block
from gust_train.imaging.overrides import Correction, Corrections
from gust_train.imaging.photos import Photo
from gust_train.imaging.placing import Placing, place
from gust_train.imaging.pose import FINE, Pose, pixel_centres
from gust_train.imaging.recognition import Library
from gust_train.imaging.search import Outline, SmallCopy
from gust_train.imaging.settings import Settings
from gust_train.imaging.sighting import Sighting, Survey
from gust_train.imaging.verdict import refusal, reservations

_MOST_FAILURES, _MOST_FAILURES_AT_A_PLACE = 40, 3
_GAPS = (0, 0.02, 0.08)
_OVERVIEW_SIDE, _PICTURE_SIDE = 640, 560

Found = list[tuple[Outline, Sighting]]


def survey_photo(survey: Survey, photo: Photo, library: Library, settings: Settings, told: Corrections) -> None:
    """Fill in `survey`."""
    small, grid = SmallCopy(photo), settings.grid
    survey.size = photo.size
    scale = min(1.0, _OVERVIEW_SIDE / max(small.pixels.shape))
    survey.picture = _jpeg(cv2.resize(small.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))

    def sight(outline: Outline, correction: Correction) -> Sighting | None:
        placing = place(photo, outline, library, settings, correction)
        return _sighting(photo, placing, library, settings, correction) if placing else None

    given = [outline for corners in told.corners for outline in small.outline_at(corners)]
    # A lattice with broken struts and no frame is in pieces, so gaps are bridged if nothing is found without.
    for gap in _GAPS:
        found, failed = _sift(chain(given, small.outlines(grid, gap)), lambda each: sight(each, Correction()), small)
        if found:
            break
    for number, (outline, sighting) in enumerate(_in_reading_order(found), 1):
        if number in told.blocks:
            sighting = sight(outline, told.of(number)) or sighting
        sighting.number = number
        survey.sightings.append(sighting)
    survey.problem = _problem(found, failed, told, grid)


def _sift(
    outlines: Iterable[Outline], sight: Callable[[Outline], Sighting | None], small: SmallCopy
) -> tuple[Found, list[Outline]]:
    """One sighting for each place that has a lattice, and the outlines that gave no cells."""
    found: Found = []
    failed: list[Outline] = []
    for outline in outlines:
        rivals = [each for each in found if _overlap(each[0], outline)]
        tries = sum(_same_place(outline, each) for each in failed)
        if tries >= _MOST_FAILURES_AT_A_PLACE or any(sighting.reading for _, sighting in rivals):
            continue
        sighting = sight(outline)
        if sighting and sighting.reading:
            small.settle(outline)
            found = [each for each in found if not _overlap(each[0], outline)] + [(outline, sighting)]
            continue
        failed.append(outline)
        if sighting and not rivals:
            found.append((outline, sighting))
        if len(failed) >= _MOST_FAILURES + _MOST_FAILURES_AT_A_PLACE * len(found):
            break
    return found, failed


def _sighting(photo: Photo, placing: Placing, library: Library, settings: Settings, told: Correction) -> Sighting:
    grid, pose, reading, notes = settings.grid, placing.lattice.pose, None, []
    problem = None if told.design is not None else refusal(placing, library)
    if told.skip:
        problem = "Skipped by an override."
    if problem is None:
        reading, pose = read_block(photo, placing, library, settings, told)
        notes += reservations(placing, library) if told.design is None else []
        if placing.patch.mottled:
            notes.append(
                "Its solid is mottled, so edges are less exact and grey holes cannot be told. Light it from behind."
            )
        if is_overexposed(placing, grid):
            notes.append("It is overexposed, which moves edges toward the dark side. Lower the exposure.")
    return Sighting(0, cell_corners(pose, grid), _straightened(photo, pose, grid), reading, problem, notes)


def _problem(found: Found, failed: list[Outline], told: Corrections, grid: int) -> str | None:
    advice = "Check --grid, and show each block whole, in focus and clear of others, on a plain ground."
    if not found:
        return f"No block of {grid} × {grid} cells was found. {advice}"
    if missing := [number for number in told.blocks if number > len(found)]:
        return f"The overrides name block {missing[0]}, and it shows only {len(found)}. Correct the number."
    for outline in failed:
        apart = not any(_overlap(outline, each) for each, _ in found)
        if apart and outline.holes >= grid**2 / 2:
            x, y = outline.centre
            return f"The shape at x = {x:.0f}, y = {y:.0f} has no lattice of {grid} × {grid} cells. {advice}"
    return None


def _overlap(one: Outline, other: Outline) -> bool:
    return one.holds(other.centre) or other.holds(one.centre)


def _same_place(one: Outline, other: Outline) -> bool:
    return bool(np.linalg.norm(one.centre - other.centre) + abs(one.side - other.side) < 0.2 * one.side)


def _in_reading_order(found: Found) -> Found:
    left, ordered = sorted(found, key=lambda each: each[0].centre[1]), []
    while left:
        top = left[0][0]
        count = sum(outline.centre[1] < top.centre[1] + top.side / 2 for outline, _ in left)
        ordered += sorted(left[:count], key=lambda each: each[0].centre[0])
        left = left[count:]
    return ordered


def _straightened(photo: Photo, pose: Pose, grid: int) -> bytes:
    side = min(_PICTURE_SIDE, 2 * FINE * grid)
    points = pose.to_photo(pixel_centres(grid / 2, side))
    low = np.clip(points.min(axis=(0, 1)) - 2, 0, np.array(photo.size) - 1).astype(int)
    x, y = points[..., 0] - np.float32(low[0]), points[..., 1] - np.float32(low[1])
    # OpenCV resamples only pictures under 32,767 pixels a side.
    seen = cv2.remap(photo.pixels[low[1] :, low[0] :][:32000, :32000], x, y, cv2.INTER_LINEAR)
    return _jpeg(cv2.convertScaleAbs(seen, alpha=255 / photo.white))


def _jpeg(pixels: np.ndarray) -> bytes:
    stored = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, 65])[1].tobytes()
