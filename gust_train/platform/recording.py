"""Copying a run's folder to MLflow. Doing it again adds only what is new."""

import json
import re
import time
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, Run, RunTag

from gust_train.diffusion.run import RECORD
from gust_train.errors import InputError
from gust_train.platform.names import as_text
from gust_train.platform.store import connect, user

_ID_TAG, _STEP_TAG, _PARENT_TAG = "gust.run", "gust.recorded_step", "mlflow.parentRunId"
_LONGEST_TITLE = 250
_RESULTS = ("report.html", "scores.csv", "summary.csv", "tests.csv", "trials.csv", "drift.csv", "comparison.csv")


def run_records(folder: Path) -> dict[Path, dict[str, Any]]:
    """Those of a model, an unfinished training, an evaluation or a study, by their folders."""
    files = [file for place in ("*/runs/*/", "runs/*/", "*/", "") for file in folder.glob(place + RECORD)]
    try:
        records = {file.parent: json.loads(file.read_bytes()) for file in files}
        # A fold is filed under the run that it verifies, which started earlier.
        return dict(sorted(records.items(), key=lambda entry: float(entry[1]["started"])))
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder} holds a damaged {RECORD}. Copy the folder again.") from None


class Recorder:
    def __init__(self) -> None:
        self.client, self.experiment = connect()

    def record(self, folder: Path, unfinished: str = "RUNNING") -> str:
        """Returns the MLflow run's id. `unfinished` is the status for a run that has not reached its end."""
        record = json.loads((folder / RECORD).read_bytes())
        parameters = record["parameters"]
        run = self._find(record["id"]) or self._create(record)
        run_id, tags = run.info.run_id, dict(record.get("tags", {}))
        # Not only on creation, since trainings that run side by side arrive in any order.
        if "within" in record and _PARENT_TAG not in run.data.tags and (parent := self._find(record["within"])):
            tags[_PARENT_TAG] = parent.info.run_id
        metrics = [
            Metric(name, value, _milliseconds(point["time"]), point["step"])
            for point in record["curves"]
            if point["step"] > int(run.data.tags.get(_STEP_TAG, 0))
            for name, value in point.items()
            if name not in ("step", "time")
        ]
        ended = _milliseconds(record["curves"][-1]["time"] if record["curves"] else record.get("ended", time.time()))
        last_step = record.get("steps", 0)
        scores = [Metric(name, value, ended, last_step) for name, value in record.get("scores", {}).items()]
        settings = parameters | {key: record[key] for key in ("steps",) if key in record}
        params = [Param(name, as_text(value)) for name, value in settings.items()]
        labels = [RunTag(name, as_text(value)) for name, value in tags.items()]
        self.client.log_batch(run_id, metrics + scores, params, labels)
        if metrics:
            self.client.set_tag(run_id, _STEP_TAG, metrics[-1].step)
        logged = {Path(file.path).name for file in self.client.list_artifacts(run_id, "samples")}
        for picture in sorted(folder.glob("samples-*.png")):
            if picture.name not in logged:
                self.client.log_artifact(run_id, str(picture), "samples")
        if record["finished"]:
            for result in (folder / name for name in _RESULTS if (folder / name).is_file()):
                self.client.log_artifact(run_id, str(result))
        if "model" in record:
            self.client.set_tag(run_id, "model_version", record["model"])
        status = "FINISHED" if record["finished"] else record.get("status", unfinished)
        if status == "RUNNING":
            self.client.update_run(run_id, status)
        else:
            self.client.set_terminated(run_id, status, ended)
        return str(run_id)

    def _find(self, identity: str) -> Run | None:
        if not re.fullmatch("[0-9a-f]{32}", identity):
            raise InputError(f"A {RECORD} is damaged: its id is not 32 hexadecimal digits. Copy the model again.")
        return next(iter(self.client.search_runs([self.experiment], f"tags.`{_ID_TAG}` = '{identity}'")), None)

    def _create(self, record: dict[str, Any]) -> Run:
        parameters = record["parameters"]
        tags = {_ID_TAG: record["id"], "data_hash": parameters["data_hash"], "mlflow.user": user()}
        name = as_text(record.get("name") or run_title(parameters))
        return self.client.create_run(self.experiment, _milliseconds(record["started"]), tags, name[:_LONGEST_TITLE])


def run_title(parameters: dict[str, Any], version: int | None = None) -> str:
    """What tells runs apart comes first, as the interface shows only about 18 characters."""
    process = "/".join(parameters[key] for key in ("printer", "resin", "setting") if key in parameters)
    words = (parameters.get("part", parameters["task"]), f"@{version}" if version else "", process)
    return " ".join(filter(None, words))[:_LONGEST_TITLE]


def _milliseconds(seconds: float) -> int:
    return round(1000 * seconds)
