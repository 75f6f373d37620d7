import contextlib
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from .processes import LOOPBACK, PREFIX, Server, clean_environment, free_ports, running

_NOBODY = 65534


@contextlib.contextmanager
def serve():
    # Not under pytest's folder, which only its owner may enter.
    with tempfile.TemporaryDirectory(prefix="gust-postgres-") as name:
        folder, (port,) = Path(name), free_ports(1)
        # An address would have to escape these characters.
        password = f"{secrets.token_hex(8)}@/%:"
        (folder / "password").write_text(password)
        programs, account = _hand_to_nobody(folder) if os.geteuid() == 0 else (PREFIX / "bin", {})
        options = {"env": clean_environment(), **account}
        create = ["-D", "data", "-U", "mlflow", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        create += ["--encoding=UTF8", "--no-locale"]
        subprocess.run([programs / "initdb", *create], cwd=folder, check=True, stdout=subprocess.DEVNULL, **options)
        reach = {"PGHOST": LOOPBACK, "PGPORT": str(port), "PGUSER": "mlflow", "PGPASSWORD": password}

        def created():
            environment = clean_environment() | reach
            return subprocess.run([PREFIX / "bin/createdb"], env=environment, capture_output=True).returncode == 0

        command = [programs / "postgres", "-D", "data", "-h", LOOPBACK, "-p", str(port), "-k", "", "-F"]
        with running(command, folder / "log", created, stop=signal.SIGQUIT, **options):
            yield Server(f"postgresql://{LOOPBACK}:{port}/mlflow", reach | {"PGDATABASE": "mlflow"})


def _hand_to_nobody(folder):
    """PostgreSQL refuses to run as root, and another account may be unable to enter root's checkout."""
    for part in ("lib", "share"):
        shutil.copytree(PREFIX / part, folder / part, symlinks=True, ignore=shutil.ignore_patterns("*.a", "terminfo"))
    (folder / "bin").mkdir()
    for program in ("initdb", "postgres"):
        shutil.copy(PREFIX / "bin" / program, folder / "bin")
    for path in (folder, folder / "password"):
        os.chown(path, _NOBODY, _NOBODY)
    return folder / "bin", {"user": _NOBODY, "group": _NOBODY, "extra_groups": []}
