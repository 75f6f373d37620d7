"""Sharing torch's threads among independent pieces of work.

A thread that has a piece to itself never waits for another, so it beats torch's own sharing of each operation,
above all on a busy machine. Modes such as `torch.no_grad` belong to a thread, so the work has to set its own.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Worker(threading.local):
    stops: tuple[threading.Event, ...] = ()
    """One for each pool that this thread works for, directly or not."""


_worker = _Worker()


def even_parts(total: int, count: int) -> list[slice]:
    """`count` slices of `total` items, or fewer if some would be empty."""
    count = min(count, total)
    return [slice(total * index // count, total * (index + 1) // count) for index in range(count)]


def side_by_side(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The results in order. After a failure or Ctrl-C, the other pieces end at their next call of this."""
    threads = torch.get_num_threads()
    if threads == 1 or len(items) < 2:
        return [_unless_stopped(work, item) for item in items]
    # A few more workers than threads, rather than a last round in which some stand idle.
    workers = len(items) if len(items) < 2 * threads else threads
    with _pool(workers, max(threads // workers, 1)) as pool:
        futures = [pool.submit(_unless_stopped, work, item) for item in items]
        for future in wait(futures, return_when=FIRST_EXCEPTION).done:
            future.result()
        return [future.result() for future in futures]


def on_device(device: torch.device, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Side by side on a CPU. One thread fills a GPU, and Apple's must not be called from several."""
    return side_by_side(work, items) if device.type == "cpu" else [_unless_stopped(work, item) for item in items]


def one_ahead(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The results in order, each made while the caller is busy with the one before."""
    if len(items) < 2:
        yield from side_by_side(work, items)
        return
    with _pool(1, torch.get_num_threads()) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(_unless_stopped, work, item))
            if len(pending) > 1:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _unless_stopped(work: Callable[[Item], Result], item: Item) -> Result:
    if any(stop.is_set() for stop in _worker.stops):
        raise CancelledError
    return work(item)


@contextmanager
def _pool(workers: int, threads_each: int) -> Iterator[ThreadPoolExecutor]:
    own, stops = torch.get_num_threads(), (*_worker.stops, threading.Event())

    def join() -> None:
        _worker.stops = stops
        # A thread takes torch's default at its first use, which would undo the setting if it came later.
        torch.get_num_threads()
        torch.set_num_threads(threads_each)

    pool = ThreadPoolExecutor(workers, initializer=join)
    try:
        yield pool
    finally:
        stops[-1].set()
        pool.shutdown(cancel_futures=True)
        # The workers' setting has also become the default of threads that start later.
        torch.set_num_threads(own)
