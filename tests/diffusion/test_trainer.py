from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from gust_train.diffusion.batches import FreshCells
from gust_train.diffusion.recipes import DEFAULT
from gust_train.diffusion.trainer import Trainer
from gust_train.synthesis.family import TRAITS

from .tiny import CPU, SCHEDULE, differing, finish, pretrained, thickened_bands, trainer_for


def flat(denoiser):
    return parameters_to_vector(weight.detach().contiguous() for weight in denoiser.parameters()).numpy()


def test_the_average_weighs_steps_by_a_power_law_and_forgets_the_start():
    trainer, history = trainer_for(pretrained("noise"), average_power=2), []
    for _ in range(6):
        trainer.advance()
        history.append(flat(trainer.current))
    weights = np.diff(np.linspace(0, 1, 7) ** 3)
    np.testing.assert_allclose(flat(trainer.averaged), weights @ np.array(history), atol=1e-6)


@pytest.mark.parametrize("schedule", [DEFAULT.pretraining, DEFAULT.finetuning])
def test_the_average_follows_a_short_run(schedule):
    start = pretrained("noise")
    trainer = trainer_for(start, steps=10, average_power=schedule.average_power)
    finish(trainer)
    lag, travelled = (np.linalg.norm(flat(each) - flat(trainer.current)) for each in (trainer.averaged, start))
    assert 0 < lag < 0.15 * travelled


def test_without_a_power_the_last_weights_are_kept():
    trainer = trainer_for(pretrained("noise"), steps=2, average_power=None)
    finish(trainer)
    assert not differing(trainer.current, trainer.averaged)


def test_the_code_moves_alone_at_first_and_the_start_never_does():
    start = pretrained("logits")
    trainer = trainer_for(start, steps=2, code_only_share=0.5, optimizer="muon")
    trainer.advance()
    assert differing(start, trainer.current) == differing(start, trainer.averaged) == {"code"}
    # Adam's first step has the size of its rate.
    np.testing.assert_allclose((trainer.current.code - start.code).detach().abs(), 0.02, rtol=1e-3)
    trainer.advance()
    assert differing(start, trainer.current) == set(start.state_dict())
    assert not differing(start, pretrained("logits"))


def test_every_step_and_seed_gets_new_samples():
    keys = []

    def source(streams):
        keys.extend(streams.keys.tolist())
        return thickened_bands(streams)

    for seed in (0, 1):
        trainer = trainer_for(pretrained("noise"), steps=2, seed=seed)
        trainer.source = source
        finish(trainer)
    assert len(set(keys)) == 2 * 2 * SCHEDULE.batch


def test_gradients_are_limited():
    trainer = trainer_for(pretrained("noise"), gradient_limit=1e-3)
    trainer.advance()
    norm = torch.nn.utils.get_total_norm([weight.grad for weight in trainer.current.parameters()])
    assert norm.item() == pytest.approx(1e-3, rel=1e-3)


def test_divergence_stops_training_before_it_reaches_the_weights():
    start = pretrained("noise")
    start.noise_net.head.bias.data.fill_(torch.inf)
    trainer = Trainer(start, thickened_bands, SCHEDULE)
    with pytest.raises(FloatingPointError, match="step 1: training has diverged"):
        trainer.advance()
    assert not differing(start, trainer.current)


def test_fresh_cells_made_for_several_steps_are_each_steps_own_also_after_resuming():
    start, source = pretrained("logits", code_size=len(TRAITS)), FreshCells(4, 32, 0, CPU)
    schedule = replace(SCHEDULE, steps=5, batch=32)
    together, stopped, resumed = (Trainer(start, source, schedule) for _ in range(3))
    losses = finish(together)
    assert losses == pytest.approx(finish(Trainer(start, source.__call__, schedule)), rel=1e-3)
    stopped.advance()
    resumed.restore(stopped.state())
    assert finish(resumed) == losses[1:]
