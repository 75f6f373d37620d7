"""What is asked of a stored file, both when it is made and by every later release."""

from dataclasses import fields

import numpy as np

import gust_train as gust
from gust_train.fitting.held_out import held_out_designs

SAMPLES = 48


def contents(cellset):
    """Every field that the set has."""
    values = {field.name: getattr(cellset, field.name) for field in fields(cellset)}
    return {key: np.asarray(value) for key, value in values.items() if value is not None}


def digests(cellset):
    """The hashes by which models, the registry and pipelines know data."""
    return {"content": cellset.content_hash(), "designs": cellset.design_hashes()}


def answers(model, designs):
    """Arrays, by name. Each pixel's chance is the share of `SAMPLES` cells in which it is solid."""
    cells = model.sample(designs, SAMPLES, seed=1).fabricated.reshape(len(designs.nominal), SAMPLES, *designs.shape)
    found = {"first_cells": cells[:, :2], "solid_count": cells.sum(axis=1, dtype=np.uint8)}
    if designs.periodic:
        (result,) = gust.quantify(model, designs.select(0), SAMPLES, part="4x2", seed=1)
        found["quantiles"] = np.array([result.quantiles(name) for name in ("C11", "C22", "C33")])
    if held_out := held_out_designs(model.card):
        found["held_out_intervals"] = np.array([each.interval for each in held_out])
    return found
