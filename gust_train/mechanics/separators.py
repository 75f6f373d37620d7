"""Which nodes a box's front holds, and in what order.

A node is eliminated in the smallest box that holds all its solid pixels. A front's `nodes` are those that it
eliminates, then those that it shares with its parent, in the parent's order; each is a row and a column.
"""

from typing import Any

import numpy as np

from gust_train.mechanics.dissection import Box, touches
from gust_train.native.compiling import kernel

UNCLAIMED = -1
# Every front ends with the three macroscopic strains, padded to two nodes.
STRAIN_NODES = 2


@kernel
def claim_cut(around: np.ndarray, slots: np.ndarray, nodes: Any, first: Box, second: Box) -> int:
    """List the nodes that join two halves of a box, and count them."""
    top, bottom, left, right = first[0], second[1], first[2], second[3]
    if second[0] > top:
        cut, seam = (second[0], second[0], left, right), (top, top, left, right)
        wraps = bottom - top == around.shape[0]
    else:
        cut, seam = (top, bottom, second[2], second[2]), (top, bottom, left, left)
        wraps = right - left == around.shape[1]
    count = _claim(around, slots, nodes, np.intp(0), cut, first, second)
    return _claim(around, slots, nodes, count, seam, first, second) if wraps else count


@kernel
def claim_leaf(around: np.ndarray, slots: np.ndarray, nodes: Any, box: Box) -> int:
    """List the nodes that belong to this box alone, and count them."""
    return _claim(around, slots, nodes, np.intp(0), box, box, box)


@kernel
def _claim(around: np.ndarray, slots: np.ndarray, nodes: Any, count: int, among: Box, first: Box, second: Box) -> int:
    """Append the nodes in and on `among` that touch both boxes, and that no enclosing box has claimed."""
    height, width = around.shape
    for down in range(among[0], among[1] + 1):
        for along in range(among[2], among[3] + 1):
            row, column = down if down < height else 0, along if along < width else 0
            if (
                slots[row, column] == UNCLAIMED
                and touches(around, row, column, first)
                and touches(around, row, column, second)
            ):
                slots[row, column] = count
                nodes[2 * count], nodes[2 * count + 1] = row, column
                count += 1
    return count


@kernel
def inherit(
    around: np.ndarray, box: Box, nodes: Any, count: int, places: Any, parent_nodes: Any, parent_count: int
) -> int:
    """Append the parent's nodes that touch `box`, and note their `places` there. Returns the new count."""
    for place in range(parent_count):
        row, column = parent_nodes[2 * place], parent_nodes[2 * place + 1]
        # Written first and kept after, since a branch here would be unpredictable.
        nodes[2 * count], nodes[2 * count + 1], places[count] = row, column, place
        count += touches(around, row, column, box)
    for strain in range(STRAIN_NODES):
        places[count + strain] = parent_count + strain
    return count
