"""Copying a run's folder to MLflow. Doing it again adds only what is new."""

import json
import re
import time
from pathlib import Path

from mlflow.entities import Metric, Param

from gust_train.diffusion.run import RECORD
from gust_train.errors import InputError
from gust_train.platform.store import connect

_ID_TAG, _STEP_TAG = "gust.run", "gust.recorded_step"


class Recorder:
    def __init__(self) -> None:
        self.client, self.experiment = connect()

    def record(self, folder: Path, unfinished: str = "RUNNING") -> str:
        """Returns the MLflow run's id. `unfinished` is the status for a run that has not reached its end."""
        record = json.loads((folder / RECORD).read_bytes())
        if not re.fullmatch("[0-9a-f]{32}", record["id"]):
            raise InputError(f"{folder / RECORD} is damaged: its id is not 32 hexadecimal digits. Copy it again.")
        parameters = record["parameters"]
        found = self.client.search_runs([self.experiment], f"tags.`{_ID_TAG}` = '{record['id']}'")
        run = (
            found[0]
            if found
            else self.client.create_run(
                self.experiment,
                start_time=_milliseconds(record["started"]),
                tags={_ID_TAG: record["id"], "data_hash": parameters["data_hash"]},
                run_name=" ".join(
                    str(parameters[key]) for key in ("task", "printer", "resin", "part") if key in parameters
                ),
            )
        )
        run_id = run.info.run_id
        metrics = [
            Metric(name, value, _milliseconds(point["time"]), point["step"])
            for point in record["curves"]
            if point["step"] > int(run.data.tags.get(_STEP_TAG, 0))
            for name, value in point.items()
            if name not in ("step", "time")
        ]
        ended = _milliseconds(record["curves"][-1]["time"] if record["curves"] else time.time())
        scores = [Metric(name, value, ended, record["steps"]) for name, value in record.get("scores", {}).items()]
        settings = parameters | {key: record[key] for key in ("steps",) if key in record}
        self.client.log_batch(run_id, metrics + scores, [Param(name, str(value)) for name, value in settings.items()])
        if metrics:
            self.client.set_tag(run_id, _STEP_TAG, metrics[-1].step)
        logged = {Path(file.path).name for file in self.client.list_artifacts(run_id, "samples")}
        for picture in sorted(folder.glob("samples-*.png")):
            if picture.name not in logged:
                self.client.log_artifact(run_id, str(picture), "samples")
        if "model" in record:
            self.client.set_tag(run_id, "model_version", record["model"])
        status = "FINISHED" if record["finished"] else unfinished
        if status == "RUNNING":
            self.client.update_run(run_id, status)
        else:
            self.client.set_terminated(run_id, status, ended)
        return str(run_id)


def _milliseconds(seconds: float) -> int:
    return round(1000 * seconds)
