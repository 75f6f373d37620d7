"""The cell set: designs, and the cells that were made from them."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gust_train.errors import InputError

Cells = NDArray[np.uint8]
MOST_MM = 10_000

_OUTLINE_SLACK = 2


@dataclass(frozen=True, init=False, eq=False, repr=False)
class CellSet:
    """Designs and their cells, checked on construction. Pixels are ``[row, column]``, and 1 is solid."""

    nominal: Cells
    """``(designs, H, W)``, C order."""
    fabricated: Cells
    """``(cells, H, W)``, C order; of length 0 in a set of designs."""
    design: NDArray[np.int64]
    """``(cells,)``: each cell's index into ``nominal``."""
    name: NDArray[np.str_]
    """``(designs,)``; ``design-0``, ``design-1`` and so on unless given."""
    block: np.ndarray | None
    """``(cells,)`` numbers or names, like ``build`` and ``source``."""
    build: np.ndarray | None
    source: np.ndarray | None
    cell_mm: float | None
    periodic: bool
    """False for tiles of a free layout."""
    grid: int | None
    """Cells along a side of the printed blocks. With ``frame_mm`` and ``thickness_mm``, it comes from `plate`."""
    frame_mm: float | None
    thickness_mm: float | None
    ends: NDArray[np.bool_] | None
    """Of tiles, ``(designs, 4)``: whether the pattern ends at the top, bottom, left and right, with void beyond."""
    outline: NDArray[np.float32] | None
    """``(designs, H, W)``, positive in solid: a field whose zero level is the edge to print, finer than ``nominal``."""

    def __init__(
        self,
        nominal: ArrayLike,
        fabricated: ArrayLike | None = None,
        design: ArrayLike | None = None,
        name: ArrayLike | None = None,
        block: ArrayLike | None = None,
        build: ArrayLike | None = None,
        source: ArrayLike | None = None,
        cell_mm: float | None = None,
        periodic: bool = True,
        grid: int | None = None,
        frame_mm: float | None = None,
        thickness_mm: float | None = None,
        ends: ArrayLike | None = None,
        outline: ArrayLike | None = None,
    ) -> None:
        designs = _stack("nominal", nominal)
        if not len(designs):
            raise InputError("'nominal' holds no designs. A cell set needs at least one.")
        cells = designs[:0] if fabricated is None or not np.size(fabricated) else _stack("fabricated", fabricated)
        if cells.shape[1:] != designs.shape[1:]:
            raise InputError(
                f"'fabricated' has shape {cells.shape} and 'nominal' {designs.shape}. "
                "Cells and designs must have the same height and width."
            )
        names = [f"design-{index}" for index in range(len(designs))] if name is None else name
        fields = {
            "nominal": designs,
            "fabricated": cells,
            "design": checked_indices(design, len(cells), len(designs)),
            "name": _labels("name", names, len(designs), "design").astype(str),
            "cell_mm": _length("cell_mm", cell_mm, "the cell's side"),
            "periodic": bool(periodic),
            "grid": _grid(grid),
            "frame_mm": _length("frame_mm", frame_mm, "the frame's width"),
            "thickness_mm": _length("thickness_mm", thickness_mm, "the block's thickness"),
            "ends": _ends(ends, len(designs)),
            "outline": _outline(outline, designs),
        }
        for key, labels in (("block", block), ("build", build), ("source", source)):
            fields[key] = None if labels is None else _labels(key, labels, len(cells), "cell")
        for key, value in fields.items():
            object.__setattr__(self, key, value)

    def __repr__(self) -> str:
        return f"CellSet({len(self.nominal)} designs, {len(self.fabricated)} cells, shape={self.shape})"

    @property
    def shape(self) -> tuple[int, int]:
        """``(H, W)`` in pixels."""
        return self.nominal.shape[1], self.nominal.shape[2]

    def design_hashes(self) -> list[str]:
        """The SHA-256 of each design's shape and pixels."""
        return [_digest(pixels) for pixels in self.nominal]

    def first_listings(self) -> NDArray[np.int64]:
        """For each design, the index of the first one with the same pixels."""
        _, first, same = np.unique(self.design_hashes(), return_index=True, return_inverse=True)
        return first[same]

    def content_hash(self) -> str:
        """The SHA-256 of all that a model learns from: not ``name``, ``source``, ``outline`` or the block's sizes."""
        notes = [None if labels is None else labels.tolist() for labels in (self.block, self.build)]
        summary = (_digest(self.nominal), _digest(self.fabricated), self.design.tolist(), notes)
        ends = () if self.ends is None else (self.ends.tolist(),)
        return hashlib.sha256(ascii((summary, self.cell_mm, self.periodic, *ends)).encode()).hexdigest()

    def cells_of(self, index: int) -> Cells:
        """The cells of one design, ``(cells, H, W)``."""
        return self.fabricated[self.design == range(len(self.nominal))[index]]

    def select(self, design_indices: ArrayLike) -> "CellSet":
        """These designs, in the order given, with their cells in the order that they had."""
        chosen = np.atleast_1d(np.arange(len(self.nominal))[np.asarray(design_indices)])
        # A design that is chosen twice, as in a bootstrap, brings its cells twice.
        order = np.argsort(chosen, kind="stable")
        first, last = (np.searchsorted(chosen[order], self.design, side) for side in ("left", "right"))
        copies = last - first
        cells = np.repeat(np.arange(len(self.design)), copies)
        design = order[np.arange(len(cells)) + np.repeat(last - np.cumsum(copies), copies)]
        block, build, source = (
            None if labels is None else labels[cells] for labels in (self.block, self.build, self.source)
        )
        return replace(
            self,
            nominal=self.nominal[chosen],
            name=self.name[chosen],
            ends=None if self.ends is None else self.ends[chosen],
            outline=None if self.outline is None else self.outline[chosen],
            fabricated=self.fabricated[cells],
            design=design,
            block=block,
            build=build,
            source=source,
        )

    def blank_cells(self, copies: int) -> Cells:
        """Room for ``copies`` cells of each design, unless they are too many to hold."""
        self.check_copies(copies)
        return np.empty((copies * len(self.nominal), *self.shape), np.uint8)

    def check_copies(self, copies: int, *, streamed: bool = False) -> None:
        from gust_train.geometry.files.limits import check_cells

        if copies < 1:
            raise InputError(f"Asked for {copies} cells a design. Ask for 1 or more.")
        check_cells(copies * len(self.nominal), self.shape, layout=not self.periodic, streamed=streamed)

    def require_stiffness(self) -> None:
        if not self.periodic:
            raise InputError(
                "These are tiles of a free layout, which have no stiffness. Give unit cells; `gust sample` predicts "
                "the shapes of layouts."
            )

    def designs_only(self) -> "CellSet":
        """The designs without their cells."""
        return replace(
            self, fabricated=self.fabricated[:0].copy(), design=self.design[:0], block=None, build=None, source=None
        )

    def resampled(self, shape: tuple[int, int]) -> "CellSet":
        """The same set at ``shape`` pixels, through its distance fields. A stretch is refused."""
        (height, width), (new_height, new_width) = self.shape, shape
        if (height, width) == (new_height, new_width):
            return self
        if height * new_width != width * new_height:
            wanted = "square" if new_height == new_width else f"in the ratio {new_height}:{new_width}"
            raise InputError(
                f"The unit cell is {height} × {width} pixels, which is not {wanted}, so resampling it to "
                f"{new_height} × {new_width} would stretch it. Crop or tile it until it is {wanted}."
            )
        from gust_train.geometry.distance import resample

        # A cell is a window on a lattice, so its edges need not match even where its design's do.
        cells = resample(self.fabricated, shape, False) if len(self.fabricated) else self.fabricated
        return replace(self, nominal=resample(self.nominal, shape, self.periodic), fabricated=cells, outline=None)


