"""Commands that look after data: a DVC workspace, its stages, and copies to and from S3."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gust_train.cli import options, sweep
from gust_train.cli.console import shown_progress
from gust_train.errors import missing_extra


def init(
    folder: Annotated[Path, Argument(help="Where to lay it out.")] = Path(),
    printer: Annotated[str | None, Option(help="The printer of a process to add.")] = None,
    resin: Annotated[str | None, Option(help="Its resin, filament or powder.")] = None,
    setting: Annotated[str, Option(help="Its setting, such as a layer height.")] = "default",
    remote: Annotated[str | None, Option(help="Where `dvc push` keeps data: s3://BUCKET/FOLDER, or a folder.")] = None,
    example: Annotated[bool, Option("--example", help="Start with a simulated printer and short trainings.")] = False,
) -> None:
    """Lay out a DVC workspace for your photos and models, or add a process to one."""
    from gust_train.platform.parameters import Places
    from gust_train.steps.workspace import layout

    made = layout.init(folder, printer=printer, resin=resin, setting=setting, remote=remote, example=example)
    print(f"Wrote {', '.join(map(str, made.written))}." if made.written else f"{folder} needs no change.")
    steps = [f"cd {shlex.quote(str(folder))}"] * (folder.resolve() != Path.cwd())
    if made.key:
        photos = Places(made.key).photos.as_posix()
        steps += [f"dvc repro plate    # print data/blocks, and put the photos in {photos}", f"dvc add {photos}"]
    steps.append("dvc repro" if made.key or example else "gust init --printer NAME --resin NAME")
    print("Next:", *steps, sep="\n  ")
    if find_spec("dvc") is None:
        print(missing_extra("dvc", "A workspace"), file=sys.stderr)


def stage(
    name: Annotated[str, Argument(help="A stage of dvc.yaml.")],
    key: Annotated[str | None, Argument(help="A process's key in params.yaml.")] = None,
    device: options.Device = None,
    address: sweep.Address = None,
    gpus_per_trial: sweep.GpusPerTrial = None,
) -> None:
    """Run one stage of the workspace with the options in params.yaml. `dvc repro` calls this."""
    from gust_train.platform.cluster import Compute
    from gust_train.steps.workspace import stages

    with shown_progress() as progress:
        print(stages.run_stage(name, key, device=device, compute=Compute(address, gpus_per_trial), progress=progress))


def copy(
    source: Annotated[Path, Argument(help="A file or folder, here or at s3://BUCKET/KEY.")],
    out: Annotated[Path, Argument(help="The copy's own name, here or at s3://BUCKET/KEY.")],
) -> None:
    """Copy a file or folder to or from S3, whole or not at all."""
    from gust_train.steps import copying

    copying.copy(source, out)
    print(f"Copied {source} to {out}.")
