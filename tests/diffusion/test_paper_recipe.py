from dataclasses import replace

import pytest
import torch
from torch import nn

from gust_train.diffusion.layers import Attention, Conv, Spade
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.optimizers import build_optimizers, rate_factor
from gust_train.diffusion.recipes import PAPER
from gust_train.diffusion.trainer import Trainer

from .tiny import BANDS, differing, finish, streams_for, thickened_bands


@torch.no_grad()
def test_the_network_has_what_the_paper_lists():
    denoiser, sides, inputs = build_denoiser(PAPER.architecture), [], []
    network = denoiser.noise_net
    for block in (*network.down, *network.up):
        parts = (block.attention, block.first, block.spade, block.embedding)
        assert [type(part) for part in parts] == [Attention, Conv, Spade, nn.Linear]
        block.register_forward_hook(lambda _, __, output: sides.append(output.shape[-1]))
    network.stem.register_forward_pre_hook(lambda _, given: inputs.extend(given))
    denoiser.loss(batch := thickened_bands(streams_for(1)), streams_for(1))
    assert sides == [32, 16, 8, 4, 2, 2, 4, 8, 16, 32]
    assert torch.equal(inputs[0][:, 1] > 0, batch.designs.cells())
    compress, _, expand = network.bottleneck
    assert compress.kernel_size == expand.kernel_size == (1, 1)
    assert compress.out_channels < compress.in_channels


@pytest.mark.parametrize(
    ("schedule", "steps", "interval"), [(PAPER.pretraining, 180_000, 5000), (PAPER.finetuning, 38_400, 960)]
)
def test_adam_runs_at_the_papers_rates(schedule, steps, interval):
    assert (schedule.steps, schedule.batch) == (steps, 64)
    for falls, start in enumerate(range(0, steps, interval)):
        for step in (start, start + interval - 1):
            assert schedule.learning_rate * rate_factor(step, schedule) == pytest.approx(8e-4 * 0.9**falls)
    assert schedule.learning_rate * rate_factor(steps - 1, replace(schedule, decays=100)) == pytest.approx(1e-6)
    (adam,) = build_optimizers({"weight": nn.Parameter(torch.zeros(2, 2, 3, 3))}, schedule)
    assert (type(adam), adam.defaults["betas"]) == (torch.optim.Adam, (0.9, 0.999))


def test_a_narrow_copy_trains_every_layer_and_samples():
    start = build_denoiser(replace(PAPER.architecture, widths=(8,) * 5, norm_groups=2, spade_hidden=4, embedding=8))
    schedule = replace(PAPER.pretraining, steps=12, batch=1, learning_rate=0.02, decays=2)
    trainer, streams = Trainer(start, thickened_bands, schedule), streams_for(2)
    finish(trainer)
    assert differing(start, trainer.averaged) == set(start.state_dict())
    with torch.no_grad():
        before, after = (each.loss(thickened_bands(streams), streams) for each in (start, trainer.averaged))
    assert after < 0.8 * before
    cell = trainer.averaged.sample(BANDS[:1], streams[:1], 3)
    assert (cell.shape, cell.dtype) == ((1, 32, 32), torch.bool)
    assert 0 < cell.float().mean() < 1
