"""The step that puts a version before the gate, and makes it the champion if it passes."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gust_train.diffusion.run import Run
from gust_train.errors import blaming
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files import read_cells
from gust_train.outputs import check_output_folder, csv_writer
from gust_train.platform import store
from gust_train.platform.listing import aligned
from gust_train.platform.names import CHALLENGER, CHAMPION
from gust_train.platform.recording import run_title
from gust_train.platform.registry import opened_registry
from gust_train.platform.staging import shown, through_s3
from gust_train.platform.versions import FORCED, PASSED, REFUSED, Version
from gust_train.progress import Progress, silent
from gust_train.reports.pages import REPORT
from gust_train.reports.promotion import PromotionPage, figures
from gust_train.robust.gate import Judgement, judge
from gust_train.steps.opening import model_folder, open_model, registry_address
from gust_train.steps.recorded import recorded_output
from gust_train.steps.tracking import register

OUTPUT_KIND = "promote"
UNCHANGED = "unchanged"
_MARKS = ("crps", "inside", "out_of_fold")


@dataclass(frozen=True)
class Promotion:
    version: Version
    previous: Version | None
    """The champion that it was set against."""
    outcome: str
    """`PASSED`, `FORCED`, `REFUSED`, or `UNCHANGED` for a version that was the champion already."""
    judgement: Judgement
    cells: str | None

    @property
    def promoted(self) -> bool:
        """Whether the version is the champion now."""
        return self.outcome != REFUSED

    @property
    def reasons(self) -> list[str]:
        return [] if self.outcome == UNCHANGED else self.judgement.objections()

    def verdict(self) -> str:
        reasons = ", and ".join(self.reasons)
        stays = f"{self.previous} stays the champion" if self.previous else "There is still no champion"
        return {
            PASSED: f"Promoted: {self.version} is now the champion.",
            FORCED: f"Forced: {self.version} is now the champion, though {reasons}. This is recorded.",
            REFUSED: f"Refused {self.version}: {reasons}. {stays}; --force overrides the gate.",
            UNCHANGED: f"{self.version} is the champion already.",
        }[self.outcome]

    def page(self) -> PromotionPage:
        previous = str(self.previous) if self.previous else None
        return PromotionPage(str(self.version), previous, self.cells, self.judgement, self.verdict())

    def lines(self) -> list[str]:
        """The comparison, and last the verdict."""
        page = self.page()
        source = f"On {self.cells}:" if self.cells else f"On the cells that {self.version} was verified on:"
        table = [source, *aligned(page.table(), "  ")] if page.table() else []
        return [*table, *page.remarks(), self.verdict()]

    def metrics(self) -> dict[str, float]:
        return {"promoted": float(self.promoted), "version": self.version.number, **figures(self.judgement)}


@through_s3(texts=("model",))
def promote(
    model: str | Path,
    *,
    cells: Path | None = None,
    force: bool = False,
    out: Path | None = None,
    solid: str | None = None,
    seed: int = 0,
    device: str | None = None,
    progress: Progress = silent,
) -> Promotion:
    """`model` is a version, a process for its challenger, or a folder, which is registered first.

    A refusal is a result, not an error.
    """
    cells, out = cells and Path(cells), out and Path(out)
    if out:
        check_output_folder(out, OUTPUT_KIND, [model, *([cells] if cells else [])])
    given = read_cells(cells, solid=solid) if cells else None
    version, promotion = _version(model), None
    # Someone else may promote while this one is judged. It then meets the new champion.
    while promotion is None:
        with opened_registry() as registry:
            champion = registry.champion(version.process)
        promotion = _attempt(version, champion, given, cells, force, seed, device, progress)
    if out or promotion.outcome != UNCHANGED:
        with recorded_output(out, OUTPUT_KIND, _parameters(promotion, given, force, seed)) as run:
            _write(run, promotion)
    return promotion


def _version(model: str | Path) -> Version:
    if not (named := registry_address(model)):
        with model_folder(model) as folder:
            return register(folder)
    process, selector = named
    with opened_registry(model) as registry:
        aliases = {alias for each in registry.versions(process) for alias in each.aliases}
        return registry.find(process, selector or (CHALLENGER if CHALLENGER in aliases else CHAMPION))


def _attempt(
    version: Version,
    champion: Version | None,
    given: CellSet | None,
    cells: Path | None,
    force: bool,
    seed: int,
    device: str | None,
    progress: Progress,
) -> Promotion | None:
    """None if the champion has changed meanwhile."""
    if champion and champion.number == version.number:
        return Promotion(champion, champion, UNCHANGED, Judgement([], True, None), None)
    ours, theirs = open_model(str(version), device), open_model(str(champion), device) if champion else None
    with blaming(cells):
        judgement = judge(ours, theirs, given, seed, progress)
    outcome = (FORCED if force else REFUSED) if judgement.objections() else PASSED
    reasons = ", and ".join(judgement.objections())
    with opened_registry() as registry:
        if outcome == REFUSED:
            registry.refuse(version, reasons)
        elif not registry.crown(version, champion, _crowning_tags(outcome, reasons)):
            return None
        version = registry.find(version.process, str(version.number))
    return Promotion(version, champion, outcome, judgement, shown(cells) if cells else None)


def _crowning_tags(outcome: str, reasons: str) -> dict[str, str]:
    tags = {
        "gate": outcome,
        "promoted_by": store.user(),
        "promoted_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }
    return tags | ({"forced_despite": reasons} if outcome == FORCED else {})


def _parameters(promotion: Promotion, given: CellSet | None, force: bool, seed: int) -> dict[str, Any]:
    return {
        "task": "promote",
        **promotion.version.process.model_dump(),
        "version": str(promotion.version),
        "champion": str(promotion.previous or "none"),
        "data_hash": given.content_hash() if given else promotion.version.tags.get("data_hash", ""),
        "force": force,
        "seed": seed,
    }


def _write(run: Run, promotion: Promotion) -> None:
    columns = [f"{model}_{name}" for model in ("version", "champion") for name in _MARKS]
    with csv_writer(run.folder / "comparison.csv", ["name", "cells", *columns]) as table:
        for row in promotion.judgement.rows:
            marks = (getattr(mark, name, None) for mark in (row.version, row.champion) for name in _MARKS)
            table.writerow((row.name, row.cells, *marks))
    promotion.page().write(run.folder / REPORT)
    run.record |= {
        "name": run_title(run.record["parameters"] | {"task": promotion.outcome}, promotion.version.number),
        "tags": {"outcome": promotion.outcome, "verdict": promotion.verdict()},
        "scores": promotion.metrics(),
    }
