import logging
import re
import shlex
import shutil
import socket
import tempfile
import time
from pathlib import Path

import pytest
from botocore.exceptions import EndpointConnectionError

from gust_train import errors
from gust_train.errors import InputError
from gust_train.outputs import MANIFEST, check_output_file, check_output_folder, replacing_file, replacing_folder
from gust_train.platform import s3 as s3_module
from gust_train.platform import staging
from gust_train.platform.addresses import as_path
from gust_train.platform.staging import through_s3
from gust_train.steps.copying import copy


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


@pytest.fixture
def bucket(s3):
    class Bucket:
        def __truediv__(self, key):
            return Path(f"{s3.url}/{key}")

        def put(self, objects):
            for key, content in objects.items():
                s3.client.put_object(Bucket=s3.bucket, Key=key, Body=content.encode())

        def read(self):
            keys = [each["Key"] for each in s3.client.list_objects_v2(Bucket=s3.bucket).get("Contents", [])]
            return {
                key: s3.client.get_object(Bucket=s3.bucket, Key=key)["Body"].read().decode()
                for key in keys
                if not key.endswith((MANIFEST, "/"))
            }

    return Bucket()


@pytest.fixture
def outage(monkeypatch):
    """While the returned set names an operation, such as PutObject, or "*", its requests find no server."""
    failing, real = set(), s3_module.client

    def refuse(model, **_):
        if failing & {model.name, "*"}:
            raise EndpointConnectionError(endpoint_url="")

    def client():
        made = real()
        made.meta.events.register("before-call.s3", refuse)
        return made

    monkeypatch.setattr(s3_module, "client", client)
    return failing


def write(out, files, inputs=(), then=lambda: None):
    check_output_folder(out, "test", inputs)
    with replacing_folder(out, "test") as draft:
        for name, content in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(content)
    then()
    return out / "report.html"


write_folder = through_s3()(write)


@through_s3()
def shout(source, out):
    check_output_file(out, [source])
    with replacing_file(out) as draft:
        draft.write_text(source.read_text().upper())


@through_s3(resumable=True)
def train(out, each_step=lambda step: None):
    """Three steps. Returns those that it took."""
    checkpoint = out.with_name(f"{out.name}.training") / "run" / "checkpoint"
    taken = list(range(int(checkpoint.read_text()) + 1 if checkpoint.exists() else 1, 4))
    for step in taken:
        with replacing_file(checkpoint) as draft:
            draft.write_text(str(step))
        each_step(step)
    write(out, {"weights": "trained"})
    shutil.rmtree(checkpoint.parents[1])
    return taken


def test_an_address_keeps_both_slashes():
    assert f"{as_path(Path('s3://lab/a b')) / 'report.html'}" == "s3://lab/a b/report.html"
    assert type(as_path("s3/lab")) is type(Path())


def test_files_go_both_ways_whatever_their_names(bucket, scratch):
    name = "é 猫+%20&?#.txt"
    bucket.put({name: "cells", f"{name}.other": "not these"})
    shout(bucket / name, bucket / f"out/{name}")
    shout(bucket / name, Path("here"))
    assert bucket.read()[f"out/{name}"] == Path("here").read_text() == "CELLS"
    assert not list(scratch.iterdir())


def test_a_folder_replaces_only_its_own_earlier_files(bucket, s3):
    assert str(write_folder(bucket / "out", {"old": "1", "sub/both": "1"})) == f"{s3.url}/out/report.html"
    bucket.put({"out/notes": "mine", "out/new": "also mine", "out2/old": "a neighbour"})
    write_folder(bucket / "out", {"new": "2", "sub/both": "2"})
    found = bucket.read()
    (kept,) = [key for key in found if key.startswith("out/new.kept-")]
    assert found == {
        "out/new": "2",
        "out/sub/both": "2",
        "out/notes": "mine",
        kept: "also mine",
        "out2/old": "a neighbour",
    }


def test_inputs_and_unrelated_objects_are_refused_by_their_address(bucket, s3, scratch):
    objects = {"photos/a.jpg": "a", "cells.npz": "cells"}
    bucket.put(objects)
    for attempt, message in (
        (lambda: shout(bucket / "cells.npz", bucket / "cells.npz"), "/cells.npz would replace the input s3://"),
        (lambda: shout(bucket / "photos", bucket / "photos/a.jpg"), "/photos/a.jpg would replace the input s3://"),
        (lambda: shout(bucket / "cells.npz", bucket / "photos"), "/photos is a folder"),
        (lambda: write_folder(bucket / "photos", {"a.jpg": "b"}), "/photos holds other files"),
        (lambda: write_folder(bucket / "", {"a": "b"}), " holds other files"),
        (lambda: write_folder(bucket / "cells.npz", {}), "/cells.npz cannot be written: s3://"),
        (lambda: shout(bucket / "cells", Path("out")), "/cells: There is no such file"),
        (lambda: shout(bucket / "../cells.npz", Path("out")), "/../cells.npz is no address"),
        (lambda: shout(Path(f"{s3.url}-typo/cells.npz"), Path("out")), "-typo/cells.npz: There is no such bucket"),
    ):
        with pytest.raises(InputError, match=f"^{re.escape(s3.url + message)}"):
            attempt()
    assert bucket.read() == objects
    assert not list(scratch.iterdir())


