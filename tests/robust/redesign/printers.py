"""A quick model with known errors, which is also its own true process."""

import numpy as np
import torch

import gust_train as gust
from gust_train.geometry.distance import signed_distance
from gust_train.mechanics.properties import PROPERTIES
from gust_train.models.card import Calibration, ModelCard

SIDE = 32
_AWAY = np.abs(np.arange(SIDE) + 0.5 - SIDE / 2)
GRID = (np.minimum(_AWAY[:, None], _AWAY) < 4).astype(np.uint8)
PLATE = (np.hypot(_AWAY[:, None], _AWAY) > 12).astype(np.uint8)


class Printer(gust.Model):
    """Grows edges by a known mean, in pixels. A share of its cells has a square hole at a random place."""

    def __init__(self, growth=0.0, scatter=0.3, holed=0.0, finest=2, patches=8):
        calibration = Calibration(
            errors=dict.fromkeys(PROPERTIES, 0.0),
            thinnest_strut=finest,
            narrowest_gap=finest,
            shared=None,
            verification=None,
        )
        super().__init__(ModelCard(kind="test", resolution=SIDE, calibration=calibration), torch.device("cpu"))
        self.growth, self.scatter, self.holed, self.patches = growth, scatter, holed, patches

    def tensors(self):
        return {}

    def draw(self, designs, design, streams):
        noise = np.kron(
            streams.normal("edge", self.patches, self.patches).numpy(), np.ones((SIDE // self.patches,) * 2)
        )
        cells = signed_distance(designs.nominal)[design] + self.growth + self.scatter * noise > 0
        rows, columns = ((np.arange(SIDE) - streams.integers(axis, SIDE).numpy()[:, None]) % SIDE < 9 for axis in "yx")
        struck = streams.uniform("struck").numpy() < self.holed
        return (cells & ~(rows[:, :, None] & columns[:, None] & struck[:, None, None])).astype(np.uint8)

    def made(self, design, count=400):
        """The properties of cells from noise that no command used."""
        return gust.homogenize(gust.sample(self, design, count, seed=77))
