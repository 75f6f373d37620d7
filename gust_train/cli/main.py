"""The `gust` command. Commands import their steps when they run, so that help is instant."""

import logging
import sys

import typer

from gust_train.cli import cells, evaluation, photos, printing, stiffness, tracking, training
from gust_train.errors import InputError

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
    training.baseline,
    cells.sample,
    stiffness.homogenize,
    stiffness.quantify,
    evaluation.evaluate,
    evaluation.study,
    tracking.record,
    tracking.ui,
):
    app.command()(command)


def main() -> None:
    logging.getLogger("gust_train").addHandler(logging.StreamHandler())
    try:
        app(prog_name="gust")
    except InputError as error:
        print(f"gust: {error}", file=sys.stderr)
        sys.exit(2)
    except (OSError, FloatingPointError) as error:
        print(f"gust: {error}", file=sys.stderr)
        sys.exit(1)
