"""A pipeline's last stages for one process: scoring its new version, and putting it to the gate."""

from pathlib import Path
from tempfile import TemporaryDirectory

from gust_train.fitting.loading import PRIOR
from gust_train.platform.hashes import dvc_hash
from gust_train.platform.registry import opened_registry
from gust_train.progress import Progress
from gust_train.reports.evaluation import drift_verdicts, headlines
from gust_train.reports.pages import REPORT
from gust_train.robust.evaluation import Evaluation
from gust_train.robust.uncertainty import Question
from gust_train.steps import evaluation, promotion, registry
from gust_train.steps.copying import copy
from gust_train.steps.opening import open_model
from gust_train.steps.pipeline.ledger import Entry, Metrics
from gust_train.steps.pipeline.storage import CELLS, Findings, make_once, work_folder
from gust_train.steps.tracking import register

_SHOWN_SCORES = ("distance", "shape", "crps", "inside_calibrated")


def evaluate(entry: Entry, cells: Path, model: Path, report: Path, progress: Progress) -> Metrics:
    """Beside the champion, which also shows whether the printer has drifted from it; or else beside the prior."""
    order, champion = entry.order, registry.champion(entry.process)
    other = str(champion) if champion and str(champion) != entry.version else PRIOR
    names, versions = [str(entry.version), other], [open_model(each, "cpu").version() for each in (model, other)]
    folder = work_folder("evaluation", dvc_hash(cells / CELLS), names, versions, order.profile, order.seed)

    def score(out: Path) -> Findings:
        question, unset = (
            Question(order.sizes.samples, seed=order.seed),
            dict.fromkeys(("evaluations", "solid", "device")),
        )
        scored = evaluation.evaluate(cells / CELLS, names, out, question, source=PRIOR, progress=progress, **unset)
        metrics = _scores(scored, names[0], "") | _scores(scored, other, "prior_" if other == PRIOR else "champion_")
        drift = [verdict for label, verdict in drift_verdicts(scored).items() if label == other]
        return Findings(lines=[*headlines(scored), *drift], metrics=metrics)

    with TemporaryDirectory() as results:
        found = make_once(score, entry.place("evaluation", folder), Path(results))
        copy(Path(results, REPORT), report)
    entry.note(*found.lines)
    return found.metrics


def _scores(scored: Evaluation, label: str, prefix: str) -> Metrics:
    scores = {name: own.mean for name, own in scored.summary[label].items() if name in _SHOWN_SCORES}
    if (drift := scored.drift.get(label)) and drift.drifted is not None:
        scores["drifted"] = float(drift.drifted)
    return {prefix + name: value for name, value in scores.items()}


def promote(entry: Entry, model: Path, report: Path, progress: Progress) -> Metrics:
    """The gate judges by the version's own cells, out of fold, so test cells only ever grade."""
    metrics: Metrics = {}
    if entry.order.promote:
        out = entry.place("promotion")
        judged = promotion.promote(model, out=out, seed=entry.order.seed, progress=progress)
        copy(out / REPORT, report)
        entry.note(judged.verdict())
        entry.outcome, version, metrics = "promoted" if judged.promoted else "refused", judged.version, judged.metrics()
    else:
        entry.outcome, version = "registered", register(model)
    if entry.inputs:
        # The entry first, since the tag leads later runs to it.
        entry.save()
        with opened_registry() as opened:
            opened.tag(version, {entry.learned_tag: entry.ticket})
    return metrics
