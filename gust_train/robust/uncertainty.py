"""The distribution of a design's properties, by Monte Carlo."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gust_train.errors import InputError
from gust_train.evaluation.intervals import INTERVAL, UNVERIFIED_ERROR, error_unit, widened
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.topology import connectivity
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.homogenization import check_shape
from gust_train.mechanics.material import DEFAULT_MATERIAL, Material
from gust_train.mechanics.properties import PROPERTIES, cell_properties, design_properties
from gust_train.models.model import Model
from gust_train.progress import Progress, silent
from gust_train.robust.novelty import Novelty, find_novelty
from gust_train.robust.part import check_youngs_cv, parse_part, part_properties, scatter_youngs
from gust_train.robust.specs import Spec, parse_specs

EDGES = ("matched", "periodic")
MOST_SAMPLES = 5_000_000
QUANTILES = (INTERVAL[0], 0.5, INTERVAL[1])
_SHOWN_CELLS = 8
# A 5% quantile of n samples has about this many times their variance over n.
_QUANTILE_VARIANCE = 4.5


@dataclass(frozen=True)
class Question:
    """What is asked of every design."""

    samples: int = 1000
    specs: Sequence[Spec] = ()
    material: Material = DEFAULT_MATERIAL
    edges: str = "matched"
    part: tuple[int, int] | None = None
    """Columns and rows of cells; None asks about one cell."""
    youngs_cv: float = 0.0
    seed: int = 0
    cell_mm: float | None = None

    @classmethod
    def asked(
        cls,
        samples: int,
        spec: str | Iterable[str],
        material: Material,
        edges: str,
        part: str | None,
        youngs_cv: float,
        seed: int,
        cell_mm: float | None,
    ) -> "Question":
        """From requirements and a part's size as people type them."""
        size = None if part is None else parse_part(part)
        return cls(samples, parse_specs(spec), material, edges, size, youngs_cv, seed, cell_mm)

    def __post_init__(self) -> None:
        if not 1 <= self.samples <= MOST_SAMPLES:
            raise InputError(f"-n is {self.samples}. Ask for 1 to {MOST_SAMPLES:,} samples; 1,000 is usually enough.")
        if self.edges not in EDGES:
            raise InputError(f"--edges is '{self.edges}'. Use {' or '.join(EDGES)}.")
        check_youngs_cv(self.youngs_cv)


@dataclass(frozen=True)
class Uncertainty:
    """One design. Properties are keyed by the columns of `properties.csv`; pictures are at the model's resolution."""

    name: str
    design: np.ndarray
    nominal: dict[str, float]
    samples: dict[str, np.ndarray]
    """The model's raw draws, of single cells."""
    calibrated: dict[str, np.ndarray]
    """Joint draws that include the model's own error: the source of every quantile, share and density."""
    cells: np.ndarray
    """The first few sampled cells."""
    solid_share: np.ndarray
    """`(H, W)`: the share of samples in which each pixel is solid."""
    disconnected: float
    """The share of samples that no longer connect in a direction in which the design does."""
    novelty: Novelty | None
    specs: Sequence[Spec]

    @property
    def meets_spec(self) -> float | None:
        """The share that meet every requirement that was asked about."""
        return self.share_meeting(self.specs) if self.specs else None

    def quantiles(self, name: str) -> np.ndarray:
        """At 5%, 50% and 95%."""
        return np.quantile(self.calibrated[name], QUANTILES)

    def share_meeting(self, specs: Iterable[Spec]) -> float:
        return float(np.mean(np.all([spec.met(self.calibrated) for spec in specs], axis=0)))


def check_designs(model: Model, designs: CellSet, question: Question) -> None:
    designs.require_stiffness()
    check_shape(designs.nominal)
    model.prepare(designs.select(0).designs_only(), question.cell_mm)


def uncertainties(
    model: Model, designs: CellSet, question: Question, progress: Progress = silent
) -> Iterator[Uncertainty]:
    """One design at a time, so that memory does not grow with their number."""
    check_designs(model, designs, question)
    designs = designs.designs_only()
    for index in range(len(designs.nominal)):
        given = designs.select(index)
        prepared = model.prepare(given, question.cell_mm)
        design, whole = prepared.nominal[0], connectivity(prepared.nominal)
        samples = {name: np.empty(question.samples) for name in PROPERTIES}
        solid, disconnected, done = np.zeros(design.shape), 0, 0
        for cells in model.chunks(prepared, question.samples, question.seed):
            joined = match_edges(cells, design) if question.edges == "matched" else cells
            for name, values in cell_properties(joined, question.material).items():
                samples[name][done : done + len(cells)] = values
            found = connectivity(joined)
            disconnected += int(((whole.spans & ~found.spans).any(1) | (whole.connected & ~found.connected)).sum())
            solid += cells.sum(0)
            if not done:
                shown = cells[:_SHOWN_CELLS].copy()
            done += len(cells)
            progress("Sampling", index * question.samples + done, len(designs.nominal) * question.samples)
        nominal = design_properties(given.nominal[0], question.material)
        novelty = find_novelty(design, model.card.calibration)
        calibrated = calibrated_draws(model, samples, nominal, novelty, question)
        yield Uncertainty(
            str(given.name[0]),
            design,
            nominal,
            samples,
            calibrated,
            shown,
            solid / done,
            disconnected / done,
            novelty,
            question.specs,
        )


def calibrated_draws(
    model: Model, samples: dict[str, np.ndarray], nominal: dict[str, float], novelty: Novelty | None, question: Question
) -> dict[str, np.ndarray]:
    """Joint draws of every property that add the model's own error to its raw samples."""
    calibration, drawn = model.card.calibration, samples
    if question.part is not None:
        shared = 1.0 if calibration is None or calibration.shared is None else calibration.shared
        drawn = part_properties(samples, question.part, shared, question.material, question.seed)
    calibrated = {}
    for name in PROPERTIES:
        # The model errs alike in every cell of a part, so its error keeps the scale of a single cell.
        own = calibration.errors[name] if calibration else UNVERIFIED_ERROR
        error = math.hypot(own, novelty.error if novelty else 0, math.sqrt(_QUANTILE_VARIANCE / question.samples))
        calibrated[name] = widened(name, drawn[name], error * error_unit(samples[name], nominal[name]))
    return scatter_youngs(calibrated, question.youngs_cv, question.seed)
