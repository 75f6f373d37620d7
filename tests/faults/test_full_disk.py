"""Commands on a small disk of their own, which fills up."""

import shutil

import pytest

import gust_train as gust
from gust_train.outputs import replacing_folder

from .commands import EAGER, UNTRACKED, contents

TRAIN = "finetune cells.npz --printer P --resin R --resolution 32 --batch 2 --steps 4 --folds 0 --out model"
# Each command, and the kind of its output if that is a folder.
COMMANDS = {
    "designs -n 1 --resolution 32 --out out": None,
    "homogenize cells.npz --out out": None,
    "sample model cells.npz -n 1 --out out": None,
    "plate cells.npz --out out": "plate",
    "quantify model cells.npz -n 2 --out out": "quantify",
    "copy model out": "model",
}


@pytest.fixture(scope="module")
def few_cells(printed):
    return gust.CellSet(printed.nominal[0], printed.cells_of(0)[:2], cell_mm=4)


@pytest.fixture(scope="module")
def undisturbed(few_cells):
    job = gust.Job(steps=4, batch=2)
    return gust.finetune(few_cells, printer="P", resin="R", resolution=32, folds=0, job=job).version()


@pytest.fixture
def on_disk(forked, disk, few_cells):
    gust.write_cellset(few_cells, "cells.npz")
    shutil.copy("cells.npz", disk.files)

    def on_disk(line, status, **options):
        return forked(line, folder=disk.folder, mounts=disk.mounts, **options).ended(status)

    return on_disk


@pytest.mark.parametrize("command", COMMANDS, ids=lambda line: line.split()[0])
def test_the_earlier_output_stays_and_the_message_names_it(on_disk, disk, small_model_folder, command):
    shutil.copytree(small_model_folder, disk.files / "model")
    if kind := COMMANDS[command]:
        with replacing_folder("out", kind) as draft:
            (draft / "report.html").write_text("Earlier")
        shutil.copytree("out", disk.files / "out")
    else:
        (disk.files / "out").write_text("Earlier")
    before = contents(disk.files)
    disk.fill()
    assert "gust: out cannot be written: the disk is full" in on_disk(command, 1)
    disk.make_room()
    assert contents(disk.files) == before


def test_a_training_goes_on_from_its_checkpoint_and_is_recorded_afterwards(on_disk, disk, undisturbed):
    filling = "at_renaming_to('checkpoint.safetensors', 1, lambda _: fill_disk())"
    said = on_disk(TRAIN, 1, prelude=EAGER + filling, environment=UNTRACKED)
    assert "the disk is full. Make room, and run the same command again" in said and "Traceback" not in said
    disk.make_room()
    # This time there is room for all but the model itself.
    filling = "before(gust_train.steps.training, 'write_model', fill_disk)"
    assert "gust: model cannot be written" in on_disk(TRAIN, 1, prelude=filling, environment=UNTRACKED)
    assert not (disk.files / "model").exists()
    disk.make_room()
    no_steps = "before(gust_train.diffusion.trainer.Trainer, 'advance', die)"
    assert undisturbed in on_disk(TRAIN, 0, prelude=no_steps, environment=UNTRACKED)

    disk.fill(leaving=100_000)
    assert "Traceback" not in on_disk("record model", 1)
    disk.make_room()
    assert "registered as P/R/default@1" in on_disk("record model", 0)


def test_a_training_that_nobody_could_resume_needs_no_room(on_disk, disk, undisturbed):
    disk.fill()
    program = (
        "import tempfile, gust_train as gust; tempfile.tempdir = os.getcwd()\n"
        "options = {'printer': 'P', 'resin': 'R', 'resolution': 32, 'folds': 0, 'job': gust.Job(steps=4, batch=2)}\n"
        "print(gust.finetune(gust.read_cells('cells.npz'), **options).version())"
    )
    assert undisturbed in on_disk("--help", 0, prelude=program)
