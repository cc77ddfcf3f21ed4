"""S1: the shape of a two-level adaptive grid, chosen from noisy counts."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.points.tuning import grids as tuning


@dataclass(frozen=True)
class TwoLevelGrid:
    """`side`² coarse cells over the unit square, each cut into `splits`² fine cells.

    Both are numbered row by row, and the fine cells of a coarse cell are consecutive.
    """

    side: int
    splits: Ints

    @classmethod
    def uniform(cls, side: int) -> Self:
        return cls(1, np.array([side], np.int64))

    @cached_property
    def first_cells(self) -> Ints:
        return np.cumsum(self.splits**2) - self.splits**2

    @cached_property
    def coarse_of_cell(self) -> Ints:
        return np.repeat(np.arange(len(self.splits)), self.splits**2)

    @cached_property
    def boxes(self) -> Floats:
        """Each edge is one division of integers, so equal fractions give equal floats."""
        coarse = self.coarse_of_cell
        splits = self.splits[coarse]
        row, column = self._places()
        column += coarse % self.side * splits
        row += coarse // self.side * splits
        return np.column_stack([column, row, column + 1, row + 1]) / (self.side * splits)[:, None]

    @property
    def lattice_side(self) -> int:
        """M = m₁·max(m₂)."""
        return self.side * int(self.splits.max())

    def nested_blocks(self) -> list[Ints]:
        """Parent links from the whole square down to the cells, by blocks of up to 2 by 2.

        The coarse cells are one of the levels.
        """
        if self.splits.max() == 1:
            return TwoLevelGrid.uniform(self.side).nested_blocks() if self.side > 1 else []
        halved = TwoLevelGrid(self.side, (self.splits + 1) // 2)
        coarse, (row, column) = self.coarse_of_cell, self._places()
        blocks = halved.first_cells[coarse] + row // 2 * halved.splits[coarse] + column // 2
        return [*halved.nested_blocks(), blocks]

    def _places(self) -> tuple[Ints, Ints]:
        """Each cell's row and column within its coarse cell."""
        coarse = self.coarse_of_cell
        return np.divmod(np.arange(len(coarse)) - self.first_cells[coarse], self.splits[coarse])


def coarse_side(noisy_total: float, epsilon: float) -> int:
    """S1.1: m₁ = max(10, ⌈√(N·ε/c)/4⌉)."""
    wanted = math.ceil(math.sqrt(max(noisy_total, 0) * epsilon / tuning.COARSE_CONSTANT) / 4)
    return min(max(wanted, tuning.MIN_COARSE_SIDE), tuning.MAX_COARSE_SIDE)


def fine_sides(noisy_counts: Floats, epsilon: float) -> Ints:
    """S1.2: m₂ = ⌈√(N'·ε/c₂)⌉ for each coarse cell, all shrunk alike to fit tuning.MAX_CELLS."""
    wanted = noisy_counts * epsilon / tuning.FINE_CONSTANT
    while True:
        sides = np.ceil(np.sqrt(np.maximum(wanted, 1)))
        excess = np.sum(sides**2) / tuning.MAX_CELLS
        if excess <= 1:
            return np.asarray(sides, np.int64)
        wanted /= max(excess, 1.05)  # rounding up can swallow a smaller step
