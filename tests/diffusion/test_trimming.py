import numpy as np
import pytest
import torch

import gust_train as gust
from gust_train.diffusion.batches import StoredCells, in_views
from gust_train.diffusion.denoiser import UNTRIMMED
from gust_train.diffusion.sampling import sample_cells
from gust_train.diffusion.trimming import fit_trim
from gust_train.randomness import Streams
from gust_train.synthesis.fields import window_blur

CPU = torch.device("cpu")
DESIGNS = gust.designs(6, seed=4)


class NoisyEdges:
    """A sampler whose edge lies `bias` pixels out, with pixel noise of `noise / sharpness`."""

    def __init__(self, bias, noise):
        self.bias, self.noise = bias, noise

    def sample(self, designs, streams, evaluations, trim):
        field = window_blur(designs.field, 1.0, designs.margin).float()
        return field + self.bias + self.noise / trim.sharpness * streams.normal("noise", *designs.shape) > 0


def test_the_trim_undoes_a_known_bias_and_excess_of_noise():
    design = np.arange(180) // 30
    designs = StoredCells(gust.CellSet(DESIGNS.nominal), CPU).designs[torch.from_numpy(design)]
    real = NoisyEdges(0, 0.5).sample(designs, Streams.named(["real"], CPU).at(torch.arange(180)), 6, UNTRIMMED)
    trim = fit_trim(NoisyEdges(0.1, 0.8), StoredCells(gust.CellSet(DESIGNS.nominal, real, design), CPU), 6, seed=0)
    assert trim.sharpness == pytest.approx(1.6, rel=0.08)
    assert trim.offset == pytest.approx(-0.1, abs=0.025)
    assert trim.boldness == 1


class Porous:
    """A sampler that empties single pixels deep in the solid, at a rate."""

    def __init__(self, rate):
        self.rate = rate

    def sample(self, designs, streams, evaluations, trim):
        deep = designs.window(designs.field) > 3
        return designs.cells() & ~(deep & (streams.uniform("pores", *designs.shape) < self.rate))


@pytest.mark.parametrize(("rate", "kept"), [(0.004, 0.25), (0.0005, 1)])
def test_the_trim_thins_pores_to_the_real_rate_and_adds_none(rate, kept):
    design = np.arange(180) // 30
    designs = StoredCells(gust.CellSet(DESIGNS.nominal), CPU).designs[torch.from_numpy(design)]
    real, fresh = (Streams.named([name], CPU).at(torch.arange(180)) for name in ("real", "fresh"))
    cells = Porous(0.001).sample(designs, real, 6, UNTRIMMED)
    trim = fit_trim(Porous(rate), StoredCells(gust.CellSet(DESIGNS.nominal, cells, design), CPU), 6, seed=0)
    thinned, raw = (
        sample_cells(Porous(rate), designs, fresh, 6, each) != designs.cells() for each in (trim, UNTRIMMED)
    )
    assert thinned.sum() / raw.sum() == pytest.approx(kept, abs=0.06)


def test_a_view_turns_design_and_cell_together_and_is_labelled():
    design = np.random.default_rng(0).random((1, 32, 32)) < 0.5
    source = in_views(StoredCells(gust.CellSet(design, design), CPU), 8)
    batch = source(Streams.named(["views"], CPU).at(torch.arange(200)))
    assert torch.equal(batch.designs.cells(), batch.cells)
    pictures = {(int(view), cell.numpy().tobytes()) for view, cell in zip(batch.views, batch.cells, strict=True)}
    assert len(pictures) == len({picture for _, picture in pictures}) == 8
    assert (0, design[0].tobytes()) in pictures


class Chipped:
    """A sampler that takes a square out of some cells, more often the bolder it is."""

    def __init__(self, rate):
        self.rate = rate

    def sample(self, designs, streams, evaluations, trim):
        struck = streams.uniform("struck") < self.rate * trim.boldness**5
        cells = designs.cells()
        cells[struck, 20:28, 20:28] = False
        return cells


@pytest.mark.parametrize("rate", [0.05, 0.2])
def test_the_trim_brings_gross_defects_to_the_real_rate(rate):
    design, plate = np.zeros(1000, int), np.pad(np.ones((1, 48, 48)), ((0, 0), (8, 8), (8, 8)))
    real = plate.repeat(1000, 0)
    real[::10, 20:28, 20:28] = 0
    trim = fit_trim(Chipped(rate), StoredCells(gust.CellSet(plate, real, design), CPU), 6, seed=0)
    assert rate * trim.boldness**5 == pytest.approx(0.1, abs=0.02)
