"""Ray, on this machine or on a cluster, as somewhere to call functions. Ray is imported on connecting."""

import logging
import os
import pickle
import re
import secrets
import signal
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from gust_train.errors import InputError, require_extra
from gust_train.platform.code import code_version
from gust_train.platform.credentials import redacted

LOCAL = "local"
ON_HEAD: dict[str, Any] = {"num_cpus": 0, "resources": {"node:__internal_head__": 0.001}}
"""Ray's options for what has to outlive any worker."""
RETRIES = 3
_USUAL_GPU_SHARE, _MOST_CPUS = 0.25, 1024
# Enough to show an autoscaler how much work there is, and few enough that their results fit in memory.
_MOST_IN_FLIGHT = 256
_PATIENCE_SECONDS = 60
# Keeps this machine's other users out of a local Ray. Ray reads its token once in a process.
_LOCAL_TOKEN = secrets.token_hex(32)

Item = TypeVar("Item")
Result = TypeVar("Result")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Compute:
    """Where trials or batches of designs run, and what each of them asks for."""

    address: str | None = None
    """`ray://HOST:10001`, or "local" for a Ray that is started on this machine."""
    gpus_per_trial: float | None = None
    """By default a quarter where Ray has a GPU already. Workers that are scaled to zero cannot be seen."""
    cpus_per_trial: float = 1

    def __post_init__(self) -> None:
        if self.is_remote and not str(self.address).startswith("ray://"):
            raise InputError(f"--address is no Ray Client address. Give ray://HOST:10001, or {LOCAL}.")
        if re.search("[@?]", self.address or ""):
            raise InputError("--address holds more than ray://HOST:PORT. Put a token in RAY_AUTH_TOKEN.")
        if self.gpus_per_trial is not None and not (self.gpus_per_trial == 0 or 0.001 <= self.gpus_per_trial <= 1):
            raise InputError(f"--gpus-per-trial is {self.gpus_per_trial}. Give a share of one GPU, such as 0.25, or 0.")
        if not 1 <= self.cpus_per_trial <= _MOST_CPUS or self.cpus_per_trial % 1:
            raise InputError(f"--cpus-per-trial is {self.cpus_per_trial}. Give a whole number from 1 to {_MOST_CPUS}.")

    @property
    def is_remote(self) -> bool:
        return self.address not in (None, "", LOCAL)


@dataclass(frozen=True)
class Cluster:
    cpus: float
    gpus: float
    """Of each task."""
    device: str
    """The name that a task gives its own device."""

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], meanwhile: Callable[[], None] = lambda: None
    ) -> Iterator[Result]:
        """In order. The function travels once, and a call whose node is lost is made again."""
        import ray

        # Ray would otherwise start a new process for every task that has a GPU.
        task = ray.remote(num_cpus=self.cpus, num_gpus=self.gpus, max_retries=RETRIES, max_calls=0)(_call)
        # As bytes, or the head node would import and unpack whatever passes through it.
        stored, waiting = ray.put(ray.cloudpickle.dumps(function)), map(pickle.dumps, items)
        calls = deque(task.remote(stored, item) for item in islice(waiting, _MOST_IN_FLIGHT))
        while calls:
            yield pickle.loads(self.result(calls.popleft(), meanwhile))
            calls.extend(task.remote(stored, item) for item in islice(waiting, 1))

    def result(self, call: Any, meanwhile: Callable[[], None] = lambda: None) -> Any:
        """What a remote call returns or raises. `meanwhile` is called until then, and once afterwards."""
        import ray

        checked = time.monotonic()
        while not ray.wait([call], timeout=1)[0]:
            meanwhile()
            if time.monotonic() - checked > _PATIENCE_SECONDS:
                checked = time.monotonic()
                if not self.has_room():
                    logger.warning("Waiting for the cluster to start a worker with %s.", self.demand())
        meanwhile()
        try:
            return ray.get(call)
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, InputError | FloatingPointError | OSError):
                raise error.cause from None
            raise

    def has_room(self) -> bool:
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        return any(node.get("CPU", 0) >= self.cpus and node.get("GPU", 0) >= self.gpus for node in nodes)

    def demand(self) -> str:
        return f"{self.cpus:g} CPU and {self.gpus:g} GPU"


