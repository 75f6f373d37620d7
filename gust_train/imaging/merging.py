"""Adding new cells to a set, which keeps all that it had, in its order."""

from dataclasses import replace

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.imaging.settings import Settings


def check_addition(earlier: CellSet, settings: Settings) -> None:
    if not earlier.periodic:
        raise InputError("--add-to holds tiles of a free layout, which cannot be mixed with unit cells.")
    if earlier.shape != (settings.resolution,) * 2:
        raise InputError(
            f"--add-to has cells of {earlier.shape[0]} × {earlier.shape[1]} pixels, and --resolution is "
            f"{settings.resolution}. Give the same resolution, or write a separate set."
        )
    if earlier.cell_mm and settings.cell_mm and not np.isclose(earlier.cell_mm, settings.cell_mm):
        raise InputError(
            f"--add-to has cells of {earlier.cell_mm:g} mm, and these are {settings.cell_mm:g} mm. "
            "A printer's errors depend on the size, so write a separate set."
        )


def merged(earlier: CellSet, new: CellSet) -> CellSet:
    """Designs are joined by their pixels. Those that are new come last."""
    indices = {digest: index for index, digest in reversed(list(enumerate(earlier.design_hashes())))}
    added: list[int] = []
    for index, digest in enumerate(new.design_hashes()):
        if digest not in indices:
            indices[digest] = len(earlier.nominal) + len(added)
            added.append(index)
    places = np.array([indices[digest] for digest in new.design_hashes()])
    count = len(earlier.fabricated)
    # Cells without a block were taken as independent, and stay so.
    unlabelled = {"block": [f"cell-{index}" for index in range(count)], "build": [""] * count, "source": [""] * count}
    labels = {}
    for key, fallback in unlabelled.items():
        old, fresh = getattr(earlier, key), getattr(new, key)
        if old is not None or fresh is not None:
            fresh = [""] * len(new.fabricated) if fresh is None else fresh
            labels[key] = [str(label) for label in (*(fallback if old is None else old), *fresh)]
    sizes = {key: getattr(earlier, key) or getattr(new, key) for key in ("cell_mm", "grid", "frame_mm", "thickness_mm")}
    ends = None
    if new.ends is not None:
        before = np.zeros((len(earlier.nominal), 4), bool) if earlier.ends is None else earlier.ends
        ends = np.concatenate([before, new.ends[added]])
    return replace(
        earlier,
        ends=ends,
        outline=None,
        nominal=np.concatenate([earlier.nominal, new.nominal[added]]),
        name=np.concatenate([earlier.name, new.name[added]]),
        fabricated=np.concatenate([earlier.fabricated, new.fabricated]),
        design=np.concatenate([earlier.design, places[new.design]]),
        **labels,  # type: ignore[arg-type]
        **sizes,
    )
