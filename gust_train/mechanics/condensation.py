"""Multifrontal elimination of every displacement, which leaves the stiffness against macroscopic strain.

Boxes are visited depth first. Each has one front, which gathers its two halves or its pixels, eliminates the
box's own nodes and is added to its parent's. Factors are kept only where displacements are asked for.
"""

from typing import Any, NamedTuple

import numpy as np

from gust_train.mechanics.dissection import DOWN_RIGHT, Box, Survey, bisect, solid_in, survey_cell, trim
from gust_train.mechanics.fronts import (
    Front,
    add_block,
    add_remainder,
    capacity_for,
    cleared_front,
    eliminate,
)
from gust_train.mechanics.separators import STRAIN_NODES, UNCLAIMED, claim_cut, claim_leaf, inherit
from gust_train.mechanics.substitution import kept_factor, substitute
from gust_train.native.compiling import entry_point, kernel
from gust_train.native.vectors import pointer_to

LEAF_PIXELS = 20
# A cut takes at least a quarter off one of two sides, and 4096 * 0.75**29 < 1.
MAX_DEPTH = 60


class Level(NamedTuple):
    """A box on the way from the whole cell to the current one."""

    front: Front
    nodes: Any
    places: Any  # where each shared node lies in the parent's front
    own: int  # how many nodes the box eliminates
    total: int  # how many it holds, the strains aside


def condense(
    cells: np.ndarray, element: np.ndarray, weights: np.ndarray | None = None, displacements: np.ndarray | None = None
) -> np.ndarray:
    """The (n, 3, 3) stiffness, times area, that each cell loses by relaxing from a uniform strain.

    `cells` is (n, H, W) contiguous uint8, and `element` an `element_matrix` of a solid with stiffness near 1.
    `weights` (H, W) scale it pixel by pixel. Zeroed `displacements` (n, H, W, 2, 3) receive each node's periodic
    part, rightward and upward, under the three unit strains.
    """
    count, height, width = cells.shape
    lost = np.empty((count, 3, 3))
    survey = Survey(np.empty((height, width), np.uint8), *np.zeros((3, height + 1, width + 1), np.int32))
    slots = np.empty((height, width), np.int32)
    most_nodes = 4 * (height + width + LEAF_PIXELS + STRAIN_NODES)
    lists = np.empty((MAX_DEPTH, 2, 2 * most_nodes), np.int32)
    elements = (np.ones(1) if weights is None else weights).reshape(-1, 1, 1) * np.pad(element, ((0, 0), (0, 1)))
    wanted = np.empty((0, height, width, 2, 3)) if displacements is None else displacements
    _condense(cells, elements, survey, slots, lists, lost, wanted)
    return lost


@kernel
def _open_level(buffers: Any, depth: int, nodes: Any, places: Any, own: int, total: int) -> Level:
    size = 2 * (total + STRAIN_NODES)
    if len(buffers[depth]) < capacity_for(size):
        buffers[depth] = np.empty(capacity_for(size))
    return Level(cleared_front(buffers[depth], size), nodes, places, own, total)


@kernel
def _add_pixels(level: Level, around: np.ndarray, slots: np.ndarray, box: Box, elements: np.ndarray) -> None:
    height, width = around.shape
    kinds, size, stride = elements.shape
    for slot in range(level.total):
        slots[level.nodes[2 * slot], level.nodes[2 * slot + 1]] = slot
    for row in range(box[0], box[1]):
        below = row + 1 if row + 1 < height else 0
        for column in range(box[2], box[3]):
            if around[row, column] & DOWN_RIGHT:
                after = column + 1 if column + 1 < width else 0
                source = Front(pointer_to(elements, (row * width + column) * size * stride * (kinds > 1)), size, stride)
                corners = slots[row, column], slots[row, after], slots[below, column], slots[below, after]
                for i in range(4):
                    for j in range(4):
                        add_block(level.front, corners[i], corners[j], source, i, j)
                    for j in range(STRAIN_NODES):
                        add_block(level.front, corners[i], level.total + j, source, i, 4 + j)


@entry_point
def _condense(
    cells: np.ndarray,
    elements: np.ndarray,
    survey: Survey,
    slots: np.ndarray,
    lists: np.ndarray,
    lost: np.ndarray,
    displacements: np.ndarray,
) -> None:
    height, width = slots.shape
    none = np.intp(0)
    buffers = [np.empty(0) for _ in range(MAX_DEPTH)]
    for index in range(len(cells)):
        survey_cell(cells[index], survey)
        slots.fill(UNCLAIMED)
        path = [_open_level(buffers, none, pointer_to(lists, 0), pointer_to(lists, 0), none, none)]
        factors = []
        pending = [((0, height, 0, width), 1)]
        while pending and survey.solid[height, width]:
            box, depth = pending.pop()
            box = trim(survey.solid, box)
            nodes, places = pointer_to(lists[depth, 0], 0), pointer_to(lists[depth, 1], 0)
            is_leaf = solid_in(survey.solid, box) <= LEAF_PIXELS
            if is_leaf:
                own = claim_leaf(survey.around, slots, nodes, box)
            else:
                first, second = bisect(survey, box)
                own = claim_cut(survey.around, slots, nodes, first, second)
                pending.append((second, depth + 1))
                pending.append((first, depth + 1))
            total = inherit(survey.around, box, nodes, own, places, path[-1].nodes, path[-1].total)
            path.append(_open_level(buffers, depth, nodes, places, own, total))
            if is_leaf:
                _add_pixels(path[-1], survey.around, slots, box, elements)
                next_depth = pending[-1][1] if pending else 1
                while len(path) > next_depth:
                    done = path.pop()
                    eliminate(done.front, 2 * done.own)
                    if len(displacements):
                        factors.append(kept_factor(done.front, done.nodes, done.own, done.total))
                    add_remainder(path[-1].front, done.front, done.own, done.places)
        while factors:
            substitute(*factors.pop(), displacements[index])
        strains = path[0].front
        for i in range(3):
            for j in range(3):
                lost[index, i, j] = -strains.data[min(i, j) * strains.stride + max(i, j)]
