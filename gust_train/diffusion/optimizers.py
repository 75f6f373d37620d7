"""Optimizers, and the learning rate at each step."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from gust_train.diffusion.settings import CODES, Schedule


def orthogonalized(matrices: Tensor) -> Tensor:
    """A stack of matrices with their singular values brought near 1, by the Newton-Schulz iteration of Muon.

    Each round multiplies a matrix by a polynomial of its small Gram matrix, so the rounds are run on that alone.
    """
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalized(matrices.mT).mT
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)

    def polynomial(gram: Tensor) -> Tensor:
        values = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        values.diagonal(dim1=1, dim2=2).add_(3.4445)
        return values

    gram = matrices @ matrices.mT
    product = factor = polynomial(gram)
    for _ in range(4):
        gram = factor @ gram @ factor
        factor = polynomial(gram)
        product = factor @ product
    return product @ matrices


class Muon(torch.optim.Optimizer):
    """Orthogonalized momentum (Jordan et al., 2024) for convolutions, which torch's own Muon refuses.

    Updates are scaled to the size of Adam's, so that one learning rate serves both.
    """

    def __init__(self, weights: list[nn.Parameter], momentum: float = 0.9, weight_decay: float = 0.08) -> None:
        super().__init__(weights, {"lr": 0.0, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            alike = defaultdict(list)
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                alike[weight.shape].append(weight)
            for weights in alike.values():
                directions = torch.stack([self._direction(weight, group["momentum"]) for weight in weights])
                updates = orthogonalized(directions.flatten(2))
                size = 0.2 * math.sqrt(max(updates.shape[1:]))
                for weight, update in zip(weights, updates.reshape(directions.shape), strict=True):
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(update.permute(0, 3, 1, 2), alpha=group["lr"] * size)

    def _direction(self, weight: Tensor, momentum: float) -> Tensor:
        """Nesterov's, with the inputs last, as they lie in memory."""
        assert weight.grad is not None
        if "velocity" not in self.state[weight]:
            self.state[weight]["velocity"] = torch.zeros_like(weight)
        velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - momentum)
        return weight.grad.lerp(velocity, momentum).permute(0, 2, 3, 1)


def build_optimizers(trained: dict[str, nn.Parameter], schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Each parameter group has its highest rate under the key `peak`."""
    hidden = {
        name: weight
        for name, weight in trained.items()
        if schedule.optimizer == "muon" and weight.ndim == 4 and ".head." not in name
    }
    others = [weight for name, weight in trained.items() if name not in hidden and name not in CODES]
    code = [weight for name, weight in trained.items() if name in CODES]
    groups: list[dict[str, Any]] = [{"params": others}, {"params": code, "peak": schedule.code_learning_rate}]
    betas = (0.9, 0.999) if schedule.decays else (0.9, 0.99)
    optimizers: list[torch.optim.Optimizer] = [torch.optim.Adam(groups, betas=betas, fused=True)]
    if hidden:
        optimizers.append(Muon(list(hidden.values())))
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group.setdefault("peak", schedule.learning_rate)
    return optimizers


def rate_factor(step: int, schedule: Schedule) -> float:
    """The learning rate of a step, counted from 0, over the peak rate."""
    steps, start = schedule.steps, int(schedule.code_only_share * schedule.steps)
    warming = (step - start + 1) / (schedule.warmup_share * steps + 1) if step >= start else 1
    cooling = (steps - step) / (schedule.cooldown_share * steps + 1)
    decayed = max(0.9 ** (step * schedule.decays // steps), schedule.lowest_rate / schedule.learning_rate)
    return min(1, warming, cooling) * decayed
