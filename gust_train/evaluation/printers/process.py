"""What every test process offers."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator

from gust_train.evaluation.printers.bed import Bed


class Process(ABC):
    """A process set up for one design. Lengths are in the units of `Bed`."""

    def __init__(self, bed: Bed) -> None:
        self.bed = bed

    @abstractmethod
    def fabricate(self, block: Generator, cell: Generator) -> np.ndarray:
        """One copy, as a field on the bed that is positive in solid.

        `block` starts in the same state for all cells of a block, so they share what is drawn from it.
        """


def drift(block: Generator, cell: Generator, between: float, within: float) -> float:
    """A log-normal factor near 1, with relative deviations `between` blocks and `within` a block."""
    return float(np.exp(block.normal(0, between) + cell.normal(0, within)))
