"""The search for the best design: layouts are raced on sampled cells, and the leaders' edges are refined."""

from dataclasses import dataclass, replace

import numpy as np

from gust_train.geometry.distance import signed_distance
from gust_train.mechanics.properties import design_properties
from gust_train.mechanics.sensitivity import sensitivities
from gust_train.progress import Progress
from gust_train.robust.redesign.fields import blurred, edge_lengths, smooth_field
from gust_train.robust.redesign.goal import Goal
from gust_train.robust.redesign.layouts import layouts
from gust_train.robust.redesign.printable import Printability, Shape
from gust_train.robust.redesign.probing import Probe, edge_rates
from gust_train.robust.redesign.symmetry import centred
from gust_train.robust.uncertainty import calibrated_draws

# Of each heat: the samples of an entrant, and how many entrants go on.
_HEATS = ((96, 5), (320, 2))
_ROUNDS, _ROUND_SAMPLES, _FINAL_SAMPLES, _VOLUME_SAMPLES = 16, 64, 640, 16
# In pixels.
_FIRST_STEP, _LAST_STEP = 0.6, 0.1
# Whole pixels in mirrored sets cannot meet a volume exactly.
_VOLUME_SLACK = 0.003
# The mean volume stays this many of the cells' standard deviations under its limit, so that fresh samples agree.
_VOLUME_MARGIN = 0.1


@dataclass(frozen=True)
class Entrant:
    shape: Shape
    is_full: bool
    """Whether it wants all the volume that it may have."""
    growth: float
    """What its cells have in volume beyond the design, margin included."""

    @property
    def volume(self) -> float:
        return float(self.shape.design.mean()) + self.growth


def _growth(design: np.ndarray, volumes: np.ndarray) -> float:
    return float(volumes.mean() + _VOLUME_MARGIN * volumes.std() - design.mean())


class Search:
    def __init__(self, probe: Probe, goal: Goal, start: np.ndarray, effort: float, progress: Progress) -> None:
        self.probe, self.goal, self.effort, self.progress = probe, goal, effort, progress
        self.start, mirrors = centred(start)
        self.printability = Printability(*probe.finest_printed(), mirrors)

    def best_design(self) -> np.ndarray:
        entrants = self._entrants()
        for lot, (samples, going_on) in enumerate(_HEATS):
            entrants = self._ranked(entrants, samples, lot)[:going_on]
        best, *_ = self._ranked([*entrants, *map(self._refined, entrants)], _FINAL_SAMPLES, len(_HEATS))
        for shortfall in np.linspace(0, 2 * _VOLUME_SLACK, 5):
            if best.volume > self.goal.max_volume:
                best = self._resized(best, shortfall)
        return best.shape.design

    def _scaled(self, count: int, least: int = 8) -> int:
        return max(round(count * self.effort), least)

    def _entrants(self) -> list[Entrant]:
        own, material = (
            self.printability.shaped(smooth_field(self.start), self.start.mean()),
            self.probe.question.material,
        )
        shapes = [*layouts(self.start, self.goal, material, self.printability, self.effort, self.progress)]
        shapes += [(own, True)] if own else []
        shapes += [(own, False)] if own and self.start.mean() < self.goal.max_volume else []
        shapes.append((self.printability.lightest(len(self.start)), True))
        cells = (self.probe.cells(shape.design, self._scaled(_VOLUME_SAMPLES, 4)) for shape, _ in shapes)
        return [
            Entrant(shape, is_full, _growth(shape.design, made.mean((1, 2))))
            for (shape, is_full), made in zip(shapes, cells, strict=True)
        ]

    def _resized(self, entrant: Entrant, shortfall: float = 0) -> Entrant:
        """With its edges moved evenly to the limit on volume, as far as it stays printable."""
        room = self.goal.max_volume - shortfall - entrant.volume
        if room > 0 and not entrant.is_full:
            return entrant
        shape = self.printability.shaped(entrant.shape.field, entrant.shape.design.mean() + room)
        if shape is None or shape.design.mean() - entrant.shape.design.mean() > max(room, 0) + _VOLUME_SLACK:
            return entrant
        return replace(entrant, shape=shape)

    def _ranked(self, entrants: list[Entrant], samples: int, lot: int) -> list[Entrant]:
        """The best first. Those over the limit on volume drop out, unless all are: then the lightest goes on."""
        entrants = sorted(map(self._resized, entrants), key=lambda each: each.volume)
        entrants = [each for each in entrants if each.volume <= self.goal.max_volume + _VOLUME_SLACK] or entrants[:1]
        judged, question = [], self.probe.question
        for entrant in entrants:
            design = entrant.shape.design
            sampled = self.probe.properties(design, self._scaled(samples), lot)
            nominal = design_properties(design, question.material)
            value, _ = self.goal.smoothed(
                self.goal.merits(calibrated_draws(self.probe.model, sampled, nominal, None, question))
            )
            judged.append((value, replace(entrant, growth=_growth(design, sampled["volume_fraction"]))))
            self.progress(f"Comparing layouts, round {lot + 1}", len(judged), len(entrants))
        return [entrant for _, entrant in sorted(judged, key=lambda pair: -pair[0])]

    def _refined(self, entrant: Entrant) -> Entrant:
        """Solid moves along the edges, from where the cells that decide the goal need it least to where most."""
        steps = np.geomspace(_FIRST_STEP, _LAST_STEP, self._scaled(_ROUNDS, 2))
        for number, step in enumerate(steps, 1):
            design = entrant.shape.design
            # Fresh noise each round, or the design would be fitted to the places of a few defects.
            gain, volumes = self._gain(design, lot=-number)
            growth = entrant.growth + (_growth(design, volumes) - entrant.growth) / 4
            distance = signed_distance(design)
            field = np.clip(blurred(entrant.shape.field, 0.4), distance - 0.5, distance + 0.5)
            mean_gain = np.average(gain, weights=edge_lengths(field) + 1e-9)
            is_tight = entrant.volume > self.goal.max_volume - 3 * _VOLUME_SLACK
            price = max(mean_gain, 0) * is_tight
            field += step * (2 * (gain - price) / (np.abs(gain) + price + 1e-30)).clip(-1, 1)
            allowed = self.goal.max_volume - growth
            shape = self.printability.shaped(field, allowed if price else min((field > 0).mean(), allowed))
            if shape and shape.design.mean() <= max(allowed, design.mean()) + _VOLUME_SLACK:
                entrant = Entrant(shape, bool(price), growth)
            self.progress("Refining", number, len(steps))
        return entrant

    def _gain(self, design: np.ndarray, lot: int) -> tuple[np.ndarray, np.ndarray]:
        """`(H, W)`: what the goal gains from solid added at the edge nearby. Also the cells' volumes."""
        cells = self.probe.cells(design, self._scaled(_ROUND_SAMPLES), lot)
        solved = sensitivities(cells, self.probe.question.material)
        _, weights = self.goal.smoothed(self.goal.merits(solved.properties))
        by_entry, by_volume = self.goal.slopes(solved.properties)
        deciding = np.flatnonzero(weights)
        rates = np.einsum("nhwk,nk->nhw", solved.shares[deciding], (weights[:, None] * by_entry)[deciding])
        gain = len(deciding) * edge_rates(cells[deciding], rates) + weights @ by_volume / design.size
        return self.printability.mirrors.imposed(gain), solved.properties["volume_fraction"]
