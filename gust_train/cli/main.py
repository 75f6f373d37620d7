"""The `gust` command. Commands import their steps when they run, so that help is instant."""

import logging
import sys

import typer

from gust_train.cli import (
    cells,
    evaluation,
    photos,
    pipeline,
    printing,
    redesign,
    registry,
    stiffness,
    sweep,
    tracking,
    training,
    workspace,
)
from gust_train.cli.addresses import keeping_addresses
from gust_train.cli.interpreter import prepare_interpreter
from gust_train.errors import InputError
from gust_train.platform.credentials import hiding_credentials

app = typer.Typer(
    help="Learn what a 3-D printer does to a design, and predict the stiffness that its cells will really have.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    stiffness.demo,
    cells.designs,
    cells.synthesize,
    printing.plate,
    photos.segment,
    training.pretrain,
    training.finetune,
    sweep.sweep,
    training.baseline,
    cells.sample,
    stiffness.homogenize,
    stiffness.quantify,
    evaluation.evaluate,
    evaluation.study,
    redesign.compensate,
    redesign.optimize,
    registry.models,
    registry.promote,
    registry.rollback,
    registry.export,
    workspace.init,
    workspace.stage,
    workspace.copy,
    tracking.record,
    tracking.ui,
):
    app.command(cls=photos.SeveralLayouts)(keeping_addresses(command))
app.add_typer(pipeline.app, name="pipeline")


@hiding_credentials()
def main() -> None:
    prepare_interpreter()
    logging.getLogger("gust_train").addHandler(logging.StreamHandler())
    try:
        app(prog_name="gust")
    except InputError as error:
        print(f"gust: {error}", file=sys.stderr)
        sys.exit(2)
    except (OSError, FloatingPointError) as error:
        print(f"gust: {error}", file=sys.stderr)
        sys.exit(1)
