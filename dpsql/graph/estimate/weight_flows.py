"""Estimate how much weight lies between each pair of groups.

A weight is clipped to two limits, and its position between them runs from 0 to 1. Pairs within a
group have limits of their own, since they are often far heavier than those between groups.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.tables import shrunk
from dpsql.graph.primitives.knots import UNIT
from dpsql.graph.primitives.weight_scale import BIN_OF_ONE, BINS_PER_OCTAVE, LAST_OCTAVE
from dpsql.graph.traits import Traits
from dpsql.graph.tuning import traits as tuning
from dpsql.privacy.noisy import NoisyCounts


def positions(weights: Floats, low: Floats, high: Floats) -> Floats:
    return np.clip((weights - low) / np.where(high > low, high - low, np.inf), 0, 1)


def bin_scores(limits: Floats) -> Ints:
    """Give each bin's position, stretched to ±UNIT. Negative bins are indexed from the end.

    The number of pairs is known from another reading, so using both signs halves the noise.
    """
    last = LAST_OCTAVE * BINS_PER_OCTAVE
    bins = np.roll(np.arange(-last, last + 1), -last)
    weights = np.sign(bins) * 2.0 ** ((np.abs(bins) - BIN_OF_ONE) / BINS_PER_OCTAVE)
    return np.rint(UNIT * (2 * positions(weights, *limits.T[..., None]) - 1)).astype(np.int64)


@dataclass(frozen=True)
class WeighedTies:
    """The ties of a synthetic graph. Each lies in a cell of a flat, square table of groups."""

    size: int
    is_ordered: bool
    cells: Ints
    settings: Ints
    weights: Floats

    @classmethod
    def of(cls, traits: Traits, ends: Ints, settings: Ints, weights: Floats) -> "WeighedTies":
        """`ends` has a row for the groups of src, and one for those of dst."""
        size, is_ordered = len(traits.groups[1]), traits.directed or traits.bipartite
        first, second = ends if is_ordered else np.sort(ends, axis=0)
        return cls(size, is_ordered, first * size + second, settings, weights)

    @property
    def between(self) -> Ints:
        return self.settings // 2

    @cached_property
    def pairs(self) -> Floats:
        return self.sums(1.0)

    def sums(self, values: Floats | float) -> Floats:
        """Add up by cell. Each tie of a mutual pair counts a half, as in the reading."""
        halved = values / (1 + self.settings % 2)
        return np.bincount(self.cells, halved, self.size**2).astype(np.float64)

    def clipping_limits(self, epsilon: float) -> Floats:
        """Return a row of limits for ties within groups, and one for those between them.

        Clipping one more tie costs as much as it saves in noise when about 1/ε lie past the limit
        in each cell.
        """
        limits = np.zeros((2, 2))
        for between in np.unique(self.between):
            chosen = self.between == between
            weights, cells = self.weights[chosen], np.count_nonzero(np.bincount(self.cells[chosen]))
            clipped = min(tuning.CLIPPED_PER_SCALE * cells / epsilon / len(weights), 0.25)
            limits[between] = np.quantile(weights, [clipped, 1 - clipped])
            if limits[between, 0] == limits[between, 1]:  # Most ties weigh the same.
                limits[between] = weights.min(), weights.max()
        return limits

    def fitted_sums(
        self, reading: NoisyCounts, limits: Floats, pairs: NoisyCounts, flows: NoisyCounts | None
    ) -> Floats:
        """Estimate each cell's summed positions. `pairs` and `flows` are the readings of counts."""
        counts, doubt = self._table(pairs), pairs.variances[0]
        if flows is not None:
            net = self._table(flows, len(pairs.values))
            counts, doubt = (counts + counts.T + net - net.T) / 2, (doubt + flows.variances[0]) / 4
            np.fill_diagonal(counts, self._table(pairs).diagonal())
        noisy, variance = (self._table(reading) + counts).ravel() / 2, reading.variances[0] + doubt
        fitted = self.sums(positions(self.weights, *limits[self.between].T))
        is_within = np.eye(self.size, dtype=bool).ravel()
        for kind in (is_within, ~is_within):
            if (used := kind & (self.pairs > 0)).any():
                total = fitted[used].sum()
                expected = self.pairs[used] * total / self.pairs[used].sum()
                cells = shrunk(noisy[used], variance / 4, expected)
                fitted[used] = cells * total / (cells.sum() + 1e-9)
        return fitted

    def _table(self, reading: NoisyCounts, cells: int | None = None) -> Floats:
        table = np.zeros((self.size, self.size))
        table[tuple(keys[:cells].astype(np.int64) for keys in reading.keys)] = reading.values[
            :cells
        ]
        return table
