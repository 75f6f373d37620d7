"""Commands that change designs for a printer."""

import sys
from typing import Annotated

from typer import Exit, Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress
from gust_train.cli.stiffness import PRINTED_DESIGNS


def compensate(
    model: options.ModelPath,
    designs: options.Designs,
    out: options.OutFile,
    count: options.Samples = 256,
    edges: options.Edges = "matched",
    youngs: options.Youngs = 1.0,
    poisson: options.Poisson = 0.3,
    plane: options.Plane = "stress",
    cell_mm: options.CellMm = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Redraw designs so that they print as the originals were drawn."""
    from gust_train.mechanics.material import Material
    from gust_train.reports.redesign import compensation_line
    from gust_train.robust.uncertainty import Question
    from gust_train.steps import redesign

    question = Question(count, (), Material(youngs, poisson, plane), edges, seed=seed, cell_mm=cell_mm)
    with shown_progress() as progress:
        results = redesign.compensate(model, designs, out, question, solid=solid, device=device, progress=progress)
    for result in results[:PRINTED_DESIGNS]:
        print(compensation_line(result))
    print(f"Wrote {out} for `gust plate`, and {redesign.report_beside(out)}.")


def optimize(
    model: options.ModelPath,
    designs: options.Designs,
    out: options.OutFolder,
    max_volume: Annotated[float, Option(help="The most solid that cells may have on average, as a share.")],
    maximize: Annotated[str | None, Option(metavar="PROPERTY", help="A column of properties.csv, or bulk.")] = None,
    minimize: Annotated[str | None, Option(metavar="PROPERTY", help="The same, to make small.")] = None,
    spec: Annotated[
        list[str] | None, Option(help="Or make most cells meet this, such as 'C11>=0.2'. May be repeated.")
    ] = None,
    quantile: Annotated[float | None, Option(help="The share of cells that may be worse. By default 0.05.")] = None,
    deviations: Annotated[
        float | None, Option(help="Instead of a quantile, the mean less this many standard deviations.")
    ] = None,
    effort: Annotated[float, Option(help="A factor on the length of the search.")] = 1.0,
    count: options.Samples = 1000,
    edges: options.Edges = "matched",
    youngs: options.Youngs = 1.0,
    poisson: options.Poisson = 0.3,
    plane: options.Plane = "stress",
    cell_mm: options.CellMm = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Find the design whose printed cells are best, even among their worst."""
    from gust_train.mechanics.material import Material
    from gust_train.reports.pages import REPORT
    from gust_train.reports.redesign import optimization_line
    from gust_train.robust.redesign.goal import Goal
    from gust_train.robust.redesign.optimization import check_effort
    from gust_train.robust.uncertainty import Question
    from gust_train.steps import redesign

    question = Question.asked(count, spec or (), Material(youngs, poisson, plane), edges, None, 0, seed, cell_mm)
    goal = Goal.asked(max_volume, maximize, minimize, question.specs, quantile, deviations)
    check_effort(effort)
    with shown_progress() as progress:
        page = redesign.optimize(
            model, designs, out, goal, question, effort=effort, solid=solid, device=device, progress=progress
        )
    for result in page.results[:PRINTED_DESIGNS]:
        print(optimization_line(result))
    print(f"{page.model.card.standing()}\nWrote {out / redesign.DESIGNS} and {out / REPORT}.")
    unmet = [result for result in page.results if result.shortfall()]
    for result in unmet:
        print(f"gust: {result.best.name}: {result.shortfall()}", file=sys.stderr)
    if unmet:
        raise Exit(1)
