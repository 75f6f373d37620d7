"""What an optimization is after, as one number for a design's sampled cells, and its derivatives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from gust_train.errors import InputError
from gust_train.mechanics.properties import ENTRIES, PROPERTIES, matrices_of, properties_of
from gust_train.robust.specs import Spec

BULK = "bulk"
DEFAULT_QUANTILE = 0.05
_NAMES = {name.lower(): name for name in (*PROPERTIES, BULK)} | dict.fromkeys(("k", "bulk_modulus"), BULK)
# Cells count as meeting a spec gradually, over about this share of its limit.
_SOFT_MARGIN = 0.02
Properties = dict[str, np.ndarray]


def property_values(properties: Properties, name: str) -> np.ndarray:
    """The bulk modulus is that of the plane: mean stress over the change of area, under equal strain both ways."""
    return (properties["C11"] + properties["C22"] + 2 * properties["C12"]) / 4 if name == BULK else properties[name]


@dataclass(frozen=True)
class Goal:
    """A cautious figure of a property or, where `name` is None, the share of cells that meet the specs."""

    max_volume: float
    name: str | None = None
    sign: int = 1
    """-1 to make the property small."""
    quantile: float = DEFAULT_QUANTILE
    """The share of cells that may be worse than the figure, or that may miss the specs."""
    deviations: float | None = None
    """If given, the figure is this many standard deviations worse than the mean."""
    specs: Sequence[Spec] = ()

    @classmethod
    def asked(
        cls,
        max_volume: float,
        maximize: str | None,
        minimize: str | None,
        specs: Sequence[Spec],
        quantile: float | None,
        deviations: float | None,
    ) -> "Goal":
        if (maximize is not None) + (minimize is not None) + bool(specs) != 1:
            raise InputError("Give one goal: --maximize PROPERTY, --minimize PROPERTY, or --spec 'C11>=0.2'.")
        if not 0 < max_volume <= 1:
            raise InputError(f"--max-volume is {max_volume:g}. Give the solid's share of a cell, such as 0.4.")
        if quantile is not None and not 0 < quantile < 1:
            raise InputError(f"--quantile is {quantile:g}. Give the share of cells that may be worse, such as 0.05.")
        if deviations is not None and (quantile is not None or specs or not 0 <= deviations <= 100):
            raise InputError("--deviations takes a number from 0 to 100, and goes with neither --quantile nor --spec.")
        name = minimize if maximize is None else maximize
        if name is not None and name.strip().lower() not in _NAMES:
            raise InputError(f"'{name}' is no property. Use one of: {', '.join((*PROPERTIES, BULK))}.")
        known = None if name is None else _NAMES[name.strip().lower()]
        return cls(max_volume, known, 1 if minimize is None else -1, quantile or DEFAULT_QUANTILE, deviations, specs)

    def __str__(self) -> str:
        """The figure, in words."""
        if self.name is None:
            return f"share of cells with {' and '.join(map(str, self.specs))}"
        name = "the bulk modulus" if self.name == BULK else self.name
        if self.deviations is not None:
            return f"mean of {name} {'less' if self.sign > 0 else 'plus'} {self.deviations:g} standard deviations"
        return f"{100 * (self.quantile if self.sign > 0 else 1 - self.quantile):g}% quantile of {name}"

    def figure(self, properties: Properties) -> float:
        if self.name is None:
            return float(np.mean(np.all([spec.met(properties) for spec in self.specs], axis=0)))
        merits = self.merits(properties)
        if self.deviations is not None:
            return float(self.sign * (merits.mean() - self.deviations * merits.std()))
        return float(self.sign * np.quantile(merits, self.quantile))

    def merits(self, properties: Properties) -> np.ndarray:
        """Of each cell; more is better. For specs it is about the least margin, as a share of its limit."""
        if self.name is not None:
            return self.sign * property_values(properties, self.name)
        margins = [
            (properties[spec.name] - spec.limit) / (abs(spec.limit) or 1) * (1 if ">" in spec.comparison else -1)
            for spec in self.specs
        ]
        return -_SOFT_MARGIN / 2 * special.logsumexp(-2 * np.array(margins) / _SOFT_MARGIN, axis=0)

    def smoothed(self, merits: np.ndarray) -> tuple[float, np.ndarray]:
        """A steadier stand-in for the figure, to be made large, and its derivative by each merit."""
        if self.name is None:
            meeting, missing = (special.log_expit(sign * merits / _SOFT_MARGIN) for sign in (1, -1))
            met, missed = special.logsumexp(meeting), special.logsumexp(missing)
            slopes = np.exp(meeting + missing - met) + np.exp(meeting + missing - missed)
            return float(met - missed), slopes / _SOFT_MARGIN
        if self.deviations is not None:
            scores = (merits - merits.mean()) / (merits.std() or 1)
            return float(merits.mean() - self.deviations * merits.std()), (1 - self.deviations * scores) / len(merits)
        # One cell decides a quantile, and beside a rare defect it jumps. So the ranks around it are averaged.
        reach = min(self.quantile, 1 - self.quantile)
        ranks = np.linspace(0, 1, len(merits) + 1)
        # A triangular kernel around the quantile.
        offsets = np.clip((ranks - self.quantile) / reach, -1, 1)
        weights = np.diff(offsets * (1 - np.abs(offsets) / 2))[merits.argsort().argsort()]
        return float(weights @ merits), weights

    def slopes(self, properties: Properties) -> tuple[np.ndarray, np.ndarray]:
        """The derivatives of each cell's merit: `(cells, 6)` by `ENTRIES`, and `(cells,)` by its volume fraction."""
        step = 1e-6 * (np.abs(matrices_of(properties)).max() or 1)

        def slope(name: str, step: float) -> np.ndarray:
            above, below = ({**properties, name: properties[name] + change} for change in (step, -step))
            above, below = (
                properties_of(matrices_of(each), each["volume_fraction"], 10 * step * (name in ENTRIES))
                for each in (above, below)
            )
            return (self.merits(above) - self.merits(below)) / (2 * step)

        return np.stack([slope(name, step) for name in ENTRIES], axis=1), slope("volume_fraction", 1e-6)
