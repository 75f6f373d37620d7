import numpy as np
import pytest
import torch

import gust_train as gust
from gust_train.diffusion.batches import StoredCells, in_views
from gust_train.diffusion.trimming import fit_trim
from gust_train.randomness import Streams
from gust_train.synthesis.fields import window_blur

CPU = torch.device("cpu")
DESIGNS = gust.designs(6, seed=4)


class NoisyEdges:
    """A sampler whose edge lies `bias` pixels out, with pixel noise of `noise / sharpness`."""

    def __init__(self, bias, noise):
        self.bias, self.noise = bias, noise

    def sample(self, designs, streams, evaluations, sharpness):
        field = window_blur(designs.field, 1.0, designs.margin).float()
        return field + self.bias + self.noise / sharpness * streams.normal("noise", *designs.shape) > 0


def test_the_trim_undoes_a_known_bias_and_excess_of_noise():
    design = np.arange(180) // 30
    designs = StoredCells(gust.CellSet(DESIGNS.nominal), CPU).designs[torch.from_numpy(design)]
    real = NoisyEdges(0, 0.5).sample(designs, Streams.named(["real"], CPU).at(torch.arange(180)), 6, 1)
    trim = fit_trim(NoisyEdges(0.1, 0.8), StoredCells(gust.CellSet(DESIGNS.nominal, real, design), CPU), 6, seed=0)
    assert trim.sharpness == pytest.approx(1.6, rel=0.08)
    assert trim.offset == pytest.approx(-0.1, abs=0.025)


def test_a_view_turns_design_and_cell_together_and_is_labelled():
    design = np.random.default_rng(0).random((1, 32, 32)) < 0.5
    source = in_views(StoredCells(gust.CellSet(design, design), CPU), 8)
    batch = source(Streams.named(["views"], CPU).at(torch.arange(200)))
    assert torch.equal(batch.designs.cells(), batch.cells)
    pictures = {(int(view), cell.numpy().tobytes()) for view, cell in zip(batch.views, batch.cells, strict=True)}
    assert len(pictures) == len({picture for _, picture in pictures}) == 8
    assert (0, design[0].tobytes()) in pictures
