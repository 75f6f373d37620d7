"""The commands of k8s/base/registry, on real servers."""

import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
import requests
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from gust_train.platform import accounts

from ..servers import seaweed
from ..servers.manifests import commands_in
from ..servers.processes import clean_environment
from .reading import of_kind

EXPERIMENT = "/api/2.0/mlflow/experiments/get?experiment_id=0"


def account_of(environment):
    return environment["MLFLOW_TRACKING_USERNAME"], environment["MLFLOW_TRACKING_PASSWORD"]


def test_only_the_probe_answers_without_an_account(mlflow_server):
    assert requests.get(f"{mlflow_server.url}/health").ok
    assert requests.get(mlflow_server.url + EXPERIMENT).status_code == 401
    create = f"{mlflow_server.url}/api/2.0/mlflow/users/create"
    friend = {"username": "friend", "password": "long enough to pass"}
    assert requests.post(create, json=friend, auth=account_of(mlflow_server.environment)).status_code == 403


def test_it_answers_under_the_names_that_pods_use(mlflow_server, built):
    (steps,) = [each["data"] for each in of_kind(built["example"], "ConfigMap") if each["metadata"]["name"] == "gust"]
    statuses = {urlsplit(steps["MLFLOW_TRACKING_URI"]).netloc: 200, "mlflow:5000": 200, "example.org": 403}
    url, account = mlflow_server.url + EXPERIMENT, account_of(mlflow_server.environment)
    assert {host: requests.get(url, headers={"Host": host}, auth=account).status_code for host in statuses} == statuses


def test_artifacts_reach_s3_from_a_client_without_its_key(lab_mlflow, s3_server):
    client = MlflowClient()
    run = client.create_run(client.create_experiment("artifacts")).info.run_id
    client.log_text(run, "kept", "note.txt")
    assert Path(client.download_artifacts(run, "note.txt")).read_text() == "kept"
    stored = seaweed.client_of(s3_server).list_objects_v2(Bucket=urlsplit(lab_mlflow.artifacts).netloc)["Contents"]
    assert any(each["Key"].endswith(f"{run}/artifacts/note.txt") for each in stored)


def test_members_change_each_others_models_and_readers_do_not(lab_mlflow, monkeypatch):
    client = MlflowClient()
    client.create_registered_model("the pipeline's")
    client.set_registered_model_tag("the pipeline's", "kept", "yes")
    experiment = client.create_experiment("the pipeline's")

    def sign_in_after(password, *options):
        monkeypatch.setenv("MLFLOW_AUTH_ADMIN_PASSWORD", lab_mlflow.administrator["MLFLOW_TRACKING_PASSWORD"])
        monkeypatch.setenv("GUST_NEW_PASSWORD", password)
        accounts.main(["visitor", *options])
        os.environ.update(MLFLOW_TRACKING_USERNAME="visitor", MLFLOW_TRACKING_PASSWORD=password)

    sign_in_after("the first password")
    client.delete_registered_model_tag("the pipeline's", "kept")
    client.create_run(experiment)
    sign_in_after("the second password", "--read-only")
    assert client.get_registered_model("the pipeline's").tags == {}
    with pytest.raises(MlflowException, match=r"(?i)permission.denied"):
        client.set_registered_model_tag("the pipeline's", "kept", "no")
    with pytest.raises(SystemExit, match="was not set up"):
        sign_in_after("short")


def test_the_nightly_backup_restores(lab_mlflow, postgres_server, s3, tmp_path):
    MlflowClient().create_registered_model("backed up")
    reach = postgres_server.environment
    environment = clean_environment() | reach | s3.environment | {"GUST_BACKUPS": f"{s3.url}/backups"}
    for command in commands_in("backup.yaml"):
        subprocess.run(command, env=environment, check=True)
    (backup,) = s3.client.list_objects_v2(Bucket=s3.bucket, Prefix="backups/mlflow-2")["Contents"]
    dump = s3.client.get_object(Bucket=s3.bucket, Key=backup["Key"])["Body"].read()

    subprocess.run(["createdb", "restored"], env=environment, check=True)
    restore = ["pg_restore", "--dbname=restored", "--clean", "--if-exists", "--single-transaction"]
    for _ in ("into an empty database", "over a used one"):
        subprocess.run(restore, input=dump, env=environment, check=True)
    address = postgres_server.url.replace("/mlflow", "/restored")
    with psycopg.connect(address, user=reach["PGUSER"], password=reach["PGPASSWORD"]) as database:
        assert ("backed up",) in database.execute("select name from registered_models").fetchall()
        assert ("pipeline",) in database.execute("select username from users").fetchall()
