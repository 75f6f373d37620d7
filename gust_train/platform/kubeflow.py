"""A Kubeflow Pipelines server: starting runs on it and asking after them. No other host is contacted."""

import io
import json
import os
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import urllib3

from gust_train.errors import InputError, require_extra
from gust_train.platform.credentials import redacted, refuse_credentials

TOKEN = "GUST_KFP_TOKEN"
POLL_SECONDS = 10.0
_ENDED = ("succeeded", "skipped", "failed", "canceled")
_TIMEOUT_SECONDS, _MISSED_POLLS, _LISTED_RUNS = 60, 30, 20


class Unreachable(OSError):
    """The server did not answer, and may yet."""


@dataclass(frozen=True)
class ClusterRun:
    id: str
    name: str
    state: str
    created: datetime | None
    url: str
    error: str
    tasks: list[tuple[str, str]]
    """The name and state of each task that has started."""

    @property
    def ended(self) -> bool:
        return self.state in _ENDED

    @property
    def failed(self) -> bool:
        return self.state in ("failed", "canceled")


class Kubeflow:
    """The token, if the server needs one, is the environment's `GUST_KFP_TOKEN`."""

    def __init__(self, host: str | None, namespace: str = "kubeflow") -> None:
        require_extra("kfp", "gust pipeline")
        import kfp

        self.host, self.namespace = _checked_host(host), namespace
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            # Given its default namespace, the client would probe the server and write to the home folder at once.
            self._client = kfp.Client(self.host, namespace="gust", existing_token=_token(self.host))
        self._client._run_api.api_client.rest_client.pool_manager = _OneHost()

    def submit(self, package: Path, name: str, experiment: str, service_account: str) -> ClusterRun:
        # The client prints links of its own.
        with self._answering(), redirect_stdout(io.StringIO()):
            group = self._client.create_experiment(experiment, namespace=self.namespace)
            started = self._client.run_pipeline(
                group.experiment_id, name, str(package), service_account=service_account
            )
        return self._described(started)

    def run(self, identity: str) -> ClusterRun:
        with self._answering(f"{self.host} has no run '{identity}'. `gust pipeline status` lists the latest."):
            return self._described(self._client.get_run(identity))

    def latest(self) -> list[ClusterRun]:
        with self._answering():
            page = self._client.list_runs(page_size=_LISTED_RUNS, sort_by="created_at desc", namespace=self.namespace)
        return [self._described(run) for run in page.runs or []]

    def follow(self, identity: str) -> Iterator[ClusterRun]:
        """The run each time that it has changed, up to its end. A short outage is waited out."""
        last, missed = None, 0
        while True:
            try:
                run, missed = self.run(identity), 0
            except Unreachable:
                missed += 1
                if last is None or missed > _MISSED_POLLS:
                    raise
            else:
                if run != last:
                    yield run
                if run.ended:
                    return
                last = run
            time.sleep(POLL_SECONDS)

    def _described(self, run: Any) -> ClusterRun:
        if not run.run_id:
            raise self._not_kubeflow()
        details = (run.run_details and run.run_details.task_details) or []
        # Kubeflow adds a driver to every task and group.
        tasks = [task for task in details if task.display_name and not task.display_name.endswith("-driver")]
        return ClusterRun(
            id=run.run_id,
            name=run.display_name or "",
            state=_state(run),
            created=run.created_at,
            url=f"{self.host}/#/runs/details/{run.run_id}",
            error=redacted((run.error and run.error.message) or ""),
            tasks=[(task.display_name, _state(task)) for task in tasks],
        )

    def _not_kubeflow(self) -> InputError:
        return InputError(
            f"{self.host} does not answer as Kubeflow Pipelines 2 does. Check --host, which ends in /pipeline behind "
            f"Kubeflow's dashboard, and set {TOKEN} if it asks you to log in."
        )

    @contextmanager
    def _answering(self, not_found: str | None = None) -> Iterator[None]:
        from kfp_server_api import ApiException

        try:
            yield
        except ApiException as error:
            raise self._refusal(error.status or 0, _message(error.body), not_found) from None

    def _refusal(self, status: int, message: str, not_found: str | None) -> Exception:
        said = f"HTTP {status}: {message}" if message else f"HTTP {status}"
        if status in (401, 403):
            return InputError(
                f"{self.host} refused access ({said}). Set {TOKEN} to a current token, and check --namespace."
            )
        if status == 404 and not_found and message:
            return InputError(not_found)
        if 300 <= status < 400 or (status in (404, 405) and not message):
            return self._not_kubeflow()
        if 400 <= status < 500:
            return InputError(f"{self.host} refused the request ({said}).")
        return Unreachable(f"Kubeflow at {self.host} failed ({said}).")


class _OneHost(urllib3.PoolManager):
    """The generated client waits for ever, repeats requests, and follows a redirect to wherever it leads."""

    def urlopen(self, method: str, url: str, redirect: bool = True, **options: Any) -> Any:  # type: ignore[override]
        try:
            response = super().urlopen(method, url, False, **options | {"timeout": _TIMEOUT_SECONDS, "retries": False})
        except urllib3.exceptions.HTTPError as error:
            host, cause = url.partition("/apis/")[0], error.__cause__ or error
            raise Unreachable(f"Kubeflow at {host} does not answer ({cause}). Check it and --host.") from None
        # It would also read a login page as an empty answer.
        if response.status == 200 and not response.data.lstrip().startswith(b"{"):
            response.status = 404
        return response


def _checked_host(host: str | None) -> str:
    """Without a host, the client would try the cluster that it runs in and then the user's kubeconfig."""
    example = "such as http://localhost:8080 or https://kubeflow.example.org/pipeline"
    if not host:
        raise InputError(f"--host is missing. Give it or KF_PIPELINES_ENDPOINT the address of Kubeflow, {example}.")
    if "@" in host:
        raise InputError(f"--host holds a user or password. Leave them out, and put a token in {TOKEN}.")
    refuse_credentials("--host", host, f"a token goes in {TOKEN}")
    if not host.startswith(("http://", "https://")) or not _hostname(host):
        raise InputError(f"--host is '{host}'. Give a whole address, {example}.")
    return host.partition("#")[0].partition("?")[0].rstrip("/")


def _hostname(host: str) -> str:
    try:
        return urllib3.util.parse_url(host).host or ""
    except ValueError:
        return ""


def _token(host: str) -> str | None:
    token = os.environ.get(TOKEN, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InputError(f"{TOKEN} holds a line break or another character that no token has. Set it again.")
    # In these two cases, the client would fetch a token from Google.
    google = "KF_PIPELINES_IAP_OAUTH2_CLIENT_ID" in os.environ or _hostname(host).endswith(".googleusercontent.com")
    if google and not token:
        raise InputError(f"{host} is behind Google's sign-in. Set {TOKEN} to a token for it.")
    return token or None


def _state(run_or_task: Any) -> str:
    return str(run_or_task.state or "pending").lower().replace("runtime_state_unspecified", "pending")


def _message(body: str) -> str:
    """What the API said. Anything else in the body is some proxy's page."""
    try:
        return redacted(str(json.loads(body)["message"]))
    except (ValueError, KeyError, TypeError):
        return ""
