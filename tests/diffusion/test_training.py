import json
from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from gust_train.diffusion import training
from gust_train.diffusion.run import RECORD, Run
from gust_train.diffusion.training import steps_per_minute, train
from gust_train.progress import silent

from .tiny import differing, finish, pretrained, trainer_for

USUAL_SECONDS = training.CHECKPOINT_SECONDS


class PowerCutError(Exception):
    pass


def run_in(folder):
    return Run(folder, {"data": "bands"}, None)


def curves_of(folder):
    curves = json.loads((run_in(folder).folder / RECORD).read_bytes())["curves"]
    return [(point["step"], point["loss"], point["learning_rate"]) for point in curves]


def interrupt(trainer, folder, step):
    """Stop at the worst moment: the step's record is written, and its checkpoint is not."""
    run = run_in(folder)
    save = run.save_checkpoint

    def save_or_fail(tensors, **fields):
        if trainer.step == step:
            run.update(**fields)
            raise PowerCutError
        save(tensors, **fields)

    run.save_checkpoint = save_or_fail
    with pytest.raises(PowerCutError):
        train(trainer, run, "Training", silent)


@pytest.fixture(autouse=True)
def checkpoint_every_step(monkeypatch):
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)


@pytest.mark.parametrize(
    ("objective", "rank", "changes"),
    [
        ("logits", 0, {"code_only_share": 0.4, "warmup_share": 0.2}),
        ("logits", 0, {"optimizer": "muon", "cooldown_share": 0.8}),
        ("noise", 0, {"decays": 3, "freeze": "blocks:1"}),
        ("noise", 2, {"freeze": "lora"}),
    ],
)
def test_a_resumed_run_ends_bit_identical_with_the_same_curves(tmp_path, objective, rank, changes):
    start = pretrained(objective, adapter_rank=rank)
    whole, first, second, resumed = (trainer_for(start, steps=5, **changes) for _ in range(4))
    points = [(step, *whole.advance().values()) for step in range(1, 6)]
    interrupt(first, tmp_path, 2)
    interrupt(second, tmp_path, 4)
    reported = []
    averaged = train(resumed, run_in(tmp_path), "Training", lambda *report: reported.append(report))
    assert reported == [("Training", 4, 5), ("Training", 5, 5)]
    assert not differing(whole.state(), resumed.state())
    assert not differing(whole.averaged, averaged)
    assert curves_of(tmp_path) == points


def test_a_long_runs_curve_holds_mean_losses_even_when_resumed_between_points(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_CURVE_POINTS", 2)
    start = pretrained("noise")
    interrupt(trainer_for(start), tmp_path, 6)
    train(trainer_for(start), run_in(tmp_path), "Training", silent)
    steps, losses, _ = zip(*curves_of(tmp_path), strict=True)
    assert steps == (3, 6)
    np.testing.assert_allclose(losses, np.reshape(finish(trainer_for(start)), (2, 3)).mean(axis=1), rtol=1e-12)


def test_a_finished_run_keeps_its_picture_and_trains_no_further(tmp_path):
    first, again = (trainer_for(pretrained("noise"), steps=1) for _ in range(2))
    changes = []
    run = Run(tmp_path, {"data": "bands"}, changes.append)
    train(first, run, "Training", silent)
    assert set(changes) == {run.folder}
    with Image.open(run.folder / "samples-0000001.png") as picture:
        tiles = np.asarray(picture).reshape(3, 36, 6, 36)
    assert (tiles[:2] == 255).sum(axis=(1, 3)).tolist() == [[9 * 32] * 6, [13 * 32] * 6]
    again.source = None
    assert not differing(train(again, run_in(tmp_path), "Training", silent), first.averaged)
    assert run_in(tmp_path).record["id"] == run.record["id"]


@pytest.mark.parametrize("seconds", [0.9, 4, 9, 14])
def test_no_more_than_15_seconds_of_steps_are_ever_unsaved(tmp_path, monkeypatch, seconds):
    trainer, clock, saved = trainer_for(pretrained("noise"), steps=int(20 // seconds) + 2), SimpleNamespace(now=0), []
    advance = trainer.advance

    def slowly():
        clock.now += seconds
        return advance()

    trainer.advance = slowly
    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", USUAL_SECONDS)
    monkeypatch.setattr(training, "time", SimpleNamespace(monotonic=lambda: clock.now, time=lambda: clock.now))
    train(trainer, Run(tmp_path, {}, lambda _: saved.append(clock.now)), "Training", silent)
    assert max(np.diff(saved)) <= 15 and saved[-1] == clock.now


def test_only_equal_parameters_share_a_folder(tmp_path):
    first, reordered, other = (
        Run(tmp_path, parameters, None).folder for parameters in ({"a": 1, "b": 2}, {"b": 2, "a": 1}, {"a": 1, "b": 3})
    )
    assert first == reordered != other


@pytest.mark.parametrize("steps", [1, 100])
def test_speed_is_measured_on_a_copy(monkeypatch, steps):
    trainer, seconds, clock = trainer_for(pretrained("noise"), steps=steps), count(0.5, 0.5), SimpleNamespace(now=0)
    source = trainer.source

    def half_a_second_a_step(streams):
        clock.now = next(seconds)
        return source(streams)

    trainer.source = half_a_second_a_step
    monkeypatch.setattr(training, "time", SimpleNamespace(monotonic=lambda: clock.now))
    assert steps_per_minute(trainer) == 120
    assert trainer.step == 0
    assert not differing(trainer.current, pretrained("noise"))
