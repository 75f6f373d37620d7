"""How often the gate refuses a model, and how often `evaluate` finds drift, when the truth is known.

python -m benchmarks.studies.gate [--trials 600]

True cells come from simulated printers. A model stands for a fitted one: it draws other cells of the same printer,
moved by an error of its own for each design, and its intervals are widened by the error that it claims.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

import gust_train as gust
from benchmarks.tables import print_header, print_row
from gust_train.evaluation.intervals import INTERVAL
from gust_train.evaluation.score import stiffness_components
from gust_train.fitting.held_out import Prediction, Prints
from gust_train.mechanics.material import DEFAULT_MATERIAL
from gust_train.robust.drift import NewPrints, Placing, find_drift
from gust_train.robust.gate import Judgement, Mark, Row

PROCESSES, DESIGNS, POOL = ("resin", "filament", "powder"), 30, 128
COUNTS, CELLS, SAMPLES = (5, 8, 15), 18, 96
random = np.random.default_rng(0)


@dataclass(frozen=True)
class Design:
    nominal: np.ndarray
    pool: np.ndarray
    elsewhere: "Design | None" = None
    """The same design from another printer."""

    def draw(self, count: int, shift: float = 0, scatter: float = 1) -> np.ndarray:
        """`shift` is in standard deviations of the true cells."""
        mean, drawn = self.pool.mean(0), random.choice(self.pool, count)
        return mean + scatter * (drawn - mean) + shift * self.pool.std(0)


@dataclass(frozen=True)
class Simulated:
    error: float = 0.7
    claimed: float = 0.7
    bias: float = 0.0
    scatter: float = 1.0

    def predict(self, design: Design) -> Prediction:
        sampled = design.draw(SAMPLES, random.normal(self.bias, self.error), self.scatter)
        widened = np.tile(sampled, (4, 1)) + random.normal(0, self.claimed, (4 * SAMPLES, 1)) * design.pool.std(0)
        return Prediction(sampled, np.quantile(widened, INTERVAL, axis=0))


CHAMPION = Simulated()
VERSIONS = {
    "as good": CHAMPION,
    "half the error": Simulated(0.35, 0.35),
    "twice the error": Simulated(1.4, 1.4),
    "four times the error": Simulated(2.8, 2.8),
    "biased by 2 deviations": Simulated(claimed=2.1, bias=2),
    "a third of the scatter, not widened": replace(CHAMPION, claimed=0, scatter=1 / 3),
}
CHANGES = {
    "none": lambda design: design.draw(CELLS),
    "stiffer by 1 deviation": lambda design: design.draw(CELLS, shift=1),
    "stiffer by 2 deviations": lambda design: design.draw(CELLS, shift=2),
    "twice the scatter": lambda design: design.draw(CELLS, scatter=2),
    "another printer": lambda design: design.elsewhere.draw(CELLS),
}


def printer(process: str) -> list[Design]:
    cells = gust.synthesize(gust.designs(DESIGNS, seed=31), process, POOL, block_size=1)
    nominal = stiffness_components(cells.nominal, DEFAULT_MATERIAL)
    return [
        Design(own, stiffness_components(cells.cells_of(index), DEFAULT_MATERIAL)) for index, own in enumerate(nominal)
    ]


def is_refused(version: Simulated, designs: list[Design]) -> bool:
    rows = []
    for design in designs:
        true = design.draw(CELLS)
        prints = Prints(np.empty(0), true, true)
        marks = (Mark.of(model.predict(design), prints, design.nominal, True) for model in (version, CHAMPION))
        rows.append(Row("", prints.design, CELLS, *marks))
    return bool(Judgement(rows, True, True).objections())


def has_drifted(change: Callable[[Design], np.ndarray], trained: list[Design], others: list[Design] | None) -> bool:
    """The new prints are of the `others`, or else of the training designs again."""
    intervals = [CHAMPION.predict(design).interval for design in trained]
    verified = [Placing.of(design.draw(CELLS), ends) for design, ends in zip(trained, intervals, strict=True)]
    if others:
        cases = [(design, CHAMPION.predict(design).interval, None) for design in others]
    else:
        cases = list(zip(trained, intervals, verified, strict=True))
    prints = [NewPrints(CELLS, Placing.of(change(design), ends), before) for design, ends, before in cases]
    return bool(find_drift(prints, verified).drifted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=600)
    trials, printers = parser.parse_args().trials, [printer(process) for process in PROCESSES]
    printers = [
        [replace(design, elsewhere=other) for design, other in zip(own, printers[index - 1], strict=True)]
        for index, own in enumerate(printers)
    ]

    def chosen(count: int) -> list[list[Design]]:
        return [list(random.permutation(printers[trial % len(printers)])[:count]) for trial in range(trials)]

    print_header("version", *(f"refused, of {count} designs" for count in COUNTS))
    for name, version in VERSIONS.items():
        shares = (np.mean([is_refused(version, designs) for designs in chosen(count)]) for count in COUNTS)
        print_row(name, *(f"{share:.0%}" for share in shares))
    print_header("change", *(f"drift, {count} {kind} designs" for kind in ("reprinted", "new") for count in COUNTS))
    for name, change in CHANGES.items():
        shares = (
            np.mean([has_drifted(change, each[:count], each[count:]) for each in chosen(count * (1 + new))])
            for new in (False, True)
            for count in COUNTS
        )
        print_row(name, *(f"{share:.0%}" for share in shares))


if __name__ == "__main__":
    main()
