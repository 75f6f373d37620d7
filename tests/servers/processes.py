import contextlib
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PREFIX = ROOT / "build" / "servers"
LOOPBACK = "127.0.0.1"
PATIENCE = 300
USERS_SERVERS = ("MLFLOW_TRACKING_", "MLFLOW_EXPERIMENT_", "AWS_", "PG", "RAY_ADDRESS", "RAY_AUTH_")
USERS_SERVERS += ("GUST_STORAGE", "GUST_RAY_ADDRESS", "GUST_GPUS_PER_TRIAL")


@dataclass(frozen=True)
class Server:
    url: str
    environment: dict[str, str]  # What a client needs to reach it.


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def answers(url, headers=None, authority=None):
    try:
        context = ssl.create_default_context(cafile=authority) if authority else None
        urllib.request.urlopen(urllib.request.Request(url, headers=headers or {}), timeout=10, context=context).close()
    except OSError:
        return False
    return True


def clean_environment():
    """Ours, with our programs first and nothing that could lead to somebody's real database or bucket."""
    path = os.pathsep.join([str(Path(sys.executable).parent), str(PREFIX / "bin"), os.environ["PATH"]])
    return {name: value for name, value in os.environ.items() if not name.startswith(USERS_SERVERS)} | {"PATH": path}


@contextlib.contextmanager
def running(command, log, ready, stop=signal.SIGKILL, **options):
    """Run a server until the block ends. Its data is thrown away, so it need not stop gracefully."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdout=output, stderr=output, cwd=log.parent, start_new_session=True, **options
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-3000:]}")
            time.sleep(0.25)
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, stop)
        process.wait()
