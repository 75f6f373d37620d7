"""Fitting the law of sketches: first the reshaping, then the distortions that remain."""

import torch
from torch import Tensor

from gust_train.baselines.thinning import thinned
from gust_train.diffusion.distortion import SIZE, DistortionLaw
from gust_train.diffusion.distortion_fit import fit_distortion
from gust_train.diffusion.keeping import FORGETFUL, Keeper
from gust_train.diffusion.reshaping_fit import fit_reshaping
from gust_train.diffusion.sketch import SketchLaw
from gust_train.diffusion.tile_reshaping import fit_tile_reshaping
from gust_train.diffusion.tiles import bounded, coarse_tiles
from gust_train.geometry.cellset import CellSet

_SCOUTED_DESIGNS, _SCOUTS, _REGISTERED = 16, 4, 512
# In pixels. Carrying a cell back onto its design blurs it by about as much.
_NEGLIGIBLE_DISPLACEMENT = 0.5


def fit_sketch(cells: CellSet, seed: int, keep: Keeper = FORGETFUL) -> tuple[SketchLaw, Tensor]:
    """The law, and for each cell a few draws of its own distortion."""
    scouts = thinned(cells, seed, most_designs=_SCOUTED_DESIGNS, most_cells=_SCOUTS)
    scouted, _ = fit_distortion(scouts, seed, keep=keep.within("reach"))
    part, warps = thinned(cells, seed), None
    if scouted.rms_displacement > _NEGLIGIBLE_DISPLACEMENT:
        part = thinned(part, seed, most_cells=_REGISTERED // len(part.nominal))
        warps = keep("warps", lambda: fit_distortion(part, seed, keep=keep.within("warps"))[1].mean(1))
    reshaping = fit_reshaping(part, warps, seed, keep.within("reshaping"))
    distortion, draws = fit_distortion(cells, seed, reshaping, keep.within("law"))
    return SketchLaw(reshaping, distortion), draws


def fit_tile_sketch(cells: CellSet, factor: int, seed: int) -> SketchLaw:
    """A tile is no unit that is distorted as a whole, so this is a reshaping alone."""
    reshaping = fit_tile_reshaping(list(coarse_tiles(bounded(cells, factor, seed), factor)), seed)
    return SketchLaw(reshaping, DistortionLaw(torch.zeros(SIZE), torch.zeros(SIZE, SIZE)))