def test_wrong_settings_are_found_before_the_work(bucket, monkeypatch):
    def attempt():
        write_folder(bucket / "out", {}, then=pytest.fail)

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(InputError, match="S3 denies access"):
        attempt()
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(OSError, match="/out: S3 does not answer"):
            attempt()
    monkeypatch.setattr(errors, "find_spec", lambda module: None)
    with pytest.raises(InputError, match=r"/out needs boto3.*\[platform\]"):
        attempt()


def test_a_step_may_have_several_outputs(bucket):
    @through_s3(outputs=("out", "maps"))
    def both(out, maps):
        write(out, {"a": "1"})
        write(maps, {"b": "2"})

    both(Path("here"), bucket / "maps")
    assert bucket.read() == {"maps/b": "2"}


def test_log_lines_name_the_address(bucket, s3, caplog):
    through_s3()(lambda out: logging.getLogger("gust_train.test").warning("100%% of %s", out))(bucket / "out")
    assert caplog.messages == [f"100% of {s3.url}/out"]


def test_an_upload_that_breaks_leaves_the_earlier_folder(bucket, outage):
    write_folder(bucket / "out", {"a": "1", "b": "1"})
    with pytest.raises(OSError, match="is kept on this machine"):
        write_folder(bucket / "out", {"a": "2"}, then=lambda: outage.add("PutObject"))
    copy(bucket / "out", Path("here"))
    assert bucket.read() == {"out/a": "1", "out/b": "1"}


def test_a_folder_that_broke_while_moving_in_is_never_read(bucket, outage):
    write_folder(bucket / "out", {"a": "1", "b": "1"})
    with pytest.raises(OSError):
        write_folder(bucket / "out", {"a": "2", "c": "2"}, then=lambda: outage.add("CopyObject"))
    outage.clear()
    with pytest.raises(InputError, match="/out is half written"):
        copy(bucket / "out", Path("here"))
    write_folder(bucket / "out", {"d": "3"})
    copy(bucket / "out", Path("here"))
    assert bucket.read() == {"out/d": "3"}


def test_checkpoints_are_sent_meanwhile_and_a_retry_resumes(bucket, monkeypatch, outage):
    monkeypatch.setattr(staging, "SECONDS_BETWEEN_SENDS", 0.05)

    def lose_the_pod(step):
        if step == 2:
            deadline = time.monotonic() + 60
            while bucket.read().get("model.training/run/checkpoint") != "2" and time.monotonic() < deadline:
                time.sleep(0.05)
            outage.add("*")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(bucket / "model", lose_the_pod)
    outage.clear()
    assert train(bucket / "model") == [3]
    assert bucket.read() == {"model/weights": "trained"}


def test_a_training_that_fails_sends_its_last_checkpoint(bucket):
    with pytest.raises(ZeroDivisionError):
        train(bucket / "model", lambda step: 1 / (2 - step))
    assert bucket.read() == {"model.training/run/checkpoint": "2"}


def test_checkpoints_that_could_not_be_sent_stay_on_the_disk(bucket, outage, scratch, caplog):
    with pytest.raises(ZeroDivisionError):
        train(bucket / "model", lambda step: outage.add("*") or 1 / (2 - step))
    (kept,) = scratch.iterdir()
    assert str(kept) in caplog.text
    assert next(kept.rglob("checkpoint")).read_text() == "2"


def test_a_trained_model_waits_out_an_outage(bucket, outage, monkeypatch, caplog):
    monkeypatch.setattr(staging.time, "sleep", lambda seconds: outage.clear())
    train(bucket / "model", lambda step: outage.add("*"))
    assert "Trying again" in caplog.text
    assert bucket.read() == {"model/weights": "trained"}


def test_a_long_outage_leaves_the_model_and_a_command_that_sends_it(bucket, outage, monkeypatch):
    monkeypatch.setattr(staging, "PATIENCE_SECONDS", 0)
    with pytest.raises(OSError, match="Send it later with: gust copy") as failure:
        train(bucket / "model", lambda step: outage.add("*"))
    outage.clear()
    copy(*map(Path, shlex.split(str(failure.value))[-2:]))
    assert bucket.read() == {"model/weights": "trained"}
    write_folder(bucket / "model", {"weights": "replaced"})
