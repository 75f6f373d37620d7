"""Scores of what the commands wrote."""

import csv
from pathlib import Path

import numpy as np

import gust_train as gust
from gust_train.evaluation.score import components_of, score_stiffness
from gust_train.mechanics.edges import match_edges
from gust_train.mechanics.properties import PROPERTIES, matrices_of


def read_rows(path: str | Path) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_properties(path: str | Path) -> dict[str, np.ndarray]:
    rows = read_rows(path)
    return {name: np.array([float(row[name]) for row in rows]) for name in PROPERTIES}


def difference_from(expected: np.ndarray, path: str | Path) -> str:
    """The largest, between `(cells, 3, 3)` stiffness and that of a table's first cells."""
    return f"differs by {np.abs(matrices_of(read_properties(path))[: len(expected)] - expected).max():.0e}"


def distance_of(properties: dict[str, np.ndarray], true: np.ndarray) -> float:
    """From the true cells of one design."""
    return score_stiffness(components_of(properties), components_of(gust.homogenize(true)))[0].mean()


def report_distance(folder: str, true: gust.CellSet) -> str:
    """Of what `quantify` wrote for the set's one design, with matched edges."""
    matched = match_edges(true.fabricated, true.nominal[0])
    return f"distance {distance_of(read_properties(Path(folder, 'samples.csv')), matched):.3f}"


def changed_pixels(cells: np.ndarray, designs: np.ndarray) -> str:
    """The cells come design by design."""
    changed = cells.reshape(len(designs), -1, *designs.shape[1:]) != designs[:, None]
    return f"{changed.mean():.1%} of pixels changed"


def evaluated_distance(folder: str) -> str:
    """The mean over designs, for the first model that `evaluate` scored."""
    rows = [row for row in read_rows(Path(folder, "scores.csv")) if row["score"] == "distance"]
    return f"distance {np.mean([float(row['value']) for row in rows if row['model'] == rows[0]['model']]):.3f}"
