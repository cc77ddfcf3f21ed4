"""S1 and S3: a two-level grid chosen from noisy counts, and its bands of like use to queries."""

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


def coarse_side(noisy_total: float, epsilon: float, stretch: int = 1) -> int:
    """S1.1: m₁ = max(10, ⌈√(N·ε/c)/4⌉), times `stretch`."""
    wanted = math.ceil(math.sqrt(max(noisy_total, 0) * epsilon / tuning.COARSE_CONSTANT) / 4)
    return min(stretch * max(wanted, tuning.MIN_COARSE_SIDE), tuning.MAX_COARSE_SIDE)


def fine_sides(noisy_counts: Floats, epsilon: float) -> Ints:
    """S1.2: m₂ = ⌈√(N'·ε/c₂)⌉ for each coarse cell, all shrunk alike to fit tuning.MAX_CELLS."""
    wanted = noisy_counts * epsilon / tuning.FINE_CONSTANT
    while True:
        sides = np.ceil(np.sqrt(np.maximum(wanted, 1)))
        excess = np.sum(sides**2) / tuning.MAX_CELLS
        if excess <= 1:
            return np.asarray(sides, np.int64)
        wanted /= max(excess, 1.05)  # rounding up can swallow a smaller step


def power_of_two_below(sides: Ints) -> Ints:
    return 1 << (np.frexp(sides)[1].astype(np.int64) - 1)


def contribution_rates(boxes: Floats, lattice_side: int) -> Floats:
    """S3.1: the share of the lattice's range queries that cover the unit at each box's centre.

    Of the M(M+1)/2 intervals on one axis, i(M-i+1) cover unit i.
    """
    units = np.floor((boxes[:, :2] + boxes[:, 2:]) / 2 * lattice_side) + 1
    shares = units * (lattice_side - units + 1) / (lattice_side * (lattice_side + 1) / 2)
    return np.asarray(shares[:, 0] * shares[:, 1])


def split_into_leaves(grid_of_cell: Ints, rates: Floats) -> tuple[Ints, Ints]:
    """S3.2: the leaf of each cell and the grid of each leaf. A leaf is one band of one grid."""
    bands = np.minimum((rates / rates.max() * tuning.BANDS).astype(np.int64), tuning.BANDS - 1)
    leaves, leaf_of_cell = np.unique(grid_of_cell * tuning.BANDS + bands, return_inverse=True)
    return leaf_of_cell, leaves // tuning.BANDS
