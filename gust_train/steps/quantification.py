"""The step that writes the report on a model's predictions, and its tables."""

from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain, count, repeat
from pathlib import Path

from gust_train.errors import blaming
from gust_train.geometry.files import read_groups
from gust_train.mechanics.properties import PROPERTIES
from gust_train.outputs import check_output_folder, csv_writer, replacing_folder
from gust_train.platform.cluster import Compute, connected
from gust_train.platform.screening import screen
from gust_train.platform.staging import through_s3
from gust_train.progress import Progress
from gust_train.reports.pages import REPORT
from gust_train.reports.uncertainty import Truth, UncertaintyPage
from gust_train.robust.uncertainty import Question, Uncertainty, check_designs, uncertainties
from gust_train.steps.homogenization import COLUMNS, property_rows
from gust_train.steps.opening import open_model

OUTPUT_KIND = "quantify"
_SUMMARY_COLUMNS = ("design", "name", "property", "nominal", "mean", "std", "q05", "q50", "q95")
_SHARE_COLUMNS = ("design", "name", "meets_spec", "disconnected", "finer_than_printed")


@through_s3(texts=("model",))
def quantify(
    model: str | Path,
    designs: Path,
    out: Path,
    question: Question,
    *,
    evaluations: int | None,
    solid: str | None,
    device: str | None,
    progress: Progress,
    compute: Compute = Compute(),
) -> UncertaintyPage:
    """Where `compute` has an address the designs are spread over that Ray, and `device` is its workers'."""
    check_output_folder(out, OUTPUT_KIND, [model, designs])
    opened = open_model(model, "cpu" if compute.address else device, evaluations)
    groups = read_groups(designs, solid=solid, with_cells=False)
    with blaming(designs):
        for group in groups:
            check_designs(opened, group, question)
    page, total = UncertaintyPage(opened, question), question.samples * sum(len(group.nominal) for group in groups)

    def overall(task: str, done: int, _: int) -> None:
        progress(task, question.samples * len(page.entries) + (done - 1) % question.samples + 1, total)

    with ExitStack() as stack:
        if compute.address:
            cluster = stack.enter_context(connected(compute, device))
            results = screen(cluster, opened, groups, question, overall)
        else:
            results = chain.from_iterable(uncertainties(opened, group, question, overall) for group in groups)
        with replacing_folder(out, OUTPUT_KIND) as draft:
            write_results(draft, page, zip(results, repeat(None)))
    return page


def write_results(folder: Path, page: UncertaintyPage, results: Iterable[tuple[Uncertainty, Truth | None]]) -> None:
    with (
        csv_writer(folder / "samples.csv", COLUMNS) as samples,
        csv_writer(folder / "summary.csv", _SUMMARY_COLUMNS) as summary,
        csv_writer(folder / "shares.csv", _SHARE_COLUMNS) as shares,
    ):
        for index, (result, truth) in enumerate(results):
            entry = page.add(result, truth)
            samples.writerows(property_rows(repeat(index), repeat(result.name), count(), result.samples))
            for name in PROPERTIES:
                raw = result.samples[name]
                figures = (result.nominal[name], raw.mean(), raw.std(ddof=min(len(raw) - 1, 1)), *entry.quantiles[name])
                summary.writerow((index, result.name, name, *map(float, figures)))
            shares.writerow((index, result.name, entry.meets, result.disconnected, int(entry.is_novel)))
    page.write(folder / REPORT)
