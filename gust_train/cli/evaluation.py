"""Commands that compare models with true cells."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress


def evaluate(
    cells: options.Cells,
    models: Annotated[
        list[str],
        Argument(help="Folders, PRINTER/RESIN/SETTING[@VERSION] or 'prior'. The others are tested against the first."),
    ],
    out: options.OutFolder,
    count: options.Samples = 256,
    source: Annotated[str, Option(help="The model that the report sets against the target.")] = "prior",
    youngs: options.Youngs = 1.0,
    poisson: options.Poisson = 0.3,
    plane: options.Plane = "stress",
    cell_mm: options.CellMm = None,
    evaluations: options.Evaluations = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Score models against true cells of designs that they never saw, and say whether the printer has drifted."""
    from gust_train.mechanics.material import Material
    from gust_train.reports.evaluation import cautions, drift_verdicts, headlines
    from gust_train.reports.pages import REPORT
    from gust_train.robust.comparison import question_asked
    from gust_train.steps import evaluation

    question = question_asked(count, Material(youngs, poisson, plane), seed, cell_mm)
    with shown_progress() as progress:
        scored = evaluation.evaluate(
            cells,
            models,
            out,
            question,
            source=source,
            evaluations=evaluations,
            solid=solid,
            device=device,
            progress=progress,
        )
    print(*headlines(scored), *cautions(scored), *drift_verdicts(scored).values(), f"Wrote {out / REPORT}.", sep="\n")


def study(
    size: Annotated[str, Option(metavar="smoke|laptop|paper", help="A check, a few hours on a CPU, or the paper's.")],
    out: options.OutFolder,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Run the paper's synthetic study: two recipes and three baselines. Run it again to resume."""
    from gust_train.steps import study as step

    with shown_progress() as progress:
        report = step.study(size, out, seed=seed, device=device, progress=progress, announce=partial(print, flush=True))
    print(f"Open {report} in a browser.")
