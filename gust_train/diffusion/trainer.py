"""The state of one training run, and the step that advances it."""

import copy
import math
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import torch
from torch import Tensor

from gust_train.devices import can_compile, mixed_precision
from gust_train.diffusion.batches import BatchSource, FreshCells
from gust_train.diffusion.denoiser import Batch, Denoiser
from gust_train.diffusion.freezing import parse_freeze
from gust_train.diffusion.optimizers import build_optimizers, rate_factor
from gust_train.diffusion.settings import CODES, Schedule
from gust_train.models.folder import tensors_under
from gust_train.native.allocator import keep_freed_memory
from gust_train.randomness import Streams
from gust_train.threads import even_parts, side_by_side

# With fewer cells a thread spends more time on the weights than on them.
_LEAST_SHARE = 4
# A cell of a smaller lot costs up to twice as much.
_FRESH_CELLS_AT_ONCE = 96
# Only a long training wins back the time that compiling takes.
_LEAST_STEPS_TO_COMPILE = 2000


def _laid_out_as(weight: Tensor, values: Tensor) -> Tensor:
    """Fused Adam walks memory in order, so gradients and moments must lie as the weight does."""
    return torch.empty_like(weight).copy_(values)


class Trainer:
    """Works on copies of the denoiser. All randomness follows from the seed and the step, so none is stored."""

    def __init__(self, start: Denoiser, source: BatchSource, schedule: Schedule) -> None:
        keep_freed_memory()
        self.source, self.schedule, self.step = source, schedule, 0
        self.current, self.averaged = copy.deepcopy(start), copy.deepcopy(start).requires_grad_(False)
        freeze = parse_freeze(schedule.freeze, start.architecture)
        self.current.requires_grad_(False)
        self.trained = {name: weight for name, weight in self.current.named_parameters() if not freeze.holds(name)}
        self.optimizers = build_optimizers(self.trained, schedule)
        self.device = next(start.parameters()).device
        self._made: dict[tuple[int, int], tuple[range, Batch]] = {}
        if schedule.steps >= _LEAST_STEPS_TO_COMPILE and can_compile(self.device):
            self.current.compile()

    def advance(self) -> dict[str, float]:
        """Take one step, and return its loss and learning rate."""
        schedule, factor = self.schedule, rate_factor(self.step, self.schedule)
        code_only = "code" in self.trained and self.step < int(schedule.code_only_share * schedule.steps)
        for name, weight in self.trained.items():
            weight.requires_grad_(name in CODES or not code_only).grad = None
        loss = self._backward()
        if not loss.isfinite():
            raise FloatingPointError(f"The loss is {loss.item()} at step {self.step + 1}: training has diverged.")
        if schedule.gradient_limit is not None:
            torch.nn.utils.clip_grad_norm_(self.trained.values(), schedule.gradient_limit, foreach=True)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = factor * group["peak"]
            optimizer.step()
        self.step += 1
        self._average()
        return {"loss": loss.item(), "learning_rate": factor * schedule.learning_rate}

    def _backward(self) -> Tensor:
        """The loss of this step's batch. Its gradient is left on the weights."""
        weights = [weight for weight in self.trained.values() if weight.requires_grad]

        def share(part: slice) -> tuple[Tensor, ...]:
            loss = self._loss_of_share(self.current.loss, part)
            return loss.detach(), *torch.autograd.grad(loss, weights, allow_unused=True)

        threads = min(torch.get_num_threads(), self.schedule.batch // _LEAST_SHARE) if self.device.type == "cpu" else 1
        shares = side_by_side(share, even_parts(self.schedule.batch, max(threads, 1)))
        losses, *slopes = zip(*shares, strict=True)
        for weight, own in zip(weights, slopes, strict=True):
            weight.grad = None if own[0] is None else _laid_out_as(weight, reduce(torch.add, own))
        return reduce(torch.add, losses)

    def _loss_of_share(self, loss: Callable[[Batch, Streams], Tensor], part: slice) -> Tensor:
        """What these cells add to the loss of the batch. How a batch is shared out changes only rounding."""
        streams, whole = self._streams(range(self.step, self.step + 1), part), self.schedule.batch
        batch = replace(self._batch(part), place=(part.start, whole))
        with mixed_precision(self.device):
            return loss(batch, streams.fork("loss")) * (len(streams) / whole)

    def _batch(self, part: slice) -> Batch:
        """Fresh cells are made for a few steps at once. The same steps go together after resuming."""
        size = part.stop - part.start
        together = math.ceil(_FRESH_CELLS_AT_ONCE / size) if isinstance(self.source, FreshCells) else 1
        place, key = self.step % together, (part.start, part.stop)
        steps = range(self.step - place, max(min(self.step - place + together, self.schedule.steps), self.step + 1))
        if not place or key not in self._made or self._made[key][0] != steps:
            self._made[key] = steps, self.source(self._streams(steps, part).fork("batch"))
        return self._made[key][1][place * size : (place + 1) * size]

    def _streams(self, steps: range, part: slice) -> Streams:
        numbers = torch.tensor(steps)[:, None] * self.schedule.batch + torch.arange(part.start, part.stop)
        return Streams.named([f"training {self.schedule.seed}"], self.device).at(numbers.flatten().to(self.device))

    @torch.no_grad()
    def _average(self) -> None:
        # A power law in the step (Karras et al., 2024) has no time scale, so it suits runs of any length.
        power = self.schedule.average_power
        kept = 0.0 if power is None else (1 - 1 / self.step) ** (power + 1)
        averages = dict(self.averaged.named_parameters())
        for name, weight in self.trained.items():
            averages[name].lerp_(weight, 1 - kept)

    def state(self) -> dict[str, Tensor]:
        tensors = {"step": torch.tensor(self.step)}
        for prefix, denoiser in (("current", self.current), ("averaged", self.averaged)):
            tensors |= {f"{prefix}/{name}": value for name, value in denoiser.state_dict().items()}
        for name, weight in self.trained.items():
            for optimizer in self.optimizers:
                tensors |= {f"optimizer/{name}/{key}": value for key, value in optimizer.state.get(weight, {}).items()}
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        self.step = int(tensors["step"])
        self.current.load_state_dict(tensors_under("current/", tensors))
        self.averaged.load_state_dict(tensors_under("averaged/", tensors))
        owners = {weight: each for each in self.optimizers for group in each.param_groups for weight in group["params"]}
        for name, weight in self.trained.items():
            owners[weight].state[weight] = {
                key: _laid_out_as(weight, value) if value.ndim else value.to(self.device, copy=True)
                for key, value in tensors_under(f"optimizer/{name}/", tensors).items()
            }
