import contextlib
import secrets
import subprocess
from dataclasses import dataclass

from dotenv import dotenv_values

from .manifests import REGISTRY, commands_in
from .processes import LOOPBACK, Server, answers, clean_environment, free_ports, running


@dataclass(frozen=True)
class Mlflow(Server):
    administrator: dict[str, str]  # The environment of that account.
    artifacts: str


@contextlib.contextmanager
def serve(folder, postgres, bucket):
    """MLflow with the manifests' commands and settings. Its `environment` is the pipelines' account."""
    (upgrade, server), (account,) = commands_in("mlflow.yaml"), commands_in("account.yaml")
    (port,), admin_password, password = free_ports(1), secrets.token_hex(16), secrets.token_hex(16)
    url, artifacts = f"http://{LOOPBACK}:{port}", f"{bucket.url}/mlflow"
    shared = clean_environment() | {"MLFLOW_AUTH_ADMIN_PASSWORD": admin_password}
    environment = {
        **shared,
        **dotenv_values(REGISTRY / "server.env"),
        **postgres.environment,
        **bucket.environment,
        "MLFLOW_HOST": LOOPBACK,
        "MLFLOW_PORT": str(port),
        "MLFLOW_WORKERS": "1",
        "MLFLOW_AUTH_CONFIG_PATH": str(REGISTRY / "auth.ini"),
        "MLFLOW_ARTIFACTS_DESTINATION": artifacts,
        "MLFLOW_FLASK_SERVER_SECRET_KEY": secrets.token_hex(32),
    }

    def signed_in(name, password):
        return {"MLFLOW_TRACKING_URI": url, "MLFLOW_TRACKING_USERNAME": name, "MLFLOW_TRACKING_PASSWORD": password}

    subprocess.run(upgrade, env=environment, cwd=folder, check=True)
    with running(server, folder / "log", lambda: answers(f"{url}/health"), env=environment):
        job = shared | {"MLFLOW_TRACKING_URI": url, "GUST_NEW_PASSWORD": password}
        subprocess.run(account, env=job, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        yield Mlflow(url, signed_in(account[-1], password), signed_in("admin", admin_password), artifacts)
