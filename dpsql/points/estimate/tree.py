"""The noisy counts known so far, on a quadtree, and the upward pass that pools them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

from dpsql.arrays import Floats, Ints
from dpsql.points.quadtree import ROOT
from dpsql.readings import Reading


@dataclass(frozen=True)
class Tree:
    cells: Ints  # sorted; with each cell come its parent and its siblings
    values: Floats
    precisions: Floats  # 1/variance, or 0 for a cell that was never read

    @classmethod
    def of_total(cls, total: Reading) -> Self:
        return cls(np.array([ROOT]), total.values, 1 / total.variances)

    def grown(self, cells: Ints, cut: Ints, reading: Reading) -> Self:
        """The tree on more `cells`, with the cut's earlier readings replaced."""
        values, precisions = np.zeros((2, len(cells)))
        old, read = np.searchsorted(cells, self.cells), np.searchsorted(cells, cut)
        values[old], precisions[old] = self.values, self.precisions
        values[read], precisions[read] = reading.values, 1 / reading.variances
        return type(self)(cells, values, precisions)

    def pooled(self) -> tuple[Floats, Floats, Ints]:
        """Per cell: the best count from it and below, its variance, and its first child or -1."""
        first_child = np.full(len(self.cells), -1)
        parents = np.searchsorted(self.cells, self.cells[1::4] >> 2)
        first_child[parents] = np.arange(1, len(self.cells), 4)
        counts, variances = np.empty((2, len(self.cells)))
        _pool(self.values.copy(), self.precisions.copy(), first_child, counts, variances)
        return counts, variances, first_child


@njit(cache=True)
def _pool(
    values: Floats, precisions: Floats, first_child: Ints, counts: Floats, variances: Floats
) -> None:
    """Weigh each cell's reading against its children's sum by inverse variance."""
    for cell in range(len(values) - 1, -1, -1):
        weighted, precision = values[cell] * precisions[cell], precisions[cell]
        if first_child[cell] >= 0:
            total = variance = 0.0
            for child in range(first_child[cell], first_child[cell] + 4):
                total += counts[child]
                variance += variances[child]
            weighted += total / variance
            precision += 1 / variance
        counts[cell], variances[cell] = weighted / precision, 1 / precision
