"""From noisy cells to a dK-2 series of whole, non-negative counts."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.db.udf import run_udf
from dpsql.graph.tuning import dk_series as tuning
from dpsql.privacy.noisy import NoisyCounts


@dataclass(frozen=True)
class Series:
    """The occupied cells of a dK-2 series: `edges` edges join degrees `degree_a` ≤ `degree_b`."""

    degree_a: Ints
    degree_b: Ints
    edges: Ints

    def stubs_by_degree(self) -> Ints:
        """The number of edge ends at each degree, from 0."""
        stubs = np.zeros(self.degree_b.max(initial=0) + 1, dtype=np.int64)
        np.add.at(stubs, self.degree_a, self.edges)
        np.add.at(stubs, self.degree_b, self.edges)
        return stubs


def believable_total(edge_count: NoisyCounts) -> int:
    """The noisy edge count, limited so that noise cannot call for a huge graph."""
    total = max(int(edge_count.values[0]), 0)
    is_certain = total > tuning.CERTAIN_SCALES * edge_count.scales[0]
    return total if is_certain else min(total, tuning.MOST_UNCERTAIN_EDGES)


def consistent_series(cells: NoisyCounts, total: int) -> Series:
    """The series nearest the noisy cells that has no negative count and at most `total` edges."""
    positive = np.flatnonzero(cells.values > 0)  # the others end empty, and are half of millions
    candidates = replace(cells, values=cells.values[positive], scales=cells.scales[positive])
    fit = partial(remove_excess, total=total)
    returns = {"edges": "DOUBLE"}
    found = run_udf("graph/consistent_series", fit, returns, noisy_series=candidates.table)
    # Rounding the running sum keeps the total, which rounding each cell would not.
    edges = np.diff(np.floor(np.cumsum(found["edges"]) + 0.5), prepend=0).astype(np.int64)
    occupied = edges > 0
    degree_a, degree_b = (key[positive[occupied]].astype(np.int64) for key in cells.keys)
    return Series(degree_a, degree_b, edges[occupied])


def remove_excess(counts: Floats, variances: Floats, total: int) -> Floats:
    """Set negative counts to zero, and take what then exceeds `total` from the positive ones.

    Each cell gives in proportion to its variance until it is empty, which is the weighted
    least-squares fit. A shortfall is left alone: those edges may lie above the degree cap.
    """
    fitted = np.zeros(len(counts))
    positive = np.flatnonzero(counts > 0)
    while len(positive):
        kept, weights = counts[positive], variances[positive]
        kept = kept - max(kept.sum() - total, 0) * (weights / weights.sum())
        if kept.min() > 0:
            fitted[positive] = kept
            break
        positive = positive[kept > 0]
    return fitted
