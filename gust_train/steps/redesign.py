"""The steps that change designs for a printer."""

from pathlib import Path

from gust_train.errors import blaming
from gust_train.geometry.files import read_groups, write_cellset
from gust_train.outputs import check_output_file, check_output_folder, csv_writer, replacing_file, replacing_folder
from gust_train.platform.staging import through_s3
from gust_train.progress import Progress
from gust_train.reports.redesign import OptimizationPage, write_compensation_page
from gust_train.robust.redesign.batch import compensate_all, optimize_all
from gust_train.robust.redesign.compensation import Compensation
from gust_train.robust.redesign.goal import Goal
from gust_train.robust.redesign.optimization import Optimization
from gust_train.robust.uncertainty import Question
from gust_train.steps.opening import open_model
from gust_train.steps.quantification import write_results

OUTPUT_KIND = "optimize"
DESIGNS = "designs.npz"
_COLUMNS = ("design", "name", "goal", "start", "optimized", "start_volume", "volume", "met")


def report_beside(designs: Path) -> Path:
    return designs.parent / f"{designs.stem}.report.html"


@through_s3(texts=("model",))
def compensate(
    model: str | Path,
    designs: Path,
    out: Path,
    question: Question,
    *,
    solid: str | None,
    device: str | None,
    progress: Progress,
) -> list[Compensation]:
    for path in (out, report_beside(out)):
        check_output_file(path, [model, designs])
    opened, groups = open_model(model, device), read_groups(designs, solid=solid, with_cells=False)
    with blaming(designs):
        redrawn = compensate_all(opened, groups, question, progress)
    with replacing_file(report_beside(out)) as draft:
        write_compensation_page(draft, opened, question, redrawn.results)
        write_cellset(redrawn.designs, out)
    return redrawn.results


@through_s3(texts=("model",))
def optimize(
    model: str | Path,
    designs: Path,
    out: Path,
    goal: Goal,
    question: Question,
    *,
    effort: float,
    solid: str | None,
    device: str | None,
    progress: Progress,
) -> OptimizationPage:
    check_output_folder(out, OUTPUT_KIND, [model, designs])
    opened, groups = open_model(model, device), read_groups(designs, solid=solid, with_cells=False)
    with blaming(designs):
        found = optimize_all(opened, groups, goal, question, effort, progress)
    page = OptimizationPage(opened, question, found.results)
    with replacing_folder(out, OUTPUT_KIND) as draft:
        write_cellset(found.designs, draft / DESIGNS)
        write_results(draft, page, ((result.best, None) for result in found.results))
        with csv_writer(draft / "optimization.csv", _COLUMNS) as table:
            table.writerows(_row(index, result) for index, result in enumerate(found.results))
    return page


def _row(index: int, result: Optimization) -> tuple[object, ...]:
    return index, result.best.name, str(result.goal), *result.figures(), *result.volumes(), int(not result.shortfall())
