"""Simple designs, and a way to run one operator on them."""

import numpy as np
import torch

from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.operators import OPERATORS

CPU = torch.device("cpu")
ROWS, COLUMNS = np.mgrid[:32, :32]
RADIUS = np.hypot(ROWS - 15.5, COLUMNS - 15.5)
BAND = abs(ROWS - 15.5) < 6
CROSS = (abs(ROWS - 15.5) < 3) | (abs(COLUMNS - 15.5) < 4)
LOPSIDED = CROSS | (np.hypot(ROWS - 9, COLUMNS - 22) < 5)


def streams_for(count, name="test"):
    return Streams.named([name], CPU).at(torch.arange(count))


def draws_for(count):
    return Draws(streams_for(count), streams_for(count, "blocks"))


def canvas_of(design, copies=1, **options):
    return Canvas.around(design[None], CPU, **options)[torch.zeros(copies, dtype=torch.int64)]


def canvas_with(field, copies=1):
    """From a formula of the rows and columns, counted from the window's centre."""
    values = field(*(np.mgrid[-16:48, -16:48] - 15.5))
    return Canvas(torch.tensor(values, dtype=torch.float32).repeat(copies, 1, 1))


def operate(name, canvas, **given):
    count, operator = len(canvas.field), OPERATORS[name]
    values = {key: parameter.default for key, parameter in operator.parameters.items()} | given
    tensors = {key: torch.ones(count) * torch.as_tensor(value) for key, value in values.items()}
    return operator.function(canvas, draws_for(count), **tensors)


def window(canvas):
    return canvas.window(canvas.field).numpy()


def change(name, canvas, **given):
    return window(operate(name, canvas, **given)) - window(canvas)
