"""One training on several devices of a node, through torch's DDP.

The caller is rank 0, and keeps the loop, the checkpoints and the callbacks. The other ranks are processes that
run this module and only take steps. Each takes its share of every batch, so their number changes only rounding.
"""

import copy
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from gust_train.diffusion.batches import BatchSource
from gust_train.diffusion.denoiser import Batch, Denoiser
from gust_train.diffusion.settings import Schedule
from gust_train.diffusion.trainer import Trainer
from gust_train.randomness import Streams
from gust_train.threads import even_parts

_READY = b"ready\n"


@dataclass(frozen=True)
class Team:
    devices: list[torch.device]
    """One for each rank."""
    source: Callable[[torch.device], BatchSource]
    """Makes the same batches on another device. It has to be picklable."""


@dataclass(frozen=True)
class _Orders:
    team: Team
    start: Denoiser
    schedule: Schedule
    state: dict[str, Tensor] | None
    meeting: Path
    rank: int = 0


class _Loss(nn.Module):
    """DDP sees only what goes through `forward`."""

    def __init__(self, denoiser: Denoiser) -> None:
        super().__init__()
        self.denoiser = denoiser

    def forward(self, batch: Batch, streams: Streams) -> Tensor:
        return self.denoiser.loss(batch, streams)


class _Rank(Trainer):
    def __init__(self, start: Denoiser, source: BatchSource, schedule: Schedule) -> None:
        super().__init__(start, source, schedule)
        for weight in self.trained.values():
            weight.requires_grad_()
        # Both ways allow for weights without a gradient, as the process code is where batches bring their own.
        phased = schedule.code_only_share > 0
        self._shared = DistributedDataParallel(
            _Loss(self.current), find_unused_parameters=phased, static_graph=not phased
        )
        self._ranks = distributed.get_world_size()
        self._part = even_parts(schedule.batch, self._ranks)[distributed.get_rank()]

    def _backward(self) -> Tensor:
        loss = self._loss_of_share(self._shared, self._part)
        # DDP takes the mean over ranks, and their shares may differ in size.
        with warnings.catch_warnings():
            # It says so of 1 × 1 kernels, whose two layouts are the same bytes.
            warnings.filterwarnings("ignore", "Grad strides do not match")
            (loss * self._ranks).backward()
        distributed.all_reduce(total := loss.detach())
        return total


@contextmanager
def shared_trainer(
    team: Team, start: Denoiser, source: BatchSource, schedule: Schedule, state: dict[str, Tensor] | None
) -> Iterator[Trainer]:
    """Rank 0. The others start from `state`, so the caller has to restore that too."""
    with ExitStack() as stack:
        meeting = Path(stack.enter_context(tempfile.TemporaryDirectory()), "meeting")
        orders = _Orders(team, copy.deepcopy(start).cpu(), schedule, state, meeting)
        others = [stack.enter_context(_process()) for _ in team.devices[1:]]
        for rank, other in enumerate(others, 1):
            assert other.stdin
            with suppress(BrokenPipeError):
                pickle.dump(replace(orders, rank=rank), other.stdin)
                other.stdin.flush()
        # A rank that dies before the meeting would leave the rest waiting there.
        if not all(other.stdout and _READY in other.stdout for other in others):
            raise OSError("A training process could not start. To train on one device, name it with --device.")
        stack.enter_context(_joined(orders))
        try:
            yield _Rank(start, source, schedule)
        except RuntimeError as error:
            with suppress(subprocess.TimeoutExpired):
                others[0].wait(1)
            if any(other.poll() for other in others):
                raise OSError("A training process has died. The same command resumes from the checkpoint.") from error
            raise
        except BaseException:
            # Before the group is left, which the others would report as a failure of their own.
            for other in others:
                other.kill()
            raise


@contextmanager
def _process() -> Iterator[subprocess.Popen[bytes]]:
    # Not multiprocessing, which would run the caller's script again. In its own session it does not hear Ctrl-C.
    command = [sys.executable, "-P", "-c", f"from {__name__} import follow; follow()"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def _joined(orders: _Orders) -> Iterator[None]:
    device = orders.team.devices[orders.rank]
    if device.type == "cuda":
        torch.cuda.set_device(device)
    for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
        os.environ.setdefault(name, socket.if_indextoname(1))
    distributed.init_process_group(
        distributed.get_default_backend_for_device(device),
        init_method=orders.meeting.as_uri(),
        rank=orders.rank,
        world_size=len(orders.team.devices),
    )
    try:
        yield
    finally:
        distributed.destroy_process_group()


def follow() -> None:
    """The life of every rank but the first."""
    orders: _Orders = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_leader, daemon=True).start()
    device = orders.team.devices[orders.rank]
    source = orders.team.source(device)
    os.write(sys.stdout.fileno(), _READY)
    # Rank 0 meets a diverged loss at the same step, and reports it.
    with _joined(orders), suppress(FloatingPointError):
        trainer = _Rank(orders.start.to(device), source, orders.schedule)
        if orders.state is not None:
            trainer.restore(orders.state)
        while trainer.step < trainer.schedule.steps:
            trainer.advance()


def _end_with_leader() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)
