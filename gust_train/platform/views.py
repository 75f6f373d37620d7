"""The tags that set up our experiment in MLflow's interface, whose table of runs shows no score until told to."""

import json
import time

FIRST_VIEW = "training"
VIEW_TAG = "mlflow.sharedViewState.{}"

_VIEWS = {
    FIRST_VIEW: {
        "filter": "params.task != 'evaluate' AND params.task != 'promote'",
        "metrics": ["out_of_fold_crps", "out_of_fold_distance", "out_of_fold_below", "out_of_fold_above", "loss"],
        "params": ["printer", "resin", "setting", "freeze", "learning_rate", "steps"],
        "tags": ["dvc_hash", "code_version"],
    },
    "sweeps": {
        "filter": "params.task = 'trial'",
        "metrics": ["tuning_crps", "grading_crps", "gap", "gap_low", "gap_high"],
        "params": ["printer", "resin", "setting", "freeze", "learning_rate", "sweep"],
        "tags": ["standing"],
    },
    "promotions": {
        "filter": "params.task = 'promote'",
        "metrics": ["crps", "champion_crps", "crps_difference", "crps_difference_error", "inside"],
        "params": ["version", "champion"],
        "tags": ["verdict"],
    },
    "evaluations": {
        "filter": "params.task = 'evaluate'",
        "metrics": [f"model_1/{name}" for name in ("crps", "distance", "inside_calibrated", "drifted", "shift")],
        "params": ["model_1", "model_2"],
        "tags": [],
    },
}


def experiment_tags() -> dict[str, str]:
    """Without the kind, the interface opens on its pages for language models."""
    tags = {"mlflow.experimentKind": "custom_model_development"}
    for key, view in _VIEWS.items():
        columns = [f"{kind}.`{name}`" for kind in ("metrics", "params", "tags") for name in view[kind]]
        state = json.dumps({"searchFilter": view["filter"], "selectedColumns": columns})
        saved = {"name": key.capitalize(), "createdAt": round(1000 * time.time()), "state": state}
        tags[VIEW_TAG.format(key)] = json.dumps(saved)
    return tags


def runs_page(experiment: str, tags: dict[str, str]) -> str:
    """The address of the experiment's runs, relative to the server's."""
    view = f"&viewStateShareKey={FIRST_VIEW}" if VIEW_TAG.format(FIRST_VIEW) in tags else ""
    return f"/#/experiments/{experiment}/runs?workflowType=machine_learning{view}"
