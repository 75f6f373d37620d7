"""Fitting a reshaping to how often each pixel of each design came out solid."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from gust_train.diffusion.distortion import distorted
from gust_train.diffusion.keeping import FORGETFUL, Keeper
from gust_train.diffusion.probit_regression import UNITS, ProbitRegression
from gust_train.diffusion.reshaping import Reshaping
from gust_train.diffusion.surroundings import SIZE, slopes, surroundings
from gust_train.geometry.cellset import CellSet
from gust_train.randomness import Streams
from gust_train.synthesis.canvas import Canvas
from gust_train.synthesis.fields import gradient
from gust_train.threads import side_by_side

# Fits from several starts and samples of pixels are averaged. They differ most where the cells say least.
_MEMBERS, _PIXELS = 3, 6000
# Neighbouring pixels err together, and beyond some tens of cells the misfit is the function's, not the sample's.
_PIXELS_PER_OBSERVATION, _SATURATING_CELLS = 10, 64
# In probits, the expected chance growth of a design's cells, times the root of their number. Cells of one block
# share much of theirs, so it is large.
_LUCK = 0.9
_SCATTER_RANGE = (0.02, 2.0)


def fit_reshaping(cells: CellSet, distortions: Tensor | None, seed: int, keep: Keeper = FORGETFUL) -> Reshaping:
    """With `distortions` `(cells, size)`, each cell is first carried back onto its design."""
    designs = Canvas.around(cells.nominal, torch.device("cpu"))
    field = designs.window(designs.field)
    solid, seen = _frequencies(designs, cells, distortions)
    shares = (solid / seen.clamp_min(1e-3)).clamp(0, 1)
    counts = seen * _SATURATING_CELLS / (seen + _SATURATING_CELLS) / _PIXELS_PER_OBSERVATION
    luck = _LUCK / torch.from_numpy(cells.design).bincount().sqrt()

    streams = Streams.named([f"reshaping {seed}"], field.device).at(torch.arange(_MEMBERS))
    odds = _sampling_odds(field, shares)
    samples, affine = streams.uniform("pixels", *field.shape) < odds, _affine_terms(field)
    # Design by design, so that the features of all pixels are never held at once.
    wanted = samples.any(0)
    features = torch.cat([surroundings(own[None])[0][kept] for own, kept in zip(field, wanted, strict=True)])
    starts = 0.3 * streams.normal("start", SIZE, UNITS)

    def member(index: int) -> Tensor:
        chosen = samples[index]
        nuisances = torch.cat([luck.diag()[chosen.nonzero()[:, 0]], affine[chosen]], dim=1)
        regression = ProbitRegression(
            features[chosen[wanted]], nuisances, len(field), shares[chosen], (counts / odds)[chosen]
        )
        return torch.cat([each.flatten() for each in regression.solve(starts[index])])

    members = side_by_side(lambda index: keep(str(index), partial(member, index)), range(_MEMBERS))
    unscaled = averaged([(own[: SIZE * UNITS].view(SIZE, UNITS), own[SIZE * UNITS :].view(-1, 2)) for own in members])
    return Reshaping(unscaled.hidden, unscaled.readout, scatter_of(unscaled.probits(field)))


def averaged(members: list[tuple[Tensor, Tensor]]) -> Reshaping:
    """The mean of several hidden layers with their readouts. Its scatter is 1."""
    hidden, readouts = zip(*members, strict=True)
    linear, outer = torch.stack(readouts).split([SIZE, UNITS], dim=1)
    readout = torch.cat([linear.sum(0), outer.flatten(0, 1)]) / len(members)
    return Reshaping(torch.cat(hidden, dim=1), readout, torch.ones(()))


def _frequencies(designs: Canvas, cells: CellSet, distortions: Tensor | None) -> tuple[Tensor, Tensor]:
    """At each pixel of each design, the number of solid cells and of all cells."""
    design, pixels = torch.from_numpy(cells.design), torch.from_numpy(cells.fabricated).float()
    solid, seen = torch.zeros(2, len(cells.nominal), *cells.shape)
    if distortions is None:
        return solid.index_add(0, design, pixels), seen + design.bincount()[:, None, None]
    # Carrying back is the adjoint of distorting, which autograd supplies.
    with torch.enable_grad():
        probe = torch.zeros_like(solid, requires_grad=True)
        for part in torch.arange(len(design)).split(32):
            carried = designs.window(distorted(designs.repeating(probe[design[part]]), distortions[part]).field)
            for total, values in ((solid, pixels[part]), (seen, torch.ones_like(carried))):
                total += torch.autograd.grad(carried, probe, values, retain_graph=True)[0]
    return solid, seen


def _sampling_odds(field: Tensor, shares: Tensor) -> Tensor:
    """Each pixel's chance of entering a fit: high along the made edge and where it has moved, and nowhere zero."""
    usual = (shares > 0.5).float()
    on_edge = sum(functional.max_pool2d(sign * usual, 3, 1, 1) for sign in (1, -1))
    interest = on_edge * (0.3 + 2 * (shares * (1 - shares)).sqrt()) + 0.3 * (usual != (field > 0))
    interest = interest + 0.2 * (field.abs() < 3) + 0.02
    return (interest * min(_PIXELS, field.numel() / 6) / interest.sum()).clamp_max(1)


def _affine_terms(field: Tensor) -> Tensor:
    """How a stretch or turn of the whole window moves each edge. The law of distortions will hold those."""
    rows, columns = (torch.linspace(-1, 1, size) for size in field.shape[1:])
    return torch.stack([slope * place for slope in slopes(field, 1.5) for place in (rows[:, None], columns)], dim=-1)


def scatter_of(probits: Tensor) -> Tensor:
    """The length of one probit: the reciprocal of their median slope at the edge."""
    slope = torch.hypot(*gradient(probits))
    at_edge = slope[probits.abs() < slope / 2]
    return (1 / at_edge.median()).clamp(*_SCATTER_RANGE) if len(at_edge) else torch.ones(())
