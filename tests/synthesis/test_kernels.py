"""Each fast path against the torch form that other devices run."""

from unittest import mock

import numpy as np
import pytest
import torch

from gust_train.synthesis import kernels
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.family import draw_codes, fabricate
from gust_train.synthesis.fields import gaussian_blur, redistanced
from gust_train.synthesis.operators import OPERATORS
from gust_train.synthesis.process import load_process

from .shapes import LOPSIDED, canvas_of, draws_for, streams_for


def both_ways(kernel, compute):
    with mock.patch.object(kernels, kernel, wraps=getattr(kernels, kernel)) as spy:
        fast = compute()
        assert spy.called
        spy.reset_mock()
        with mock.patch.object(kernels, "can_take", return_value=False):
            plain = compute()
        assert not spy.called
    return fast, plain


@pytest.mark.parametrize("periodic", [True, False])
@pytest.mark.parametrize(("shape", "margin"), [((40, 45), 6), ((7, 30), 0), ((3, 5), 1), ((2, 2), 0)])
def test_reading_anywhere(shape, margin, periodic):
    streams = streams_for(3)
    canvas = Canvas(streams.normal("field", *shape[::-1]).mT, margin, periodic)
    rows, columns = 60 * streams.normal("rows", 33, 1), 20 * streams.normal("columns", 33, 41)
    np.testing.assert_allclose(*both_ways("read", lambda: canvas.read(rows, columns)), atol=1e-4)
    down, right = 30 * streams.normal("down", *shape), 5 * streams.normal("right", 1, 1)
    np.testing.assert_allclose(*both_ways("read", lambda: canvas.displaced(down, right).field), atol=1e-4)


@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (9, 9)])
def test_reading_at_positions_that_are_no_numbers_stays_within_the_field(shape):
    positions = torch.tensor([torch.nan, torch.inf, -torch.inf, 1e30, -1e30, 0.5])
    among_others = torch.stack([torch.full(shape, value) for value in (0.0, 7.0, 0.0)])
    for periodic in (True, False):
        read = Canvas(among_others[1:2], 0, periodic).read(positions[None, :, None], positions)
        assert read.tolist() == [[[7.0] * 6] * 6]


def test_positions_for_another_number_of_cells_are_refused():
    with pytest.raises(ValueError, match="do not fit 2 fields"):
        canvas_of(LOPSIDED, 2).read(torch.zeros(3, 4, 4), torch.zeros(3, 4, 4))


def test_reading_keeps_its_gradient():
    canvas = Canvas(3 * torch.arange(8.0).expand(1, 8, 8), 0)
    columns = torch.full((1, 1, 1), 2.5, requires_grad=True)
    canvas.read(torch.ones(1, 1, 1), columns).sum().backward()
    assert columns.grad.item() == pytest.approx(3)


@pytest.mark.parametrize("shape", [(60, 70), (58, 58)])
def test_blurring(shape):
    values, across, down = streams_for(4).normal("values", *shape), [0.0, 0.4, 5, 2], [1.5, 0.1, 0.7, 5]
    for sigmas in ((across, down), ([1.3], [2.0])):
        fast, plain = both_ways("gaussian_blur", lambda given=sigmas: gaussian_blur(values, *map(torch.tensor, given)))
        np.testing.assert_allclose(fast, plain, atol=3e-6)


@pytest.mark.parametrize("reach", [1, 9, 60])
def test_redistancing(reach):
    field = gaussian_blur(streams_for(5).normal("field", 37, 50), torch.tensor([0.0, 2, 4, 4, 4]))
    field[3], field[4] = 1, (20 * field[4]).round()
    np.testing.assert_allclose(*both_ways("redistanced", lambda: redistanced(field, reach)), atol=1e-5)


def test_the_family_makes_the_same_cells():
    canvas, streams = canvas_of(LOPSIDED, 48), streams_for(48)
    fast, plain = both_ways("positive", lambda: fabricate(canvas, draw_codes(streams), streams))
    assert (fast != plain).sum() <= 2


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize("chance", [1, 0.5])
def test_dropping_the_margin_early_changes_no_window(name, chance):
    given = {key: min(max(1.5, kind.low), kind.high) for key, kind in OPERATORS[name].parameters.items()}
    given |= {key: {"low": 2, "high": 4} for key, kind in OPERATORS[name].parameters.items() if kind.is_whole}
    steps = [{"op": "misalign", "right": 2.5}, {"op": name, "chance": chance, **given}, {"op": "pores"}]
    process, canvas, draws = load_process({"steps": steps}), canvas_of(LOPSIDED, 6), draws_for(6)
    made = process.apply(canvas, draws, 1)
    for index, step in enumerate(process.steps):
        canvas = step.apply(canvas, draws.fork(index), 1)
    assert (made.margin, canvas.margin) == (0, 16)
    np.testing.assert_allclose(made.field, canvas.window(canvas.field), atol=1e-4)
