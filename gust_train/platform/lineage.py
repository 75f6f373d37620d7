"""Where a model came from. It is kept in the model's folder, so a later registration says what an early one would."""

import hashlib
import json
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from gust_train.models.folder import CARD, WEIGHTS, damaged
from gust_train.models.model import Model
from gust_train.platform.code import code_commit, code_version
from gust_train.platform.hashes import dvc_hash
from gust_train.platform.names import as_text
from gust_train.platform.staging import shown
from gust_train.platform.versions import CONTENTS_TAG

LINEAGE = "lineage.json"


def lineage_of(cells: Path, start: str) -> dict[str, str]:
    known = {"data": shown(cells), "dvc_hash": dvc_hash(cells), "prior": start, "code_version": code_version()}
    return known | ({"git_commit": commit} if (commit := code_commit()) else {})


def write_lineage(folder: Path, lineage: dict[str, str]) -> None:
    text = {key: as_text(value) for key, value in lineage.items()}
    (folder / LINEAGE).write_text(json.dumps(text, indent=2) + "\n", encoding="utf-8")


def read_lineage(folder: Path) -> dict[str, str]:
    """Empty for a model that was trained on objects in Python, which have no file to hash."""
    if not (folder / LINEAGE).is_file():
        return {}
    try:
        return TypeAdapter(dict[str, str]).validate_json((folder / LINEAGE).read_bytes())
    except ValidationError as error:
        raise damaged(folder / LINEAGE, error.errors()[0]["msg"]) from None


def version_tags(model: Model, folder: Path) -> dict[str, str]:
    card = model.card
    # The same weights with another calibration state other intervals, and so are another version.
    contents = hashlib.sha256((folder / CARD).read_bytes() + (folder / WEIGHTS).read_bytes()).hexdigest()
    tags = {
        CONTENTS_TAG: contents,
        "model_version": model.version(),
        "prior_version": card.parent,
        "cell_mm": card.cell_mm,
        "verified": "yes" if card.verification else "no",
    }
    if card.data:
        tags |= {"data_hash": card.data.hash, "designs": len(card.data.designs), "cells": card.data.cells}
    tags |= {name: f"{value:.4g}" for name, value in card.out_of_fold_scores().items()}
    return read_lineage(folder) | {name: str(value) for name, value in tags.items() if value is not None}
