import sys
from pathlib import Path

import gust_train as gust

SCRIPT = """
import os, psutil
from gust_train.cli.main import main
from gust_train.errors import InputError
from gust_train.platform import sweep_driver
from gust_train.platform.sweep_driver import Driver, unpack

def refuse(_):
    raise InputError("refused")

def look_and_race(driver):
    assert os.environ["HOME"] == home
    (private,) = driver.cluster.map(lambda _: os.environ["HOME"], [None])
    assert private != home and os.path.exists(f"{private}/ray_bootstrap_config.yaml")
    started.extend(psutil.Process().children(recursive=True))
    # Nothing else is in this network.
    listening = {each.laddr.ip for each in psutil.net_connections() if each.status == "LISTEN"}
    assert listening and all(address.endswith("127.0.0.1") for address in listening), listening
    try:
        next(driver.cluster.map(refuse, [None]))
    except InputError as error:
        print(error)
    race(driver)

def note_and_unpack(arrival, workspace):
    kept.update(name.partition("-")[0] for name in arrival.files)
    return unpack(arrival, workspace)

kept, sweep_driver.unpack = set(), note_and_unpack
home, started, race, Driver.race = os.environ["HOME"], [], Driver.race, look_and_race
try:
    main()
finally:
    assert not psutil.wait_procs(started, 60)[1]
    # What the driver would resume from, besides checkpoints.
    assert {"stage", "score"} <= kept, kept
"""


def test_a_local_sweep_keeps_to_loopback_and_its_own_home_and_leaves_no_process(offline, printed, tiny_prior):
    gust.write_cellset(printed, "cells.npz")
    # As in a clone of another version, which the installed command does not import.
    Path("gust_train.py").write_text("raise ImportError")
    Path("home").mkdir()
    options = "--printer P --resin R --trials 2 --folds 2 --steps 2 --batch 2 --resolution 32 --out model"
    command = [sys.executable, "-P", "-c", SCRIPT, "sweep", "cells.npz", "--from", tiny_prior, *options.split()]
    # The demo and the pipeline are watched with a store, which takes seconds to make.
    settings = {"HOME": str(Path("home").resolve()), "MLFLOW_TRACKING_URI": "none://"}
    said, warned = offline.run(*command, "--no-register", environment=settings)
    assert said.startswith("refused\n") and "Traceback" not in warned
    assert offline.attempts() == set()
    assert not Path("model.training").exists()
    assert Path("model/trials.csv").read_text().count("\n") == 3 and not list(Path("home").iterdir())
