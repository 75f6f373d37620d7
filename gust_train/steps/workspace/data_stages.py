"""The stages from designs to a training set. The same inputs give the same bytes."""

from pathlib import Path

from gust_train.errors import InputError
from gust_train.fitting.job import Job
from gust_train.geometry.files import read_cells, read_designs, write_cellset
from gust_train.outputs import replacing_folder
from gust_train.platform.parameters import BLOCKS, DESIGNS, PARAMS, PRINTED
from gust_train.steps import demo_prints, printing
from gust_train.steps.copying import copy
from gust_train.steps.datasets import segment_process
from gust_train.steps.designs import designs as generate
from gust_train.steps.workspace.context import Context
from gust_train.synthesis.process import NAMED_PROCESSES


def designs(context: Context) -> str:
    generated = generate(out=DESIGNS, **context.parameters.designs.model_dump())
    return f"Wrote {len(generated.nominal):,} designs to {DESIGNS}."


def plate(context: Context) -> str:
    options = context.parameters.plate.model_dump()
    order = printing.plate(DESIGNS, BLOCKS, cell_mm=None, solid=None, progress=context.progress, **options)
    return "\n".join([*order.warnings, f"Wrote {order.summary()} to {BLOCKS}."])


def synthesize(context: Context) -> str:
    options, out = context.parameters.simulate[context.key], context.places.simulated
    if isinstance(options.process, str) and options.process not in NAMED_PROCESSES:
        raise InputError(
            f"{PARAMS}: simulate: {context.key}: '{options.process}' is none of {', '.join(NAMED_PROCESSES)}. "
            "Give one, or write the process's steps in its place, where DVC sees them change."
        )
    job = Job(seed=options.seed, device=context.device)
    printed = demo_prints.print_blocks(read_designs(PRINTED), options.process, options.blocks, job)
    write_cellset(printed, out)
    return f"Wrote {len(printed.fabricated):,} simulated cells to {out}."


def photograph(context: Context) -> str:
    with replacing_folder(context.places.photos, "photograph") as draft:
        count = demo_prints.photograph(read_cells(context.places.simulated), draft, Job(progress=context.progress))
    return f"Wrote {count:,} simulated photos to {context.places.photos}."


def segment(context: Context) -> str:
    options, out = context.parameters.segment[context.key], context.places.cells
    result = segment_process(Path(), context.key, options, out, context.progress)
    metrics = {
        "photos": len(result.photos),
        "designs": len(set(result.cells.design)),
        "cells": len(result.cells.fabricated),
        "left_out": result.left_out.total(),
        "problems": len(result.problems),
    }
    context.write_metrics("segment", metrics)
    return "\n".join([*result.problems, *result.advice, f"Wrote {result.summary()}, to {out}."])


def split(context: Context) -> str:
    """The test designs are those of least hash, so more prints of the same designs never move one across."""
    places, count = context.places, context.parameters.split.test_designs
    if not count:
        copy(places.cells, places.training)
        return f"Wrote every design to {places.training}."
    cells = read_cells(places.cells)
    hashes = list(cells.design_hashes())
    printed = sorted({hashes[design] for design in cells.design})
    if len(printed) <= count:
        raise InputError(
            f"{places.cells} has cells of {len(printed)} designs, and {PARAMS} keeps {count} for the test. "
            "Lower split.test_designs, or print more designs."
        )
    kept = set(printed[count:])
    write_cellset(cells.select([index for index, digest in enumerate(hashes) if digest in kept]), places.training)
    return f"Wrote {len(kept):,} designs to {places.training}, and kept {count:,} for the test."
