"""The designs that the prior is pretrained on: unit cells and tiles, as drawn and distorted."""

import numpy as np
import torch

from gust_train.geometry.designs import generate_designs
from gust_train.geometry.distance import resample, signed_distance
from gust_train.native.allocator import keep_freed_memory
from gust_train.randomness import Streams
from gust_train.synthesis import edges, warps
from gust_train.synthesis.canvas import MARGIN, Canvas
from gust_train.synthesis.draws import Draws
from gust_train.synthesis.subsets import apply_to

_SIDE = 128
# (drawn at, shown at, share). Windows on 128 pixels are tiles that are not periodic, with features twice as large.
_SIZES = ((64, 64, 0.6), (50, 64, 0.17), (128, 128, 0.17), (32, 32, 0.06))
# Far from the seeds that people type, so that their test designs are not among these.
FIRST_SEED = 1_000_003


def library_designs(count: int, seed: int) -> list[np.ndarray]:
    """About `count` designs, as one stack for each size."""
    stacks = []
    for index, (drawn, shown, share) in enumerate(_SIZES):
        own_seed = FIRST_SEED + len(_SIZES) * seed + index
        designs = generate_designs(max(round(share * count), 1), resolution=drawn, seed=own_seed).nominal
        stacks.append(resample(designs, (shown, shown)))
    return stacks


class Library:
    def __init__(self, count: int, seed: int, device: torch.device) -> None:
        keep_freed_memory()
        generator = np.random.default_rng(seed)
        fields = []
        for designs in library_designs(count, seed):
            # People also draw what cannot be printed, so a quarter get thinner struts or narrower gaps.
            offsets = generator.uniform(-2, 2, len(designs)) * (generator.random(len(designs)) < 0.25)
            field = signed_distance(signed_distance(designs) > offsets[:, None, None]).astype(np.float16)
            repeats = _SIDE // field.shape[1]
            fields.append(np.tile(field, (1, repeats, repeats)))
        self.fields = torch.from_numpy(np.concatenate(fields)).to(device)

    def draw(self, streams: Streams, resolution: int) -> Canvas:
        """A window of random place, orientation and distortion for each stream."""
        steps = torch.arange(resolution + 2 * MARGIN, device=self.fields.device)
        rows, columns = (
            (streams.integers(f"{axis} start", _SIDE)[:, None] + steps * _sign(streams, axis, 0.5)[:, None]) % _SIDE
            for axis in ("row", "column")
        )
        chosen = streams.integers("design", len(self.fields))
        lines = self.fields.flatten(0, 1).index_select(0, (_SIDE * chosen[:, None] + rows).flatten()).float()
        field = lines.view(*rows.shape, _SIDE).gather(2, columns[:, None].expand(-1, len(steps), -1))
        field = torch.where(streams.uniform("transposed", 1, 1) < 0.5, field, field.mT)
        canvas = Canvas(field * _sign(streams, "inverted", 0.08)[:, None, None], periodic=False)
        draws, distorted = Draws(streams, streams), streams.uniform("distorted") < 0.65
        sigma = 0.1 + 15 * streams.uniform("sigma") ** 3
        canvas = apply_to(distorted, canvas, draws, warps.free_form, sigma=sigma, points=6 * sigma**0)
        return edges.grow(canvas, draws, amount=0.3 * distorted * streams.uniform("scatter") * draws.normal("growth"))


def _sign(streams: Streams, label: str, negative_share: float) -> torch.Tensor:
    return torch.where(streams.uniform(label) < negative_share, -1, 1)
