"""What a sweep leaves beside its model: a page, a table of trials, and its figures as JSON."""

import json
from dataclasses import dataclass
from pathlib import Path

from gust_train.evaluation.race import CONFIDENCE, LEAST_GAIN, Gap, Race, Standing, Trial
from gust_train.models.model import Model
from gust_train.outputs import csv_writer, replacing_file
from gust_train.reports.densities import Axis
from gust_train.reports.pages import REPORT, write_page

TABLE, FIGURES = "trials.csv", "sweep.json"
_COLUMNS = ("freeze", "learning_rate", "standing", "chosen", "folds", "tuning_crps", "gap", "gap_low", "gap_high")


@dataclass(frozen=True)
class _Row:
    trial: Trial
    standing: Standing
    folds: int
    tuning: float | None
    gap: Gap | None


def sweep_figures(race: Race) -> dict[str, float]:
    """The gap is the best graded trial's, whether or not it won."""
    figures = {
        "trials": len(race.trials),
        "stopped_early": sum(race.standing(trial) != Standing.FINISHED for trial in race.scores),
        "default_kept": int(race.chosen == race.default),
        "chosen_learning_rate": race.chosen.learning_rate,
    }
    gaps = race.gaps()
    if gap := gaps.get(race.chosen) or next(iter(gaps.values()), None):
        figures |= {"gap": gap.value, "gap_low": gap.low, "gap_high": gap.high}
    return figures


def write_sweep(folder: Path, race: Race, model: Model) -> None:
    strategies = list(dict.fromkeys(trial.freeze for trial in race.trials))
    ordered = sorted(race.trials, key=lambda trial: (strategies.index(trial.freeze), trial.learning_rate))
    rows = {trial: _row(race, trial) for trial in ordered}
    with csv_writer(folder / TABLE, _COLUMNS) as table:
        for trial, row in rows.items():
            gap = (row.gap.value, row.gap.low, row.gap.high) if row.gap else (None,) * 3
            chosen = int(trial == race.chosen)
            table.writerow((trial.freeze, trial.learning_rate, row.standing, chosen, row.folds, row.tuning, *gap))
    with replacing_file(folder / FIGURES) as draft:
        draft.write_text(json.dumps(sweep_figures(race), indent=2) + "\n", encoding="utf-8")
    gaps = race.gaps()
    with replacing_file(folder / REPORT) as draft:
        write_page(
            draft,
            "sweep.html",
            race=race,
            card=model.card,
            model_version=model.version(),
            rows=list(rows.values()),
            graded=[rows[trial] for trial in gaps],
            scale=Axis.spanning(
                [0, *(100 * end for gap in gaps.values() for end in (gap.low, gap.high, *gap.by_design))]
            ),
            confidence=CONFIDENCE,
            least_gain=LEAST_GAIN,
        )


def _row(race: Race, trial: Trial) -> _Row:
    tuning = race.tuning_scores(trial)
    is_tuned = race.done(trial) >= race.tuning_folds and len(tuning) == len(race.tuning_scores(race.default)) > 0
    standing = race.standing(trial) if race.scores else Standing.FINISHED
    return _Row(trial, standing, race.done(trial), float(tuning.mean()) if is_tuned else None, race.gap(trial))
