"""Everything that one photo shows."""

import cv2
import numpy as np

from gust_train.imaging.blocks import cell_corners, is_overexposed, read_block
from gust_train.imaging.overrides import Correction, Corrections
from gust_train.imaging.photos import Photo
from gust_train.imaging.placing import Placing, place
from gust_train.imaging.pose import FINE, Pose, pixel_centres
from gust_train.imaging.recognition import Library, Match
from gust_train.imaging.search import Outline, SmallCopy
from gust_train.imaging.settings import Settings
from gust_train.imaging.sighting import Sighting, Survey

# A block matches no design if the best leaves this share of its mean cell unexplained, or has this cost.
_MOST_UNEXPLAINED, _MOST_COST = 0.3, 2.5
_LEAST_LEAD = 1.15
_MOST_FAILURES, _MOST_FAILURES_AT_A_PLACE = 40, 3
_OVERVIEW_SIDE, _PICTURE_SIDE = 640, 560


def survey_photo(survey: Survey, photo: Photo, library: Library, settings: Settings, told: Corrections) -> None:
    """Fill in `survey`."""
    small, grid = SmallCopy(photo), settings.grid
    survey.size = photo.size
    scale = min(1.0, _OVERVIEW_SIDE / max(small.pixels.shape))
    survey.picture = _jpeg(cv2.resize(small.pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))

    def sight(outline: Outline, correction: Correction) -> Sighting | None:
        placing = place(photo, outline, library, settings, correction)
        return _sighting(photo, placing, library, settings, correction) if placing else None

    found: list[tuple[Outline, Sighting]] = []
    failed: list[Outline] = []
    given = [outline for corners in told.corners for outline in small.outline_at(corners)]
    for outline in [*given, *small.outlines(grid)]:
        rivals = [each for each in found if each[0].holds(outline.centre) or outline.holds(each[0].centre)]
        tries = sum(_same_place(outline, each) for each in failed)
        if any(sighting.reading for _, sighting in rivals) or tries >= _MOST_FAILURES_AT_A_PLACE:
            continue
        sighting = sight(outline, Correction())
        if sighting is None or sighting.reading is None:
            failed.append(outline)
        if sighting and (sighting.reading or not rivals):
            found = [each for each in found if not any(each is rival for rival in rivals)] + [(outline, sighting)]
        if len(failed) >= _MOST_FAILURES:
            break

    for number, (outline, sighting) in enumerate(_in_reading_order(found), 1):
        if number in told.blocks:
            sighting = sight(outline, told.of(number)) or sighting
        sighting.number = number
        survey.sightings.append(sighting)
    survey.problem = _problem(found, failed, told, grid)


def _sighting(photo: Photo, placing: Placing, library: Library, settings: Settings, told: Correction) -> Sighting:
    grid, pose, reading, notes = settings.grid, placing.lattice.pose, None, []
    problem = None if told.design is not None else _doubt(placing.matches, library)
    if told.skip:
        problem = "Skipped by an override."
    if problem is None:
        reading, pose = read_block(photo, placing, library, settings, told)
        twins = np.flatnonzero(library.first_listings == reading.design)
        if len(twins) > 1 and told.design is None:
            names = " and ".join(f"'{library.names[index]}'" for index in twins[:2])
            notes.append(f"It matches two designs with the same pixels, {names}, and is filed under the first.")
        if placing.patch.mottled:
            notes.append(
                "Its solid is mottled, so edges are less exact and grey holes cannot be told. Light it from behind."
            )
        if is_overexposed(placing, grid):
            notes.append("It is overexposed, which moves edges toward the dark side. Lower the exposure.")
    return Sighting(0, cell_corners(pose, grid), _straightened(photo, pose, grid), reading, problem, notes)


def _doubt(matches: list[Match], library: Library) -> str | None:
    best, *others = matches
    name = library.names[best.design]
    if best.unexplained > _MOST_UNEXPLAINED or best.cost > _MOST_COST:
        return f"It matches no design; the nearest is '{name}'. Add its design, or name one in the overrides."
    if others and others[0].cost < _LEAST_LEAD * best.cost:
        return f"It matches two designs, '{name}' and '{library.names[others[0].design]}'. Name one in the overrides."
    return None


def _problem(found: list[tuple[Outline, Sighting]], failed: list[Outline], told: Corrections, grid: int) -> str | None:
    advice = "Check --grid, and show each block whole, in focus and clear of others, on a plain ground."
    if not found:
        return f"No block of {grid} × {grid} cells was found. {advice}"
    if missing := [number for number in told.blocks if number > len(found)]:
        return f"The overrides name block {missing[0]}, and it shows only {len(found)}. Correct the number."
    for outline in failed:
        apart = not any(outline.holds(each.centre) or each.holds(outline.centre) for each, _ in found)
        if apart and outline.holes >= grid**2 / 2:
            x, y = outline.centre
            return f"The shape at x = {x:.0f}, y = {y:.0f} has no lattice of {grid} × {grid} cells. {advice}"
    return None


def _same_place(one: Outline, other: Outline) -> bool:
    return bool(np.linalg.norm(one.centre - other.centre) + abs(one.side - other.side) < 0.2 * one.side)


def _in_reading_order(found: list[tuple[Outline, Sighting]]) -> list[tuple[Outline, Sighting]]:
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
