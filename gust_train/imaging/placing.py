"""From an outline to a lattice: its period, its design, which way is up, and its exact pose."""

from dataclasses import dataclass, replace

import numpy as np

from gust_train.imaging.cutting import mean_cell
from gust_train.imaging.edges import Edges
from gust_train.imaging.lattice import Lattice, fit_lattice
from gust_train.imaging.overrides import Correction
from gust_train.imaging.patch import USUAL_FRAME, Patch
from gust_train.imaging.period import find_periods
from gust_train.imaging.photos import Photo
from gust_train.imaging.pose import Pose, orientation_matrix
from gust_train.imaging.recognition import Library, Match
from gust_train.imaging.rim import Rim, find_mark, fit_rim
from gust_train.imaging.search import Outline
from gust_train.imaging.settings import Settings


@dataclass(frozen=True)
class Placing:
    patch: Patch
    edges: Edges
    rim: Rim
    lattice: Lattice
    """Upright, for the first of `matches`."""
    matches: list[Match]
    mark: int | None
    chance: float
    """The share of the mean cell's variance that is only the scatter of its few cells."""


def place(photo: Photo, outline: Outline, library: Library, settings: Settings, told: Correction) -> Placing | None:
    """None if nothing repeats inside the outline."""
    grid, half = settings.grid, settings.grid / 2 + USUAL_FRAME
    patch = Patch.around(photo, outline, grid, settings.resolution)
    edges = Edges.of(patch)
    rim = fit_rim(Pose.of_corners(photo.size, outline.corners, half), half, edges)

    def recognise(pose: Pose, mark: int | None) -> list[Match]:
        up = next(each for each in (told.orientation, mark, 0) if each is not None)
        cell = mean_cell(patch, pose, grid)
        return library.matches(cell, up, mark is not None, told.design, fixed=told.orientation is not None)

    def fitted(pose: Pose, match: Match) -> Lattice:
        start = pose.then(orientation_matrix(match.orientation), -match.shift)
        return fit_lattice(start, match.growth, rim, edges, library.fields[match.design], grid)

    tried = []
    for period in find_periods(patch, rim, grid):
        pose = rim.pose.then(np.diag(1 / period.cell))
        mark = find_mark(patch, rim, half - grid / 2 * float(period.cell.mean()))
        matches = recognise(pose, mark)
        tried.append((matches[0].unexplained - period.repetition, pose, mark, matches, period.repetition))
    if not tried:
        return None
    _, pose, mark, matches, repetition = min(tried, key=lambda each: each[0])
    first = matches[0]
    placing = Placing(patch, edges, rim, fitted(pose, first), matches, mark, (1 / repetition - 1) / grid**2)
    if rim.straight:
        return placing
    # The corners of a rough rim smear the mean cell, so it is judged again.
    pose = placing.lattice.pose.then(orientation_matrix(first.orientation).T)
    matches = recognise(pose, mark)
    return replace(placing, lattice=fitted(pose, matches[0]), matches=matches)
