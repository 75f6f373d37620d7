import os
import subprocess
import sys

SCRIPT = """
import os, psutil
from gust_train.errors import InputError
from gust_train.platform.cluster import Compute, connected

def refuse(_):
    raise InputError("refused")

home = os.environ["HOME"]
with connected(Compute(), "cpu") as cluster:
    assert os.environ["HOME"] == home
    (private,) = cluster.map(lambda _: os.environ["HOME"], [None])
    assert private != home and os.path.exists(f"{private}/ray_bootstrap_config.yaml")
    started = psutil.Process().children(recursive=True)
    listening = {
        each.laddr.ip for process in started if process.is_running() for each in process.net_connections()
        if each.status == "LISTEN"
    }
    assert listening and all(address.endswith("127.0.0.1") for address in listening), listening
    try:
        next(cluster.map(refuse, [None]))
    except InputError as error:
        print(error)
assert not psutil.wait_procs(started, 60)[1]
"""


def test_a_local_ray_keeps_to_loopback_and_its_own_home_and_leaves_no_process(tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    environment["HOME"] = str(tmp_path)
    # As in a clone of another version, which the installed command does not import.
    (tmp_path / "gust_train.py").write_text("raise ImportError")
    command = [sys.executable, "-P", "-c", SCRIPT]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert (ran.stdout, ran.stderr) == ("refused\n", "")
    assert [file.name for file in tmp_path.iterdir()] == ["gust_train.py"]
