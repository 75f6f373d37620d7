"""DESIGNS and CELLS, from a file or a folder of any accepted kind."""

from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.files.folders import Part, Walk, of_one_size


def read_designs(path: str | Path, *, solid: str | None = None, shape: tuple[int, int] | None = None) -> CellSet:
    """The designs at ``path``, in order and without cells.

    ``solid``, "black" or "white", says which phase of an image is solid. With ``shape``, ``(H, W)``, each
    unit cell is resampled to it, and without, to the largest of them; one that would be stretched is refused.
    """
    return _join(Walk(solid, shape, with_cells=False).parts(Path(path)))


def read_cells(path: str | Path, *, solid: str | None = None, shape: tuple[int, int] | None = None) -> CellSet:
    """As `read_designs`, with their cells. A plain stack or folder gives a set with only ``nominal``."""
    return _join(Walk(solid, shape, with_cells=True).parts(Path(path)))


def read_groups(path: str | Path, *, solid: str | None = None, with_cells: bool = True) -> list[CellSet]:
    """As `read_cells` or `read_designs`, at each file's own size: runs of sets of one size and kind, in order."""

    def kind(part: Part) -> tuple[object, ...]:
        cellset = part.cellset
        return cellset.shape, cellset.cell_mm, cellset.periodic, len(cellset.fabricated) > 0

    parts = Walk(solid, None, with_cells=with_cells, keep_cells=True).parts(Path(path))
    return [_join(list(run)) for _, run in groupby(parts, kind)]


def read_layouts(path: str | Path, *, solid: str | None = None) -> CellSet:
    """As `read_designs`, as free layouts of one size: light is solid unless told, and nothing is resampled."""
    return _join(layout_parts(path, solid=solid))


def layout_parts(path: str | Path, *, solid: str | None = None) -> list[Part]:
    """As `read_layouts`, file by file, so their sizes may differ."""
    return Walk(solid, None, with_cells=False, layouts=True).parts(Path(path))


def _join(parts: list[Part]) -> CellSet:
    if len(parts) == 1:
        return parts[0].cellset
    periodic = bool(_agreed(parts, "periodic"))
    sets = [part.cellset for part in of_one_size(parts, resample=periodic)]
    offsets = np.cumsum([0] + [len(each.nominal) for each in sets[:-1]])
    ends = [each.ends for each in sets if each.ends is not None]
    return CellSet(
        np.concatenate([each.nominal for each in sets]),
        np.concatenate([each.fabricated for each in sets]),
        np.concatenate([each.design + offset for each, offset in zip(sets, offsets, strict=True)]),
        name=np.concatenate([each.name for each in sets]),
        block=_labels(parts, "block"),
        build=_labels(parts, "build"),
        source=_labels(parts, "source"),
        cell_mm=_agreed(parts, "cell_mm"),
        periodic=periodic,
        ends=np.concatenate(ends) if len(ends) == len(sets) else None,
        outline=_outlines(sets),
        **{key: _shared(sets, key) for key in ("grid", "frame_mm", "thickness_mm")},
    )


def _outlines(sets: list[CellSet]) -> np.ndarray | None:
    if all(each.outline is None for each in sets):
        return None
    return np.concatenate([each.nominal - np.float32(0.5) if each.outline is None else each.outline for each in sets])


def _shared(sets: list[CellSet], key: str) -> Any:
    """The value that all sets have for ``key``, or else None: cells from blocks of several sizes may be mixed."""
    values = {getattr(cellset, key) for cellset in sets}
    return values.pop() if len(values) == 1 else None


def _labels(parts: list[Part], key: str) -> list[str] | None:
    if all(getattr(cellset, key) is None for _, cellset in parts):
        return None
    joined = []
    for path, cellset in parts:
        labels = getattr(cellset, key)
        if labels is None:
            joined += [path.name] * len(cellset.fabricated)
        else:
            # Block 0 of one file is not block 0 of the next.
            joined += [str(label) if key == "source" else f"{path.name}/{label}" for label in labels]
    return joined


def _agreed(parts: list[Part], key: str) -> float | None:
    """The one value that the parts state for ``key``, if any does."""
    stated = {getattr(cellset, key): path for path, cellset in parts if getattr(cellset, key) is not None}
    if len(stated) > 1:
        (value, path), (other_value, other_path), *_ = stated.items()
        raise InputError(
            f"{other_path}: Its '{key}' is {other_value}, and in {path} it is {value}. Give them separately."
        )
    return next(iter(stated), None)
