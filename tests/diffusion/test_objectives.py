import numpy as np
import pytest
import torch

from gust_train.diffusion.logits import design_channels
from gust_train.diffusion.networks import build_denoiser
from gust_train.diffusion.noise import SIGNAL_SHARES
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.fields import per_cell

from .tiny import ARCHITECTURES, BANDS, CPU, finish, pretrained, streams_for, thickened_bands, trainer_for


@pytest.mark.parametrize("objective", ARCHITECTURES)
@torch.no_grad()
def test_a_sample_does_not_depend_on_its_batch(objective):
    denoiser, streams = pretrained(objective), streams_for(3)
    assert torch.equal(denoiser.sample(BANDS[:3], streams, 4)[2:], denoiser.sample(BANDS[2:3], streams[2:], 4))


@pytest.mark.parametrize("objective", ARCHITECTURES)
@torch.no_grad()
def test_a_network_samples_any_multiple_of_its_stride(objective):
    denoiser = pretrained(objective)
    shape = (denoiser.architecture.stride, 128)
    assert denoiser.sample(Canvas.around(np.ones((1, *shape)), CPU), streams_for(1), 2).shape == (1, *shape)


def test_the_default_objective_learns_a_process():
    trainer = trainer_for(build_denoiser(ARCHITECTURES["logits"]), steps=80, batch=4)
    batch = thickened_bands(streams_for(8))

    def wrong_share():
        return (trainer.averaged.sample(batch.designs, streams_for(8), 6) != batch.cells).float().mean()

    assert wrong_share() > 0.1
    finish(trainer)
    assert wrong_share() < 0.01


@torch.no_grad()
def test_the_context_starts_from_the_expectation_at_zero_signal():
    denoiser = pretrained("logits")
    expected, noise = denoiser.expect(design_channels(BANDS[:1])), streams_for(1).normal("noise", 32, 32)
    weak, strong = (denoiser.context(expected, noise, torch.tensor([signal])) for signal in (1e-4, 1.0))
    assert (weak - expected.context).abs().max() < 0.01 < (strong - expected.context).abs().max()


def test_the_noise_schedule_is_that_of_ddpm():
    assert len(SIGNAL_SHARES) == 1000
    assert SIGNAL_SHARES[[0, -1]].tolist() == pytest.approx([0.9999, 4.0358e-5], rel=1e-4)


def test_an_exact_noise_predictor_has_no_loss_and_samples_the_truth(monkeypatch):
    denoiser, streams = pretrained("noise"), streams_for(16)
    batch = thickened_bands(streams)

    def exact(noisy, design, time, modulations):
        share = per_cell(SIGNAL_SHARES[time.long()]).float()
        return (noisy - share.sqrt() * (2 * batch.cells - 1)) / (1 - share).sqrt()

    monkeypatch.setattr(denoiser, "forward", exact)
    assert denoiser.loss(batch, streams) < 1e-5
    assert torch.equal(denoiser.sample(batch.designs, streams, 7), batch.cells)
    monkeypatch.setattr(denoiser, "forward", lambda *inputs: exact(*inputs) + 3)
    assert denoiser.loss(batch, streams).item() == pytest.approx(3, abs=1e-4)
