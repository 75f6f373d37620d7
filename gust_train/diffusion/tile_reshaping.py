"""Fitting a reshaping to tiles, where each pixel was made about once, and so many more pixels are needed."""

import torch
from torch import Tensor
from torch.nn import functional

from gust_train.diffusion.probit_regression import UNITS, ProbitRegression
from gust_train.diffusion.reshaping import Reshaping
from gust_train.diffusion.reshaping_fit import averaged, scatter_of
from gust_train.diffusion.surroundings import SIZE, surroundings
from gust_train.diffusion.tiles import Tile
from gust_train.randomness import Streams

_MEMBERS, _PIXELS, _SCATTER_TILES = 3, 15_000, 16
# Whole stretches of an edge move together, so they say less than their pixels' number.
_PIXELS_PER_OBSERVATION = 40


def fit_tile_reshaping(tiles: list[Tile], seed: int) -> Reshaping:
    interests = [_interest(tile) for tile in tiles]
    wanted = min(_PIXELS, sum(each.numel() for each in interests) / 6)
    rate = wanted / sum(float(each.sum()) for each in interests)
    streams = Streams.named([f"reshaping {seed}"], torch.device("cpu")).at(torch.arange(_MEMBERS))
    rows = []
    for number, (tile, interest) in enumerate(zip(tiles, interests, strict=True)):
        odds = (rate * interest).clamp_max(1)
        samples = streams.fork(number).uniform("pixels", *odds.shape) < odds
        kept, described = samples.any(0), surroundings(tile.design.field)[0].permute(2, 0, 1)
        features = tile.design.window(described)[:, tile.rows, tile.columns][:, kept].T
        counts = len(tile.cells) / _PIXELS_PER_OBSERVATION / odds[kept]
        rows.append((features, _shares(tile)[kept], counts, samples[:, kept].T))
    features, shares, counts, samples = map(torch.cat, zip(*rows, strict=True))
    members = [
        ProbitRegression(features[chosen], features[chosen][:, :0], 0, shares[chosen], counts[chosen]).solve(
            0.3 * start
        )
        for chosen, start in zip(samples.T, streams.normal("start", SIZE, UNITS), strict=True)
    ]
    unscaled, spread = averaged(members), tiles[:: 1 + len(tiles) // _SCATTER_TILES]
    probits = torch.cat([tile.design.window(unscaled.probits(tile.design.field)) for tile in spread])
    return Reshaping(unscaled.hidden, unscaled.readout, scatter_of(probits))


def _shares(tile: Tile) -> Tensor:
    return tile.cells[:, tile.rows, tile.columns].float().mean(0)


def _interest(tile: Tile) -> Tensor:
    """High along the made edge and where it has moved, and nowhere zero."""
    shares, field = _shares(tile)[None], tile.design.window(tile.design.field)[:, tile.rows, tile.columns]
    on_edge = sum(functional.max_pool2d(sign * shares, 3, 1, 1) for sign in (1, -1))
    return (on_edge + 0.5 * (shares - (field > 0).float()).abs() + 0.3 * (field.abs() < 3) + 0.02)[0]