def _digest(pixels: Cells) -> str:
    digest = hashlib.sha256(repr(pixels.shape).encode())
    digest.update(np.packbits(pixels).data)
    return digest.hexdigest()


def _stack(key: str, values: ArrayLike) -> Cells:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"'{key}' mixes sizes. Give every cell the same height and width.") from None
    if array.ndim == 2:
        array = array[None]
    if array.ndim != 3 or 0 in array.shape[1:]:
        raise InputError(f"'{key}' has shape {array.shape}. It must be (count, height, width).")
    if array.dtype.kind not in "biuf":
        raise InputError(f"'{key}' holds values of type {array.dtype}. It must hold numbers, 0 and 1.")
    if array.dtype.kind == "f" or array.min(initial=0) < 0 or array.max(initial=0) > 1:
        wrong = array[(array != 0) & (array != 1)]
        if wrong.size:
            raise InputError(f"'{key}' holds the value {wrong[0]:g}. It must hold only 0 (void) and 1 (solid).")
    return np.ascontiguousarray(array, dtype=np.uint8)


def checked_indices(design: ArrayLike | None, cells: int, designs: int) -> NDArray[np.int64]:
    if design is None:
        if cells and designs > 1:
            raise InputError("'design' is missing. Add it: each cell's index into 'nominal', counted from 0.")
        return np.zeros(cells, np.int64)
    indices = _labels("design", design, cells, "cell")
    if indices.size and indices.dtype.kind != "i":
        raise InputError("'design' must hold whole numbers: each cell's index into 'nominal'.")
    outside = np.flatnonzero((indices < 0) | (indices >= designs)) if indices.size else indices
    if outside.size:
        raise InputError(
            f"'design' is {indices[outside[0]]} for cell {outside[0]}, which is out of range for {designs} "
            f"designs. Count them from 0 to {designs - 1}."
        )
    return indices.astype(np.int64)


