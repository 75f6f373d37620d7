"""Commands that compute stiffness."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gust_train.cli import options
from gust_train.cli.console import shown_progress
from gust_train.cli.sweep import Address, CpusPerTrial, GpusPerTrial
from gust_train.wording import quantity

PRINTED_DESIGNS = 10


def homogenize(
    cells: Annotated[Path, Argument(help="Cells or designs, in any accepted format and of any size.")],
    out: options.OutFile,
    youngs: options.Youngs = 1.0,
    poisson: options.Poisson = 0.3,
    plane: options.Plane = "stress",
    solid: options.Solid = None,
) -> None:
    """Compute the stiffness of each cell as part of a periodic lattice."""
    from gust_train.mechanics.material import Material
    from gust_train.steps import homogenization

    with shown_progress() as progress:
        rows = homogenization.homogenize(
            cells, out, material=Material(youngs, poisson, plane), solid=solid, progress=progress
        )
    print(f"Wrote the properties of {quantity(rows, 'cell')} to {out}.")


def quantify(
    model: options.ModelPath,
    designs: options.Designs,
    out: options.OutFolder,
    count: options.Samples = 1000,
    spec: Annotated[
        list[str] | None, Option(help="A requirement in quotes, such as 'C11>=0.2'. May be repeated.")
    ] = None,
    edges: options.Edges = "matched",
    part: Annotated[str | None, Option(metavar="COLUMNSxROWS", help="Report on a part of this many cells.")] = None,
    youngs: options.Youngs = 1.0,
    youngs_cv: Annotated[float, Option(help="Scatter of Young's modulus over its mean, such as 0.05.")] = 0.0,
    poisson: options.Poisson = 0.3,
    plane: options.Plane = "stress",
    cell_mm: options.CellMm = None,
    evaluations: options.Evaluations = None,
    solid: options.Solid = None,
    seed: options.Seed = 0,
    device: options.Device = None,
    address: Address = None,
    gpus_per_trial: GpusPerTrial = None,
    cpus_per_trial: CpusPerTrial = 1,
) -> None:
    """Predict the spread of each design's stiffness, and write a report."""
    from gust_train.mechanics.material import Material
    from gust_train.platform.cluster import Compute
    from gust_train.reports.pages import REPORT
    from gust_train.robust.uncertainty import Question
    from gust_train.steps import quantification

    question = Question.asked(
        count, spec or (), Material(youngs, poisson, plane), edges, part, youngs_cv, seed, cell_mm
    )
    compute = Compute(address, gpus_per_trial, cpus_per_trial)
    with shown_progress() as progress:
        page = quantification.quantify(
            model,
            designs,
            out,
            question,
            evaluations=evaluations,
            solid=solid,
            device=device,
            progress=progress,
            compute=compute,
        )
    for entry in page.entries[:PRINTED_DESIGNS]:
        print(entry.headline())
    print(f"{page.model.card.standing()}\nWrote {out / REPORT}.")


def demo(
    out: options.OutFolder = Path("demo"),
    steps: options.Steps = None,
    seed: options.Seed = 0,
    device: options.Device = None,
) -> None:
    """Run the whole job on a simulated printer, and compare the prediction with the truth."""
    from gust_train.fitting.job import Job
    from gust_train.reports.pages import REPORT
    from gust_train.steps import demo as step

    print(
        "Learning a simulated resin printer from its prints, then predicting designs that it never printed.", flush=True
    )
    with shown_progress() as progress:
        page = step.demo(out, Job(steps, seed=seed, device=device, progress=progress))
    for entry in page.entries:
        print(entry.headline())
    print(f"Open {out / REPORT} in a browser.")
