"""The page that `evaluate` writes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gust_train.evaluation.neighbours import NEIGHBOURS
from gust_train.evaluation.results import SCORES, Summary, by_design
from gust_train.evaluation.score import COMPONENTS, stiffness_components
from gust_train.evaluation.scorecard import Cells
from gust_train.reports.boxes import BoxPlot, box_plot
from gust_train.reports.densities import DensityPlot, density_plot
from gust_train.reports.pages import percent, rounded, write_page
from gust_train.reports.pictures import cell_picture
from gust_train.robust.drift import LEAST_DESIGNS, Drift
from gust_train.robust.evaluation import Evaluation, Example

_SPACES = {"tsne": "after t-SNE", "pixels": "of pixels", "spectrum": "of spectra"}
TITLES = {
    "distance": "Distance",
    "shape": "Shape",
    "crps": "CRPS",
    "brier": "Brier score of pixels",
    "inside_raw": "Inside the raw interval",
    "inside_calibrated": "Inside the calibrated interval",
    **{f"wasserstein_{name}": f"Wasserstein distance of {name}" for name in COMPONENTS},
    **{f"density_{space}": f"Density {words}" for space, words in _SPACES.items()},
    **{f"coverage_{space}": f"Coverage {words}" for space, words in _SPACES.items()},
    "holes": "Cells with a hole",
    "breaks": "Cells with a break",
    "bridges": "Cells with a bridge",
    "copied": "Copies of training cells",
}
_HEADLINE = {"distance", "shape", "brier", "inside_calibrated"}
_SHOWN_CELLS, _COLOURS = 12, 7
_ALARMING_COPIES = 0.1
# Below this, even a model that wins on every design has a p-value over 0.05.
_LEAST_DESIGNS_FOR_TESTS = 6


@dataclass(frozen=True)
class _Figures:
    name: str
    design: str
    galleries: list[tuple[str, list[str]]]
    densities: dict[str, DensityPlot]
    transfer: dict[str, DensityPlot]
    models: list[str]
    """Those that were scored on it. `transfer` sets the first between source and target."""


def headlines(evaluation: Evaluation) -> list[str]:
    """A line for each model that has scores."""

    def shown(score: str, own: Summary) -> str:
        return f"{score} {rounded(own.mean)}" + ("" if own.floor is None else f" (floor {rounded(own.floor)})")

    return [
        f"{label}: {', '.join(shown(score, own) for score, own in summary.items() if score in _HEADLINE)}"
        for label, summary in evaluation.summary.items()
        if summary.keys() & _HEADLINE
    ]


def cautions(evaluation: Evaluation) -> list[str]:
    """What a reader must know before trusting the figures."""
    comparison, notes = evaluation.comparison, []
    unseen = {label: comparison.members.keys() - seen for label, seen in comparison.trained_on.items()}
    for label, summary in evaluation.summary.items():
        if not unseen[label]:
            notes.append(f"{label} was trained on every design here, so it has no scores. Give cells of other designs.")
        if (copied := summary.get("copied")) and copied.mean > (copied.floor or 0) + _ALARMING_COPIES:
            notes.append(f"{label} copies its training cells, in {percent(copied.mean)} of its samples.")
    if len({frozenset(designs) for designs in unseen.values() if designs}) > 1:
        notes.append("The models are scored on different designs, so compare them by the paired tests, not the means.")
    counts = [len(comparison.members[design]) for design in set().union(*unseen.values())]
    for least, scores in ((2, "Distance and shape"), (NEIGHBOURS + 1, "Density and coverage")):
        if few := sum(count < least for count in counts):
            notes.append(f"{scores} need {least} true cells a design, and leave out {few} of {len(counts)} designs.")
    if len(unseen) > 1 and 0 < len(counts) < _LEAST_DESIGNS_FOR_TESTS:
        notes.append(f"With fewer than {_LEAST_DESIGNS_FOR_TESTS} designs, no test between models can reach p < 0.05.")
    if not comparison.cells.periodic:
        notes.append("These are tiles of a free layout, which have no stiffness, so only their shapes are scored.")
    return notes


def drift_verdicts(evaluation: Evaluation) -> dict[str, str]:
    """For each model that can tell, whether its printer has changed since it was verified."""
    return {label: _drift_verdict(label, drift) for label, drift in evaluation.drift.items()}


def _drift_verdict(label: str, drift: Drift) -> str:
    if not (drift.inside and drift.shift):
        return f"Drift from {label} cannot be judged: that takes new prints of {LEAST_DESIGNS} or more designs."
    evidence = (
        f"Its 90% intervals hold {drift.inside.value:.0%} ± {drift.inside.error:.0%} of {drift.cells:,} new cells of "
        f"{drift.designs} designs, against {drift.inside_before:.0%} when it was verified, and stiffness has moved by "
        f"{drift.shift.value:+.2f} ± {drift.shift.error:.2f} of an interval's width."
    )
    if drift.drifted:
        return f"The printer has drifted from {label}. {evidence} Check the printer, or fine-tune on the new prints."
    return f"No drift from {label} is evident. {evidence}"


def write_evaluation_page(path: Path, evaluation: Evaluation) -> None:
    comparison = evaluation.comparison
    colours = {label: f"model-{index % _COLOURS}" for index, label in enumerate(comparison.models)}
    scores = [score for score in SCORES if any(score in summary for summary in evaluation.summary.values())]
    first = next(iter(comparison.models))
    write_page(
        path,
        "evaluation.html",
        comparison=comparison,
        summary=evaluation.summary,
        cautions=cautions(evaluation),
        drift=evaluation.drift,
        drift_verdicts=drift_verdicts(evaluation),
        titles={score: TITLES[score] for score in scores},
        colours=colours,
        source_version=comparison.source.version() if comparison.source else None,
        cell_counts=sorted({len(own) for own in comparison.members.values()}),
        boxes={score: _boxes(evaluation, score) for score in scores},
        tests={(test.score, test.other): test for test in evaluation.tests if test.model == first},
        examples=[_figures(example, colours, comparison.cells.periodic) for example in evaluation.examples],
    )


def _boxes(evaluation: Evaluation, score: str) -> BoxPlot:
    measured = {label: by_design(evaluation.results, label, score) for label in evaluation.comparison.models}
    floors = {design: each.floor for own in measured.values() for design, each in own.items()}
    known = [floor for floor in floors.values() if floor is not None]
    values = {label: [each.value for each in own.values()] for label, own in measured.items() if own}
    return box_plot(values, float(np.mean(known)) if known else None)


def _figures(example: Example, colours: dict[str, str], has_stiffness: bool) -> _Figures:
    true, tuned = example.true, next(iter(example.sampled))
    rows = [("True cells", true), *example.sampled.items(), *([("Source", example.source)] if example.source else [])]
    curves = {f"curve {colours[label]}": cells for label, cells in example.sampled.items()}
    source = {"curve source": example.source} if example.source else {}
    return _Figures(
        example.name,
        cell_picture(true.design),
        [(label, [cell_picture(cell) for cell in cells.pixels[:_SHOWN_CELLS]]) for label, cells in rows],
        _densities(true, curves) if has_stiffness else {},
        _densities(true, source | {f"curve {colours[tuned]}": example.sampled[tuned]}) if source else {},
        list(example.sampled),
    )


def _densities(true: Cells, curves: dict[str, Cells]) -> dict[str, DensityPlot]:
    youngs, nominal = true.material.youngs, stiffness_components(true.design[None], true.material)[0]
    return {
        name: density_plot(
            {style: youngs * cells.stiffness[:, column] for style, cells in ({"target": true} | curves).items()},
            None,
            youngs * nominal[column],
            scaled_to="target",
        )
        for column, name in enumerate(COMPONENTS)
    }
