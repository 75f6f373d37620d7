import subprocess
import tempfile

from .processes import LOOPBACK, PATIENCE

_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--no-proxy-server", "--window-size=1600,1000"),
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}",
    # Its sandbox does not start for root, which everybody is in a namespace of their own.
    "--no-sandbox",
    *("--virtual-time-budget=10000", "--dump-dom"),
]


def page_source(browser, address):
    """The page once its scripts have run. `browser` is the command line that starts Chromium."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [*browser, *_FLAGS, f"--user-data-dir={profile}", address]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=PATIENCE).stdout