@contextmanager
def connected(compute: Compute, device: str | None) -> Iterator[Cluster]:
    """Whatever was started on Ray ends with the block, also on SIGINT or SIGTERM."""
    require_extra("ray", "--address")
    _check_device(compute, device)
    with ExitStack() as stack:
        stack.enter_context(_joined(str(compute.address)) if compute.is_remote else _started(device))
        # Ray has just put a handler of its own in place.
        stack.enter_context(interruptible())
        import ray

        gpus = compute.gpus_per_trial
        if gpus is None:
            has_gpu = (device or "").startswith("cuda") or (device is None and ray.cluster_resources().get("GPU"))
            gpus = _USUAL_GPU_SHARE if has_gpu else 0
        gpus = 0 if device == "cpu" else gpus
        cluster = Cluster(compute.cpus_per_trial, gpus, "cuda" if gpus else "mps" if device == "mps" else "cpu")
        try:
            if compute.is_remote:
                _check_code(cluster, str(compute.address))
            elif not cluster.has_room():
                raise InputError(
                    f"--cpus-per-trial, --gpus-per-trial: this machine cannot give a trial {cluster.demand()}. "
                    "Ask for less, or name a cluster with --address."
                )
            yield cluster
        except (ray.exceptions.RayError, ConnectionError) as error:
            raise OSError(f"Ray failed: {last_line(error)} Run the command again.") from error


@contextmanager
def interruptible() -> Iterator[None]:
    """Have SIGTERM, which is how a scheduler cancels a job, unwind as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def last_line(error: BaseException | str) -> str:
    """Ray's errors hold the remote traceback, which ends with the cause."""
    return (redacted(str(error)).strip().splitlines() or [type(error).__name__])[-1].rstrip(".") + "."


def _check_device(compute: Compute, device: str | None) -> None:
    from gust_train.devices import choose_device

    if not compute.is_remote:
        choose_device(device)
    elif device not in (None, "cpu", "cuda"):
        raise InputError(f"--device is {device}, and a cluster chooses among its own. Give cpu or cuda.")
    if compute.gpus_per_trial == 0 and (device or "").startswith("cuda"):
        raise InputError("--device asks for a GPU, and --gpus-per-trial is 0. Leave out one of them.")


def _call(function: bytes, item: bytes) -> bytes:
    return pickle.dumps(pickle.loads(function)(pickle.loads(item)))


@contextmanager
def _started(device: str | None) -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="gust-ray-", ignore_cleanup_errors=True) as home:
        # Without this file in its home, a head node asks cloud metadata servers where it is.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
        settings = {"HOME": home, "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
        settings["RAY_AUTH_TOKEN"] = os.environ.get("RAY_AUTH_TOKEN") or _LOCAL_TOKEN
        # Workers are to import what this process does. Ray would put the current folder first, so that is changed too.
        settings["PYTHONPATH"] = os.pathsep.join(str(Path(place).resolve()) for place in sys.path)
        if device and device.startswith("cuda:"):
            index, visible = int(device.removeprefix("cuda:")), os.environ.get("CUDA_VISIBLE_DEVICES")
            settings["CUDA_VISIBLE_DEVICES"] = visible.split(",")[index] if visible else str(index)
        try:
            with interruptible(), _environment(settings), chdir(home):
                import ray

                try:
                    ray.init(LOCAL, include_dashboard=False, log_to_driver=False, logging_level=logging.ERROR)
                except Exception as error:
                    # It raises no narrower kind, as when a busy machine takes over 30 seconds.
                    raise OSError(f"Ray did not start on this machine: {last_line(error)} Try again.") from error
            yield
        finally:
            import ray

            ray.shutdown()


@contextmanager
def _joined(address: str) -> Iterator[None]:
    import ray

    for tries_left in reversed(range(4)):
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
            break
        except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            # The head forks a server for each client, which now and then dies in gRPC (Ray's issue 63202).
            if not (tries_left and "Starting Ray client server failed" in str(error)):
                raise OSError(
                    f"Ray at {address} cannot be used: {last_line(error)} Check the address, and RAY_AUTH_TOKEN."
                ) from None
    try:
        yield
    finally:
        ray.shutdown()


def _check_code(cluster: Cluster, address: str) -> None:
    """Functions travel by name, so other code there would make a model that this code gets the credit for."""
    import ray

    def installed() -> str:
        try:
            from gust_train.platform.code import code_version
        except ImportError:
            return "no GUST"
        return f"GUST {code_version()}"

    if (theirs := cluster.result(ray.remote(**ON_HEAD)(installed).remote())) != f"GUST {code_version()}":
        raise InputError(
            f"--address: {address} has {theirs}, and this is GUST {code_version()}. Install the same on both."
        )


@contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    earlier = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(earlier)
