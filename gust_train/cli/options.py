"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Designs = Annotated[Path, Argument(help="A cell set, .npy, .npz, .mat, text grid, table, image or folder.")]
Cells = Annotated[Path, Argument(help="A cell set, or a folder with a subfolder for each design.")]
ModelPath = Annotated[str, Argument(help="A model's folder, PRINTER/RESIN/SETTING[@VERSION] or 'prior'.")]
OutFile = Annotated[Path, Option("--out", help="The file to write.")]
OutFolder = Annotated[Path, Option("--out", help="The folder to write.")]

Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Fixes all randomness, however the work is batched.")]
Device = Annotated[str | None, Option(help="cpu, cuda, cuda:1 or mps. By default the best one present.")]
Solid = Annotated[str | None, Option(metavar="black|white", help="Which colour is solid in images.")]
CellMm = Annotated[float | None, Option(help="The side of a cell in millimetres.")]
Samples = Annotated[int, Option("-n", help="Cells to draw for each design.")]
Evaluations = Annotated[int | None, Option(help="Network evaluations a sample. By default the model's own number.")]

Youngs = Annotated[float, Option(help="Young's modulus of the solid. Stiffness comes out in its unit.")]
Poisson = Annotated[float, Option(help="Poisson's ratio of the solid.")]
Plane = Annotated[str, Option(metavar="stress|strain", help="Stress for a thin sheet, strain for an extrusion.")]
Edges = Annotated[str, Option(metavar="matched|periodic", help="Whether a cell's opposite edges are first aligned.")]

Steps = Annotated[int | None, Option(help="Training steps. By default the recipe's.")]
Minutes = Annotated[float | None, Option(help="Train about this long. It becomes a step count once.")]
Batch = Annotated[int | None, Option(help="Cells a step. By default the recipe's.")]
LearningRate = Annotated[float | None, Option(help="The peak learning rate. By default the recipe's.")]
Resolution = Annotated[int | None, Option(min=1, help="The model's pixels a side: 64, or 128 for cells of that size.")]
Folds = Annotated[int, Option(help="Further trainings, each without some designs, that verify the intervals; or 0.")]
Register = Annotated[bool, Option(help="Whether the model becomes a version in the registry.")]
