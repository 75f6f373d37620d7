import os

from gust_train.fitting.job import Job
from gust_train.steps.training import tracked_training


def test_checkpoints_lie_beside_the_output_unless_only_it_can_be_written(tmp_path, monkeypatch):
    out = tmp_path / "volume"
    out.mkdir()
    with tracked_training(out, Job()) as training:
        assert training.job.workspace == tmp_path / "volume.training"
    # Permissions do not bind root, who may be running the tests.
    monkeypatch.setattr(os, "access", lambda path, mode: path != tmp_path)
    with tracked_training(out, Job()) as training:
        assert training.job.workspace == out / ".training"
