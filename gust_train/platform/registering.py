"""Turning a model's folder into a version in the registry."""

import json
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.entities import Dataset, DatasetInput, InputTag, LoggedModel, LoggedModelOutput, Metric, RunTag

from gust_train.diffusion.run import Run
from gust_train.errors import InputError
from gust_train.fitting.loading import load_model
from gust_train.models.card import ProcessName
from gust_train.models.folder import FILES
from gust_train.models.model import Model
from gust_train.platform.lineage import LINEAGE, read_lineage, version_tags
from gust_train.platform.recording import Recorder, run_records, run_title
from gust_train.platform.registry import MODEL_FILES, Registry
from gust_train.platform.serving import save_pyfunc
from gust_train.platform.versions import CONTENTS_TAG, Version


def register(folder: Path) -> Version:
    """Records the folder's runs first, so that the version can name the one that trained it."""
    model = load_model(folder, device="cpu")
    if (process := model.card.process) is None:
        raise InputError(
            f"{folder} is a prior or a baseline, and names no process. Give a model that `finetune` or `sweep` made."
        )
    tags, records, recorder = version_tags(model, folder), run_records(folder), Recorder()
    registry = Registry(recorder.client)
    with registry.changing(process):
        ids = {record["id"]: recorder.record(place, "KILLED") for place, record in records.items()}
        own = next((record for record in records.values() if record.get("model") == tags["model_version"]), {})

        def upload() -> LoggedModel:
            return _upload(recorder, model, folder, ids[own["id"]] if own else _stand_in_run(recorder, process, tags))

        version = registry.add(process, tags, upload)
        # A sweep's run is the one that shows in the table, with the training folded away under it.
        for identity in {own.get("id"), own.get("within")} & ids.keys():
            _describe_run(recorder, ids[identity], version, read_lineage(folder), model.card.out_of_fold_scores())
    return version


def _stand_in_run(recorder: Recorder, process: ProcessName, tags: dict[str, str]) -> str:
    """MLflow files a version under a run, and a model that was saved from Python has none."""
    with TemporaryDirectory() as scratch:
        run = Run(Path(scratch), {"task": "register", **process.model_dump(), "data_hash": tags.get("data_hash")}, None)
        run.update(id=tags[CONTENTS_TAG][:32], finished=True, model=tags["model_version"])
        return recorder.record(run.folder)


def _upload(recorder: Recorder, model: Model, folder: Path, run_id: str) -> LoggedModel:
    client = recorder.client
    with TemporaryDirectory() as scratch:
        # Only the model's own files: people keep other things in its folder.
        own = Path(scratch, Path(MODEL_FILES).name)
        own.mkdir()
        for name in (*FILES, LINEAGE):
            if (folder / name).is_file():
                shutil.copyfile(folder / name, own / name)
        save_pyfunc(own, Path(scratch, "pyfunc"))
        logged = client.create_logged_model(recorder.experiment, f"model-{model.version()}", run_id)
        client.log_model_artifacts(logged.model_id, str(Path(scratch, "pyfunc")))
    step, now = model.card.training.get("steps", 0), round(1000 * time.time())
    client.log_outputs(run_id, [LoggedModelOutput(logged.model_id, step)])
    scores = [Metric(*score, now, step, model_id=logged.model_id) for score in model.card.out_of_fold_scores().items()]
    client.log_batch(run_id, scores)
    return client.finalize_logged_model(logged.model_id, "READY")


def _describe_run(
    recorder: Recorder, run_id: str, version: Version, lineage: dict[str, str], scores: dict[str, float]
) -> None:
    run = recorder.client.get_run(run_id)
    tags = lineage | {"registered_as": str(version), "mlflow.runName": run_title(run.data.params, version.number)}
    missing = [Metric(*score, run.info.start_time, 0) for score in scores.items() if score[0] not in run.data.metrics]
    recorder.client.log_batch(run_id, missing, tags=[RunTag(*tag) for tag in tags.items()])
    if lineage.keys() >= {"data", "dvc_hash"}:
        data = Dataset(Path(lineage["data"]).name, lineage["dvc_hash"], "local", json.dumps({"uri": lineage["data"]}))
        recorder.client.log_inputs(run_id, [DatasetInput(data, [InputTag("mlflow.data.context", "training")])])
