import csv
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from gust_train.errors import InputError
from gust_train.outputs import (
    MANIFEST,
    check_output_file,
    check_output_folder,
    copy_files,
    csv_writer,
    replacing_file,
    replacing_folder,
)


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write_report(path, files):
    with replacing_folder(path, "report") as draft:
        fill(draft, files)


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != MANIFEST)
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_a_file_appears_at_the_end_with_ordinary_permissions(tmp_path):
    path = tmp_path / "new" / "a.txt"
    with replacing_file(path) as draft:
        draft.write_text("whole")
        assert not path.exists() and draft.suffix == ".txt"
    assert contents(tmp_path) == {"new/a.txt": "whole"}
    (tmp_path / "plain").touch()
    assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize("name", ["old.txt", "new/deep/a.txt"])
def test_a_failed_file_leaves_no_trace(tmp_path, name):
    fill(tmp_path, {"old.txt": "old"})
    with pytest.raises(KeyboardInterrupt), replacing_file(tmp_path / name) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"old.txt": "old"} and not (tmp_path / "new").exists()


def test_a_file_never_replaces_an_input_under_any_name(tmp_path):
    fill(tmp_path, {"in/a.npz": ""})
    source = tmp_path / "in" / "a.npz"
    (tmp_path / "soft").symlink_to(source)
    (tmp_path / "hard").hardlink_to(source)
    for alias in ("in/../in/a.npz", "soft", "hard"):
        with pytest.raises(InputError, match="replace the input"):
            check_output_file(tmp_path / alias, [source])
    with pytest.raises(InputError, match="replace the input"):
        check_output_file(source, [tmp_path / "in"])
    check_output_file(tmp_path / "in" / "new.csv", [tmp_path / "in", "printer/resin/default"])


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("file/a", "is a file"), ("x" * 300, "too long")])
def test_impossible_files_are_refused(tmp_path, name, cause):
    fill(tmp_path, {"file": ""})
    with pytest.raises(InputError, match=cause):
        check_output_file(tmp_path / name)


def test_a_folder_replaces_its_own_files_and_keeps_the_users(tmp_path):
    out = tmp_path / "new" / "out"
    write_report(out, {"a": "1", "plots/stale": "1"})
    fill(out, {"notes": "mine", "b": "also mine"})
    write_report(out, {"a": "2", "b": "2"})
    (kept,) = out.glob("b.kept-*")
    assert contents(out) == {"a": "2", "b": "2", "notes": "mine", kept.name: "also mine"}
    assert not (out / "plots").exists()


def test_the_current_folder_is_filled_in_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fill(tmp_path, {".DS_Store": ""})
    for text in "12":
        write_report(".", {"a": text})
        assert Path("a").read_text() == text


def test_unrelated_folders_are_refused(tmp_path):
    fill(tmp_path, {"thesis/draft.tex": "years"})
    write_report(tmp_path / "report", {"a": "1"})
    with pytest.raises(InputError, match="holds other files"):
        write_report(tmp_path / "thesis", {"a": "1"})
    with pytest.raises(InputError, match="holds a 'report' output"):
        check_output_folder(tmp_path / "report", "model")
    with pytest.raises(InputError, match="is a file"):
        check_output_folder(tmp_path / "report" / "a", "model")


def test_a_folder_never_replaces_an_input(tmp_path):
    write_report(tmp_path, {"designs.npz": "", "model/weights": ""})
    fill(tmp_path, {"mine.npz": ""})
    for name in (".", "designs.npz", "model"):
        with pytest.raises(InputError, match="replace the input"):
            check_output_folder(tmp_path, "report", [tmp_path / name])
    check_output_folder(tmp_path, "report", [tmp_path / "mine.npz"])


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    names = ["../precious", str(tmp_path / "precious"), "link/precious"]
    fill(tmp_path, {"precious": "safe", f"out/{MANIFEST}": json.dumps({"kind": "report", "files": names})})
    (tmp_path / "out" / "link").symlink_to(tmp_path)
    write_report(tmp_path / "out", {"a": "1"})
    assert (tmp_path / "precious").read_text() == "safe"


