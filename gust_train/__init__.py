"""GUST learns what a 3-D printer does to a design. Each command is one function here, on arrays and objects."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that the command line starts without torch.
_MODULES = {
    "gust_train.errors": ("InputError",),
    "gust_train.geometry.cellset": ("CellSet",),
    "gust_train.geometry.files": ("read_cells", "read_designs", "read_layouts", "write_cellset"),
    "gust_train.models.model": ("Model",),
    "gust_train.fitting.job": ("Job",),
    "gust_train.fitting.loading": ("load_model",),
    "gust_train.fitting.pretraining": ("pretrain",),
    "gust_train.fitting.finetuning": ("finetune",),
    "gust_train.fitting.baselines": ("baseline",),
    "gust_train.fitting.trials": ("Search",),
    "gust_train.platform.cluster": ("Compute",),
    "gust_train.platform.sweeping": ("sweep",),
    "gust_train.steps.opening": ("export", "open_model"),
    "gust_train.steps.tracking": ("register",),
    "gust_train.steps.promotion": ("promote",),
    "gust_train.steps.registry": ("registered_models", "rollback"),
    "gust_train.steps.workspace.layout": ("init",),
    "gust_train.steps.pipeline.order": ("Order",),
    "gust_train.platform.kubeflow": ("Kubeflow",),
    "gust_train.pipelines.cluster": ("Cluster",),
    "gust_train.pipelines.local_run": ("run_pipeline",),
    "gust_train.pipelines.compiling": ("compile_pipeline",),
    "gust_train.pipelines.submitting": ("submit_pipeline",),
    "gust_train.pipelines.fetching": ("fetch_run",),
    "gust_train.api.cells": ("designs", "sample", "synthesize"),
    "gust_train.api.printing": ("plate",),
    "gust_train.api.photos": ("segment", "segment_layouts"),
    "gust_train.api.homogenization": ("homogenize",),
    "gust_train.api.quantification": ("quantify",),
    "gust_train.api.redesign": ("compensate", "optimize"),
    "gust_train.api.evaluation": ("evaluate", "score"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gust_train' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
