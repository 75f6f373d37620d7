"""Generated designs: varied, periodic, connected and printable."""

import hashlib
from collections.abc import Callable, Iterator
from numbers import Integral

import numpy as np

from gust_train.errors import InputError
from gust_train.geometry.cellset import CellSet
from gust_train.geometry.families import auxetic, freeform, plates, struts
from gust_train.geometry.families.drawing import pick
from gust_train.geometry.families.printability import is_printable, least_width, repaired
from gust_train.geometry.families.symmetry import Symmetry
from gust_train.geometry.topology import connectivity

MIN_RESOLUTION, MAX_RESOLUTION = 32, 512
MAX_COUNT = 100_000
MAX_PIXELS = 2**30
VOLUME_FRACTIONS = (0.15, 0.92)

Sketch = Callable[[np.random.Generator, int, Symmetry], np.ndarray]

_MIXED = (
    *[Symmetry.MIRRORS] * 12,
    *[Symmetry.SQUARE] * 5,
    *[Symmetry.NONE] * 2,
    Symmetry.HALF_TURN,
    Symmetry.QUARTER_TURN,
)
_MIRRORS = (Symmetry.MIRRORS,)
# Each family's kinds of sketch, with the symmetries to choose from. Families take turns, and so do kinds.
_FAMILIES: dict[str, list[tuple[Sketch, tuple[Symmetry, ...]]]] = {
    "freeform": [(sketch, _MIXED) for sketch in (freeform.organic, freeform.level_set, freeform.blend, freeform.web)],
    "struts": [
        (sketch, _MIXED)
        for sketch in (
            struts.straight,
            struts.curved,
            struts.hubs,
            struts.tapered,
            struts.straight,
            struts.foam,
        )
    ],
    "plates": [(sketch, _MIXED) for sketch in (plates.large_holes, plates.scattered_holes, plates.hole_arrays)],
    "auxetic": [
        (auxetic.reentrant, _MIRRORS),
        (auxetic.rotating_squares, _MIRRORS),
        (auxetic.chiral, (Symmetry.HALF_TURN,)),
        (auxetic.stars, _MIRRORS),
        (auxetic.antichiral, _MIRRORS),
        (auxetic.reentrant, _MIRRORS),
        (auxetic.rotating_squares, _MIRRORS),
        (auxetic.arrowheads, (Symmetry.ONE_MIRROR,)),
        (auxetic.waves, _MIRRORS),
    ],
}
_ATTEMPTS = 100
# A repair that changes more of the cell than this has destroyed what was drawn.
_MOST_REPAIRED = 0.05


def generate_designs(count: int, *, resolution: int = 64, seed: int = 0) -> CellSet:
    """`count` distinct square designs of `resolution` pixels, named by family and index: `struts-00001`.

    Each is one piece that holds its lattice together, with no strut or gap under 3/64 of the cell's side.
    A smaller count gives the first designs of a larger one.
    """
    _require("resolution", resolution, MIN_RESOLUTION, MAX_RESOLUTION)
    most = min(MAX_COUNT, MAX_PIXELS // int(resolution) ** 2)
    _require(f"number of designs at resolution {resolution}", count, 1, most)
    _require("seed", seed, 0, 2**64 - 1)
    nominal = np.empty((count, resolution, resolution), np.uint8)
    names = []
    seen: set[bytes] = set()
    for index in range(count):
        for family, solid in _candidates(index, int(resolution), int(seed)):
            digest = hashlib.sha256(np.packbits(solid).tobytes()).digest()
            if digest not in seen:
                seen.add(digest)
                nominal[index] = solid
                names.append(f"{family}-{index:05d}")
                break
    return CellSet(nominal=nominal, name=np.array(names))


def _require(what: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"The {what} cannot be {value!r}. Give a whole number from {least} to {most}.")


def _candidates(index: int, resolution: int, seed: int) -> Iterator[tuple[str, np.ndarray]]:
    """Valid designs for one place in the set, with their family, without end."""
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(index,)))
    turn, position = divmod(index, len(_FAMILIES))
    family = list(_FAMILIES)[position]
    sketch, symmetries = _FAMILIES[family][turn % len(_FAMILIES[family])]
    while True:
        # The symmetry outlasts failures, or the mix would drift towards those that fail least.
        symmetry = pick(rng, symmetries)
        for _ in range(_ATTEMPTS):
            solid = _finished(symmetry.impose(sketch(rng, resolution, symmetry)))
            if solid is not None:
                yield family, _placed(rng, solid)
        # At a low resolution a kind can run out of new designs. Free-form ones do not.
        family = "freeform"
        sketch, symmetries = pick(rng, _FAMILIES[family])


def _finished(sketch: np.ndarray) -> np.ndarray | None:
    """The sketch repaired for printing, or None if it makes no valid design."""
    width = least_width(len(sketch))
    solid = repaired(sketch, width)
    volume_fraction = np.count_nonzero(solid) / solid.size
    if not VOLUME_FRACTIONS[0] <= volume_fraction <= VOLUME_FRACTIONS[1]:
        return None
    if np.count_nonzero(solid != sketch) > _MOST_REPAIRED * solid.size:
        return None
    lattice = connectivity(solid[None])
    return solid if lattice.connected[0] and lattice.pieces[0] == 1 and is_printable(solid, width) else None


def _placed(rng: np.random.Generator, solid: np.ndarray) -> np.ndarray:
    """The same lattice, perhaps turned over, in a window on any of its centres of symmetry."""
    size = len(solid)
    # Half a cell is not a whole number of pixels at an odd resolution.
    shift = np.array(pick(rng, ((0, 0), (0, 0), (1, 1), (1, 1), (0, 1)))) * (size // 2) * (size % 2 == 0)
    solid = np.roll(solid, shift, axis=(0, 1))
    return np.rot90(solid.T if rng.random() < 0.5 else solid, int(rng.integers(4)))
