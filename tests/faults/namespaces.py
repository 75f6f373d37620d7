"""A small disk, and a network with nothing but loopback. Both are private, and need no privileges."""

import contextlib
import ipaddress
import os
import re
import shutil
import subprocess
from pathlib import Path

UNSHARE = ["unshare", "--map-root-user"]
_ADDRESS = re.compile(r'sin6?_port=htons\((\d+)\)[^}]*?"([\d.:a-f]+)"')
# Libraries hold back their telemetry where they see a test or CI, and a proxy on loopback would hide an attempt.
_KEPT = re.compile(r"PATH|HOME|TMPDIR|LANG|LC_\w+|PYTHON\w+|\w+_NUM_THREADS|OPENBLAS_\w+|NUMBA_\w+|GIT_\w+|DVC_\w+_DIR")


def are_available():
    programs = all(map(shutil.which, ("unshare", "nsenter", "ip", "strace")))
    return programs and subprocess.run([*UNSHARE, "--net", "--mount", "true"]).returncode == 0


class Disk:
    """`folder` is where a command with `mounts` sees it, and `files` where this process does."""

    def __init__(self, folder, mounts):
        self.folder, self.mounts = folder, mounts
        self.files = Path(f"/proc/{mounts}/root{folder}")

    def fill(self, leaving=0):
        with contextlib.suppress(OSError), (self.files / "filler").open("wb", buffering=0) as filler:
            os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(self.files).free - leaving)
        assert shutil.disk_usage(self.files).free <= leaving

    def make_room(self):
        (self.files / "filler").unlink()


@contextlib.contextmanager
def small_disk(folder, megabytes):
    folder.mkdir()
    command = [*UNSHARE, "--mount", "sh", "-c", f'mount -t tmpfs -o size={megabytes}m none "$0" && echo && cat', folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield Disk(folder, holder.pid)


class Offline:
    """Starts programs where only loopback exists, and notes every address that they or their children aim at."""

    def __init__(self, logs):
        self._logs = logs

    def start(self, *command, environment=None, **options):
        log = self._logs / str(len(list(self._logs.iterdir())))
        log.touch()
        # As a daemon, strace leaves the program its process id, and so its signals and its exit status.
        watch = ["strace", "-DDfqq", "--seccomp-bpf", "--trace=connect,sendto,sendmsg,sendmmsg", "--signal=none", "-s0"]
        cut_off = [*UNSHARE, "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        kept = {name: value for name, value in os.environ.items() if _KEPT.fullmatch(name)} | (environment or {})
        return subprocess.Popen([*cut_off, *watch, "-o", log, *map(str, command)], env=kept, text=True, **options)

    def run(self, *command, **options):
        """Returns its standard output and error."""
        with self.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
            printed = process.communicate()
        assert process.returncode == 0, "".join(printed)
        return printed

    def beside(self, process, *command):
        """The command line that runs another program, unwatched, in the network of this one."""
        return ["nsenter", "--target", str(process.pid), "--user", "--net", "--preserve-credentials", *command]

    def attempts(self):
        """The addresses beyond loopback, and the look-ups of names, which a resolver on loopback would pass on."""
        text = "".join(log.read_text(errors="replace") for log in self._logs.iterdir())
        outside = {f"{host}:{port}" for port, host in _ADDRESS.findall(text) if port == "53" or not _is_local(host)}
        return outside | set(re.findall(r"/run/systemd/resolve/[\w.]+", text))


def _is_local(host):
    address = ipaddress.ip_address(host)
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
