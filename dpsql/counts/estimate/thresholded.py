"""Confidence intervals for counts that are published only because they passed a threshold.

A rare key passes only when its noise is large, so the usual interval would nearly always be too
high for it. These intervals hold among the releases in which their key was published.
"""

import math
from dataclasses import dataclass

import numpy as np

from dpsql.arrays import Columns, Floats
from dpsql.counts.estimate.intervals import count_columns, margin
from dpsql.counts.roll_ups import RollUp
from dpsql.privacy.noisy import FoundKeys, NoisyCounts


@dataclass(frozen=True)
class ThresholdedCounts:
    """A table by one unlisted key, whose counts are the readings that chose its values."""

    cells: FoundKeys
    cutoff: float  # Every reading is above this, which is the threshold unless the table was full.
    total: NoisyCounts  # This reading of their sum was made afterwards, with noise of its own.

    def figures(self, roll_up: RollUp, confidence: float) -> Columns:
        """Return the cells, or their total."""
        counts = np.maximum(np.rint(self.cells.values), 1)
        if roll_up.shape == counts.shape:
            return count_columns(counts, *self._of_cells(1 - confidence))
        return count_columns(counts.sum(keepdims=True), *self._of_total(1 - confidence))

    def _of_cells(self, miss: float) -> tuple[Floats, Floats]:
        """Invert the test of each count n, given that its reading y passed the cutoff c.

        In noise scales, and for n > c, P(Y ≥ y | Y > c) = exp(n − y) / (2 − exp(c − n)). Setting
        that to miss/2 gives a quadratic in exp(n). Close to the cutoff it has no root, since every
        smaller count explains the reading equally well. Passing only makes low readings rarer, so
        the upper end is the usual one. Truncation lightens both tails.
        """
        values, scale, step = self.cells.values, self.cells.scales[0], self.cells.resolution
        closeness = np.exp(np.minimum(self.cutoff + step - values, 0) / scale)
        root = np.sqrt(np.maximum(miss**2 - 2 * miss * closeness, 0))
        low = np.where(root > 0, values + scale * np.log((miss + root) / 2) - step, 1)
        high = values - scale * math.log(miss) + step
        largest_noise = self.cells.threshold
        return np.maximum(low, np.maximum(values - largest_noise, 1)), high

    def _of_total(self, miss: float) -> tuple[Floats, Floats]:
        """Intersect two intervals that each miss half as often: the cells' sum, and `total`.

        A key that passes with any noise has the usual noise. Another has a reading of at most twice
        the largest noise past the cutoff, and is taken to have had the largest noise.
        """
        values, largest_noise = self.cells.values, self.cells.threshold
        doubtful = np.count_nonzero(values <= self.cutoff + 2 * largest_noise)
        summed = margin(2 * float(np.sum(self.cells.scales**2)), 1 - miss / 2)
        direct = margin(2 * self.total.scales[0] ** 2, 1 - miss / 2)
        low = np.maximum(
            values.sum() - summed - doubtful * largest_noise, self.total.values - direct
        )
        return low, np.minimum(values.sum() + summed, self.total.values + direct)
