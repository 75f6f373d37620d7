"""Each design's likeliest shape and its pixels' probabilities, as images of the size that was sampled."""

from pathlib import Path

import numpy as np
from PIL import Image

from gust_train.geometry.cellset import CellSet
from gust_train.models.model import Model
from gust_train.outputs import replacing_folder
from gust_train.printing.names import file_stem
from gust_train.progress import Progress

OUTPUT_KIND = "maps"


def write_maps(folder: Path, model: Model, designs: CellSet, count: int, seed: int, progress: Progress) -> None:
    """Of prepared designs, one at a time. White is solid, or certain to be."""
    with replacing_folder(folder, OUTPUT_KIND) as draft:
        for index, name in enumerate(designs.name.tolist()):
            stem = file_stem(index, len(designs.nominal), name)
            chances = model.chances(designs.select(index), count, seed)
            Image.fromarray(chances > 0.5).save(draft / f"{stem}.likeliest.png")
            chances *= np.iinfo(np.uint16).max
            Image.fromarray(chances.round(out=chances).astype(np.uint16)).save(draft / f"{stem}.probability.png")
            progress("Mapping", index + 1, len(designs.nominal))
