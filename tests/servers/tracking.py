import contextlib
import os
import secrets
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml
from dotenv import dotenv_values

from .processes import LOOPBACK, ROOT, Server, answers, clean_environment, free_ports, running

MANIFESTS = ROOT / "k8s/base/mlflow"


@dataclass(frozen=True)
class Mlflow(Server):
    administrator: dict[str, str]  # The environment of that account.
    artifacts: str


def add_account(administrator, name, password, *options):
    command = [sys.executable, "-m", "gust_train.platform.accounts", name, *options]
    environment = clean_environment() | administrator | {"GUST_NEW_PASSWORD": password}
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
    return administrator | {"MLFLOW_TRACKING_USERNAME": name, "MLFLOW_TRACKING_PASSWORD": password}


@contextlib.contextmanager
def serve(folder, postgres, bucket):
    """MLflow with the manifests' command and settings; its `environment` is an account like the pipelines'."""
    (container,) = yaml.safe_load((MANIFESTS / "deployment.yaml").read_text())["spec"]["template"]["spec"]["containers"]
    (port,), password = free_ports(1), secrets.token_hex(16)
    url, artifacts = f"http://{LOOPBACK}:{port}", f"{bucket.url}/mlflow"
    environment = {
        **clean_environment(),
        **dotenv_values(MANIFESTS / "server.env"),
        **postgres.environment,
        **bucket.environment,
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "MLFLOW_HOST": LOOPBACK,
        "MLFLOW_PORT": str(port),
        "MLFLOW_WORKERS": "1",
        "MLFLOW_AUTH_CONFIG_PATH": str(MANIFESTS / "auth.ini"),
        "MLFLOW_ARTIFACTS_DESTINATION": artifacts,
        "MLFLOW_AUTH_ADMIN_PASSWORD": password,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets.token_hex(32),
    }
    admin = {"MLFLOW_TRACKING_URI": url, "MLFLOW_TRACKING_USERNAME": "admin", "MLFLOW_TRACKING_PASSWORD": password}
    with running(container["command"], folder / "log", lambda: answers(f"{url}/health"), env=environment):
        yield Mlflow(url, add_account(admin, "pipeline", secrets.token_hex(16)), admin, artifacts)
