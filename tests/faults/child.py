"""What a forked command runs, and the faults that its prelude can set up. `commands.Command` gives it `order`."""

import ctypes
import itertools
import os
import signal
import sys
from pathlib import Path

from sqlalchemy import Engine, event

import gust_train.cli.main


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    with Path("filler").open("wb") as filler:
        status = os.statvfs(".")
        os.posix_fallocate(filler.fileno(), 0, status.f_bavail * status.f_frsize)


def before(owner, name, fault):
    function = getattr(owner, name)

    def faulty(*arguments, **options):
        fault()
        return function(*arguments, **options)

    setattr(owner, name, faulty)


def at_renaming_to(name, time, fault):
    """`fault` is given the finished draft."""
    times = itertools.count(1)

    def watch(event, arguments):
        if event == "os.rename" and Path(arguments[1]).name == name and next(times) == time:
            fault(Path(arguments[0]))

    sys.addaudithook(watch)


def die_while_writing(name, time=1):
    def tear(draft):
        if draft.is_file():
            os.truncate(draft, draft.stat().st_size // 2)
        die()

    at_renaming_to(name, time, tear)


def die_before_sql(beginning, time=1):
    times = itertools.count(1)

    @event.listens_for(Engine, "before_cursor_execute")
    def watch(connection, cursor, statement, *_):
        if statement.lstrip().startswith(beginning) and next(times) == time:
            die()


def run(arguments, folder, environment, log, prelude, mounts):
    for stream in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), stream)
    for kind in ("user", "mnt") if mounts else ():
        assert ctypes.CDLL(None).setns(os.open(f"/proc/{mounts}/ns/{kind}", os.O_RDONLY), 0) == 0
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    exec(prelude, globals())
    sys.argv = ["gust", *arguments]
    gust_train.cli.main.main()


run(**globals()["order"])
