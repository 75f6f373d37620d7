import signal

import pytest

from ..cli.conftest import run, table  # noqa: F401
from ..workspace.conftest import change_parameters, commit, dvc, private_settings  # noqa: F401


@pytest.fixture(autouse=True)
def no_cluster(monkeypatch):
    """No test sees the user's Kubeflow, or keeps the signal handler of `gust pipeline run`."""
    for name in ("KF_PIPELINES_ENDPOINT", "KF_PIPELINES_IAP_OAUTH2_CLIENT_ID", "GUST_KFP_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    handler = signal.getsignal(signal.SIGTERM)
    yield
    signal.signal(signal.SIGTERM, handler)
