"""How many threads to start."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path


def available_cores() -> int:
    """The cores that this process may run on, or fewer if its container has a CPU limit."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, cpu_limit() or cores)


@cache
def cpu_limit(root: Path = Path("/")) -> int | None:
    """The tightest quota of this process's control groups, in whole cores rounded up."""
    return min((math.ceil(quota) for quota in _quotas(root) if quota > 0), default=None)


def _quotas(root: Path) -> Iterator[float]:
    try:
        memberships = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return
    for _, controllers, group in memberships:
        # Version 2 names no controllers.
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        # A container may see its own group as the top, under the host's name for it.
        own = Path(group.lstrip("/"))
        for place in (own, *own.parents):
            folder = root / "sys/fs/cgroup" / controllers / place
            with suppress(OSError, ValueError):  # No limit is written as "max", or as -1.
                quota, period = map(int, " ".join((folder / file).read_text() for file in files).split())
                yield quota / period
