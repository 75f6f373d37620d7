"""A model as an MLflow pyfunc, which `mlflow models serve` answers requests with. Nothing in it is pickled."""

import threading
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from mlflow import pyfunc
from mlflow.exceptions import MlflowException
from mlflow.models import Model as Package
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema, TensorSpec
from mlflow.types.schema import Array, Object, Property

from gust_train.errors import InputError
from gust_train.fitting.loading import load_model
from gust_train.geometry.cellset import CellSet
from gust_train.mechanics.material import Material
from gust_train.mechanics.properties import PROPERTIES
from gust_train.models.model import Model
from gust_train.robust.uncertainty import Question, Uncertainty, uncertainties

_QUANTILES = ("q05", "q50", "q95")
_DEFAULTS = {
    "n": 256,
    "cells": 4,
    "seed": 0,
    "youngs": 1.0,
    "poisson": 0.3,
    "plane": "stress",
    "edges": "matched",
    "cell_mm": 0.0,
}
_TYPES = {int: DataType.long, float: DataType.double, str: DataType.string}


def save_pyfunc(folder: Path, out: Path) -> None:
    pyfunc.save_model(
        out,
        loader_module=__name__,
        data_path=str(folder),
        mlflow_model=Package(signature=_signature()),
        pip_requirements=[f"{name}=={version(name)}" for name in ("gust-train", "mlflow")],
    )


def _signature() -> ModelSignature:
    def by_property(name: str, each: Any) -> ColSpec:
        return ColSpec(Object([Property(key, each) for key in PROPERTIES]), name, required=False)

    outputs = [
        ColSpec(Array(Array(Array(DataType.long))), "cells"),
        by_property("nominal", DataType.double),
        by_property("samples", Array(DataType.double)),
        by_property("quantiles", Object([Property(name, DataType.double) for name in _QUANTILES])),
    ]
    return ModelSignature(
        # Floats, since a cast to integers would turn a grey pixel into void without a word.
        Schema([TensorSpec(np.dtype(float), (-1, -1, -1))]),
        Schema(list(outputs)),
        ParamSchema([ParamSpec(name, _TYPES[type(value)], value) for name, value in _DEFAULTS.items()]),
    )


class Served:
    def __init__(self, model: Model) -> None:
        self.model = model
        # The server answers on several threads, and one request already uses every core.
        self._busy = threading.Lock()

    def predict(self, model_input: np.ndarray, params: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        """One answer for each design of `(designs, H, W)`."""
        try:
            with self._busy:
                return self._answers(
                    CellSet(model_input, periodic=self.model.card.periodic), _DEFAULTS | (params or {})
                )
        except InputError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None

    def _answers(self, designs: CellSet, asked: dict[str, Any]) -> list[dict[str, Any]]:
        if asked["cells"] < 1 or not 0 <= asked["seed"] < 2**32:
            raise InputError("Give 'cells' as 1 or more, and 'seed' from 0 to 4,294,967,295.")
        material, cell_mm = Material(asked["youngs"], asked["poisson"], asked["plane"]), asked["cell_mm"] or None
        question = Question(asked["n"], material=material, edges=asked["edges"], seed=asked["seed"], cell_mm=cell_mm)
        drawn = self.model.sample(designs, asked["cells"], seed=question.seed, cell_mm=cell_mm)
        answers = [{"cells": drawn.cells_of(index).tolist()} for index in range(len(designs.nominal))]
        if designs.periodic:
            for answer, result in zip(answers, uncertainties(self.model, designs, question), strict=True):
                answer |= _stiffness(result)
        return answers


def _stiffness(result: Uncertainty) -> dict[str, Any]:
    return {
        "nominal": {name: float(result.nominal[name]) for name in PROPERTIES},
        "samples": {name: result.samples[name].tolist() for name in PROPERTIES},
        "quantiles": {name: dict(zip(_QUANTILES, result.quantiles(name).tolist(), strict=True)) for name in PROPERTIES},
    }


def _load_pyfunc(data_path: str) -> Served:
    """MLflow calls this by its name."""
    return Served(load_model(data_path))