def _labels(key: str, values: ArrayLike, count: int, owner: str) -> np.ndarray:
    """One int64 or one string for each of ``count`` designs or cells."""
    labels = np.atleast_1d(np.squeeze(values))
    if labels.shape != (count,):
        raise InputError(f"'{key}' has shape {labels.shape}. It needs one entry for each {owner}: {count}.")
    if labels.dtype.kind == "V":
        raise InputError(f"'{key}' holds records. Give one number or one name for each {owner}.")
    if labels.dtype.kind == "S":
        return np.char.decode(labels, "utf-8", "replace")
    if labels.dtype.kind in "biu" or (labels.dtype.kind == "f" and _whole(labels)):
        return labels.astype(np.int64)
    return labels.astype(str)


def _whole(numbers: np.ndarray) -> bool:
    return bool(np.all((np.abs(numbers, dtype=float) < 2**53) & (numbers == np.round(numbers))))


def _ends(ends: ArrayLike | None, designs: int) -> NDArray[np.bool_] | None:
    if ends is None:
        return None
    values = np.asarray(ends)
    if values.shape != (designs, 4) or values.dtype.kind not in "biu":
        raise InputError(f"'ends' has shape {values.shape}. It must be True or False for each side: ({designs}, 4).")
    return values.astype(bool)


def _outline(outline: ArrayLike | None, designs: Cells) -> NDArray[np.float32] | None:
    if outline is None:
        return None
    field = np.asarray(outline)
    if field.shape != designs.shape or field.dtype.kind not in "iuf" or not np.isfinite(field).all():
        raise InputError(f"'outline' must hold finite numbers, in the shape of 'nominal': {designs.shape}. Remove it.")
    if (np.abs(field[(field > 0) != designs]) > _OUTLINE_SLACK).any():
        raise InputError("'outline' does not belong to these designs: its edge lies far from theirs. Remove it.")
    return np.ascontiguousarray(field, np.float32)


def _grid(grid: int | None) -> int | None:
    if grid is None:
        return None
    value = np.asarray(grid)
    if value.size != 1 or value.dtype.kind not in "iuf" or not _whole(value) or value.item() < 1:
        raise InputError(f"'grid' is {grid}. It must be one whole number from 1: the cells along a block's side.")
    return int(value.item())


def _length(key: str, length: float | None, meaning: str) -> float | None:
    if length is None:
        return None
    value = np.asarray(length)
    if value.size != 1 or value.dtype.kind not in "iuf" or not 0 < value.item() <= MOST_MM:
        raise InputError(f"'{key}' is {length}. It must be one positive number up to {MOST_MM:,}: {meaning} in mm.")
    return float(value.item())
