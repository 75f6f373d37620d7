"""Takes the staircase out of outlines that follow pixels, and keeps their area and their true corners.

Coordinates are pixels, with pixel centres at whole numbers, and solid lies left of each ring. There is a point on
each side between a solid and a void pixel, and it only slides between their centres. So every centre stays in its
phase and rings never meet. Smoothing runs along rings, not across struts, so thin struts keep their width.
"""

import numpy as np

_REACH = 0.45
_SMOOTHING_PASSES = 24
_RESTORING_PASSES = 6
# Under 1, or rings around single pixels would overshoot.
_RESTORING_GAIN = 0.8
# How far a sharp corner draws back, along each axis, from one that it would touch.
_CLEARANCE = 0.05


def smooth_rings(rings: list[np.ndarray], pixels: int) -> list[np.ndarray]:
    """Rings `(points, 2)` of a lattice that is `pixels` wide. Where they run along its frame, they stay put."""
    stairs = _Stairs(rings, pixels)
    slide = np.zeros(len(stairs.middles))
    for _ in range(_SMOOTHING_PASSES):
        points = stairs.points(slide)
        bulge = _cross(points - points[stairs.before], points[stairs.after] - points) / 2
        slide = stairs.moved(slide, -bulge / 2)
    for _ in range(_RESTORING_PASSES):
        slide = stairs.moved(slide, _RESTORING_GAIN * stairs.spread(stairs.lost_area(slide)))
    return stairs.rings(slide)


class _Stairs:
    """All rings in flat arrays. Segment `i` leads from point `i` to point `after[i]`, past one pixel corner."""

    def __init__(self, rings: list[np.ndarray], pixels: int) -> None:
        self.middles = middles = np.concatenate(rings)
        self.ends = np.cumsum([len(ring) for ring in rings])
        self.after = after = np.arange(1, len(middles) + 1)
        after[self.ends - 1] = np.append(0, self.ends[:-1])
        self.before = before = np.argsort(after)
        self.corners = np.floor((middles + middles[after]) / 2) + 0.5
        heading = 2 * (self.corners - middles)
        self.outward = heading[:, ::-1] * (1, -1)
        self.area_per_slide = _cross(self.outward, middles[after] - middles[before]) / 2

        # A true corner lies on the frame, or has two straight pixels on either side, as no step of a slope has.
        turns = heading[:, 0] != heading[after, 0]
        between_runs = ~(turns[before] | turns[after])
        on_frame = (middles.min(axis=1) < 0) | (middles.max(axis=1) > pixels - 1)
        self.sharp = turns & (between_runs | on_frame | on_frame[after])
        self.free = ~(on_frame | self.sharp | self.sharp[before])

    def points(self, slide: np.ndarray) -> np.ndarray:
        return self.middles + slide[:, None] * self.outward

    def moved(self, slide: np.ndarray, area: np.ndarray) -> np.ndarray:
        """The slides that add this area of solid at each point, as far as it may move."""
        return np.clip(slide + self.free * area / self.area_per_slide, -_REACH, _REACH)

    def lost_area(self, slide: np.ndarray) -> np.ndarray:
        """At each point, the solid that the pixels have and the ring lacks."""
        points = self.points(slide)
        cut_off = np.where(self.sharp, 0, _cross(points[self.after] - self.corners, points - self.corners) / 2)
        # A fixed point cannot make up for anything, so its neighbour answers for the whole segment.
        share = cut_off / np.maximum(self.free.astype(int) + self.free[self.after], 1)
        return share + share[self.before] - slide / 2

    def spread(self, area: np.ndarray) -> np.ndarray:
        """Diffusion along the rings, which stops at fixed points."""
        conductance = (self.free & self.free[self.after]) / 4
        for _ in range(_SMOOTHING_PASSES):
            flow = conductance * (area[self.after] - area)
            area = area + flow - flow[self.before]
        return area

    def rings(self, slide: np.ndarray) -> list[np.ndarray]:
        _, corner, visits = np.unique(self.corners @ (1, 1j), return_inverse=True, return_counts=True)
        inward = np.sign(self.middles + self.middles[self.after] - 2 * self.corners)
        corners = self.corners + _CLEARANCE * inward * (visits[corner] > 1)[:, None]
        points = np.insert(self.points(slide), np.flatnonzero(self.sharp) + 1, corners[self.sharp], axis=0)
        return np.split(points, (self.ends + np.cumsum(self.sharp)[self.ends - 1])[:-1])


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]
