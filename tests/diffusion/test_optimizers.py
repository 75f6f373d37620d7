from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from gust_train.diffusion.optimizers import Muon, build_optimizers, orthogonalized, rate_factor

from .tiny import SCHEDULE, pretrained, streams_for


def quintic_of_singular_values(matrix):
    left, values, right = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
    for _ in range(5):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    return left * values @ right


@pytest.mark.parametrize("shape", [(8, 72), (40, 12)])
def test_orthogonalizing_keeps_singular_vectors_and_brings_values_near_one(shape):
    matrix = 100 * streams_for(1).normal("matrix", *shape)[0]
    left, _, right = np.linalg.svd(matrix.numpy(), full_matrices=False)
    core = left.T @ orthogonalized(matrix[None])[0].numpy() @ right.T
    assert (abs(np.diag(core) - 0.94) < 0.3).all()
    assert abs(core - np.diag(np.diag(core))).max() < 0.05


def test_a_gradient_of_zero_stays_zero():
    assert not orthogonalized(torch.zeros(1, 3, 4)).any()


def test_muon_matches_a_plain_reference():
    start, *gradients = streams_for(4).normal("values", 4, 2, 3, 3)
    weight, idle = nn.Parameter(start.clone(memory_format=torch.channels_last)), nn.Parameter(start.clone())
    muon = Muon([weight, idle])
    muon.param_groups[0]["lr"] = 0.1
    expected, velocity = start.numpy().reshape(4, 18), 0
    for weight.grad in gradients:
        muon.step()
        gradient = weight.grad.numpy().reshape(4, 18)
        velocity = 0.9 * velocity + gradient
        update = 0.2 * 18**0.5 * quintic_of_singular_values(gradient + 0.9 * velocity)
        expected = expected - 0.1 * (0.08 * expected + update)
    np.testing.assert_allclose(weight.detach().reshape(4, 18), expected, atol=1e-4)
    assert torch.equal(idle, start)


def test_each_weight_has_one_optimizer_and_its_own_peak_rate():
    weights = dict(pretrained("logits").named_parameters())
    names = {weight: name for name, weight in weights.items()}
    owners = [
        (names[weight], (type(optimizer), group["peak"]))
        for optimizer in build_optimizers(weights, replace(SCHEDULE, optimizer="muon"))
        for group in optimizer.param_groups
        for weight in group["params"]
    ]
    assert sorted(name for name, _ in owners) == sorted(weights)
    assert {
        ("code", (torch.optim.Adam, 0.02)),
        ("noise_net.head.weight", (torch.optim.Adam, 0.01)),
        ("noise_net.stem.bias", (torch.optim.Adam, 0.01)),
        ("noise_net.stem.weight", (Muon, 0.01)),
    } <= set(owners)


def test_the_rate_warms_up_after_the_code_has_settled_and_cools_down():
    schedule = replace(SCHEDULE, steps=10, code_only_share=0.2, warmup_share=0.2, cooldown_share=0.3)
    factors = [rate_factor(step, schedule) for step in range(10)]
    assert factors == pytest.approx([1, 1, 1 / 3, 2 / 3, 1, 1, 1, 3 / 4, 2 / 4, 1 / 4])
