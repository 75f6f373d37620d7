"""Every command that takes a path takes an s3:// address there."""

import inspect
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from gust_train.cli.main import app
from gust_train.fitting.job import Job
from gust_train.fitting.loading import PRIOR_FOLDER
from gust_train.geometry.files import write_cellset
from gust_train.steps.copying import copy
from gust_train.steps.demo_prints import photograph, print_blocks
from gust_train.synthesis.process import NAMED_PROCESSES

from ..servers import seaweed

TRAINING = "--steps 1 --batch 2 --resolution 32"
# Each command's arguments, with @ for the bucket, and a file that it must leave in S3.
COMMANDS = {
    "designs": ("-n 1 --resolution 32 --out @/designs/d.npz", "d.npz"),
    "synthesize": ("@/one.npz --process @/etch.yaml --copies 1 --out @/synthesize/c.npz", "c.npz"),
    "plate": ("@/one.npz --out @/plate", "sheet.html"),
    "segment": ("@/photos --designs @/one.npz --resolution 32 --out @/segment/c.npz", "c.review.html"),
    "pretrain": (f"@/cells.npz --from @/prior {TRAINING} --out @/pretrain", "model.json"),
    "finetune": (
        f"@/cells.npz --printer s3://P --resin R --from @/model --folds 0 {TRAINING} --out @/finetune",
        "model.json",
    ),
    "sweep": (f"@/cells.npz --printer P --resin R --from @/model --trials 1 {TRAINING} --out @/sweep", "report.html"),
    "baseline": ("morphology @/one.npz --folds 0 --resolution 32 --out @/baseline", "model.json"),
    "sample": ("@/model @/one.npz -n 1 --maps @/sample/maps --out @/sample/c.npz", "c.npz"),
    "homogenize": ("@/one.npz --out @/homogenize/p.csv", "p.csv"),
    "quantify": ("@/model @/one.npz -n 20 --out @/quantify", "summary.csv"),
    "evaluate": ("@/one.npz @/model --source @/model -n 2 --out @/evaluate", "scores.csv"),
    "copy": ("@/model @/copy", "weights.safetensors"),
}
# These take too long to run once more, or need more than files. Each must at least have looked in the bucket.
REFUSED = {
    "demo": ("--out @/photos", "@/photos holds a 'copy' output"),
    "study": ("--size smoke --out @/photos", "@/photos holds a 'copy' output"),
    "compensate": ("@/model @/one.npz --out @/one.npz", "@/one.npz would replace the input"),
    "optimize": ("@/model @/one.npz --maximize C33 --max-volume 0.5 --out @/photos", "@/photos holds a 'copy' output"),
    "record": ("@/photos", "@/photos holds no"),
    "promote": ("@/model --cells @/one.npz --out @/photos", "@/photos holds a 'copy' output"),
    "export": ("P/R/S --out @/photos", "@/photos holds a 'copy' output"),
}


@pytest.fixture(scope="module")
def bucket(s3_server, printed, small_model_folder, tmp_path_factory):
    folder, bucket = tmp_path_factory.mktemp("inputs"), seaweed.new_bucket(s3_server)
    one = replace(printed.select([0]), cell_mm=4)
    write_cellset(printed, folder / "cells.npz")
    write_cellset(one, folder / "one.npz")
    (folder / "photos").mkdir()
    photograph(print_blocks(one, "resin", 1, Job()), folder / "photos", Job())
    with pytest.MonkeyPatch.context() as patch:
        for name, value in s3_server.environment.items():
            patch.setenv(name, value)
        for path in (*folder.iterdir(), small_model_folder, PRIOR_FOLDER, NAMED_PROCESSES["etch"]):
            copy(path, Path(bucket.url, path.name))
    return bucket


@pytest.fixture(autouse=True)
def scratch(s3_server, tmp_path, monkeypatch):
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    # A store that is refused at once: these tests need none, and a new database takes seconds.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "none://")


def test_no_command_with_a_path_is_left_out():
    with_paths = {
        command.callback.__name__
        for command in app.registered_commands
        if any("pathlib" in str(each.annotation) for each in inspect.signature(command.callback).parameters.values())
    }
    assert with_paths - {"init"} == {*COMMANDS, *REFUSED}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_reads_and_writes_s3(name, bucket, run, caplog):
    arguments, written = COMMANDS[name]
    printed = run(name, *arguments.replace("@", bucket.url).split())
    assert f"{bucket.url}/{name}" in printed
    assert not re.search("gust-s3-|s3:/[^/]", printed + caplog.text)
    keys = [each["Key"] for each in bucket.client.list_objects_v2(Bucket=bucket.bucket, Prefix=name)["Contents"]]
    files = [key for key in keys if not key.endswith("/")]
    assert f"{name}/{written}" in files
    for key in files:
        assert key.startswith(f"{name}/")
        assert b"gust-s3-" not in bucket.client.get_object(Bucket=bucket.bucket, Key=key)["Body"].read(), key
    assert not Path("s3:").exists()
    assert not list(Path("scratch").glob("gust-s3-*"))


@pytest.mark.parametrize("name", REFUSED)
def test_a_command_refuses_by_address(name, bucket, run):
    arguments, message = (text.replace("@", bucket.url) for text in REFUSED[name])
    assert message in run(name, *arguments.split(), status=2)