def test_a_failed_folder_leaves_no_trace(tmp_path):
    with pytest.raises(KeyboardInterrupt), replacing_folder(tmp_path / "new" / "out", "report") as draft:
        fill(draft, {"a": "half"})
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_a_failure_while_moving_in_restores_the_earlier_output(tmp_path, monkeypatch):
    write_report(tmp_path, {"a": "1", "b": "1"})
    rename = os.rename

    def fail_on_c(source, destination):
        if Path(destination).name == "c":
            raise OSError("No space left on device")
        rename(source, destination)

    monkeypatch.setattr(os, "rename", fail_on_c)
    with pytest.raises(OSError, match="No space"):
        write_report(tmp_path, {"a": "2", "c": "2"})
    assert contents(tmp_path) == {"a": "1", "b": "1"}


KILLED = """
import itertools, os, signal, sys
from gust_train.outputs import replacing_folder
changes = itertools.count()

def die_at_the_chosen_change(event, arguments):
    if event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir") and next(changes) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die_at_the_chosen_change)
with replacing_folder(sys.argv[1], "report") as draft:
    for name in "acz":
        (draft / name).write_text("2")
"""


@pytest.mark.parametrize("earlier", [{}, dict.fromkeys("abz", "1")])
def test_a_kill_at_any_moment_never_mixes_two_outputs_or_hinders_the_next(tmp_path, earlier):
    new = dict.fromkeys("acz", "2")
    for moment in itertools.count():
        out = tmp_path / str(moment)
        if earlier:
            write_report(out, earlier)
        status = subprocess.run([sys.executable, "-c", KILLED, out, str(moment)]).returncode
        left = {name: text for name, text in contents(out).items() if not name.startswith(".")}
        if status == 0:
            break
        assert status == -signal.SIGKILL
        # Only a folder that is being refilled can be short of files, and then it is short of its last.
        assert left in (earlier, new) or (earlier and "z" not in left and len(set(left.values())) <= 1)
        write_report(out, {"a": "3"})
        assert [(file.name, file.read_text()) for file in out.glob("[!.]*")] == [("a", "3")]
    assert moment > 3 and left == new


def test_writers_that_end_at_once_leave_the_whole_output_of_one(tmp_path):
    together = threading.Barrier(4)

    def write(text):
        with replacing_folder(tmp_path / "out", "report") as draft:
            fill(draft, {f"{number}{text * (number % 2)}": text for number in range(20)})
            together.wait()

    with ThreadPoolExecutor(4) as pool:
        for _ in range(3):
            list(pool.map(write, "abcd"))
            assert (len(contents(tmp_path)), len(set(contents(tmp_path).values()))) == (20, 1)


def test_a_copy_leaves_out_what_a_killed_command_left(tmp_path):
    fill(tmp_path, {"from/a/b": "1", "from/.hidden": "2", "from/.partial-1/c": "3"})
    copy_files(tmp_path / "from", tmp_path / "to")
    assert contents(tmp_path / "to") == {"a/b": "1", ".hidden": "2"}


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r1"]
    plain = ['é, "quoted"\nname', "a=b", "-1.5e-3"]
    with csv_writer(tmp_path / "a.csv", ["name", "C13"]) as writer:
        writer.writerows((text, np.float64(-0.25)) for text in formulas + plain)
        writer.writerow({"C13": None, "name": "by name"})
        assert not (tmp_path / "a.csv").exists()
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as stream:
        header, *rows, last = csv.reader(stream)
    assert (header, last) == (["name", "C13"], ["by name", ""])
    assert rows == [[text, "-0.25"] for text in [*(f"'{text}" for text in formulas), *plain]]
