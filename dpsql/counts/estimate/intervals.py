"""Confidence intervals that follow from the noise alone, and so hold for each figure."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Columns, Floats
from dpsql.counts import tuning
from dpsql.counts.estimate.larger_zones import ZoneReadings, unbiased
from dpsql.counts.estimate.least_squares import TINY, Reading
from dpsql.counts.roll_ups import RollUp


class Unbiased(NamedTuple):
    """All that some figures' confidence intervals follow from. Independent ones add up by field."""

    centre: Floats
    variance: Floats
    allowance: Floats  # The truth may be this far above the centre, apart from the noise.

    def interval(self, confidence: float) -> tuple[Floats, Floats]:
        reach = margin(self.variance, confidence)
        return self.centre - reach, self.centre + reach + self.allowance


@dataclass(frozen=True)
class Estimate:
    """A table of estimated counts, and the readings behind it. Arrays have an axis for each key."""

    counts: Floats
    readings: list[Reading]  # The first is of the cells, and the others are of marginals.
    allowance: Floats  # Each cell may hold this many rows beyond the contribution bound.
    zones: ZoneReadings = field(default_factory=dict)

    def figures(self, roll_up: RollUp, confidence: float) -> Columns:
        """Return these totals, or the cells, with confidence intervals.

        An interval lies around the unbiased reading, and is then widened to hold the estimate.
        """
        counts = roll_up.sum(np.rint(self.counts / TINY) * TINY)
        return count_columns(counts, *self.unbiased(roll_up).interval(confidence))

    def unbiased(self, roll_up: RollUp) -> Unbiased:
        is_cells = roll_up == RollUp(self.counts.shape)
        centre, variance = (
            self.readings[0] if is_cells else unbiased(roll_up, self.readings, self.zones)
        )
        return Unbiased(centre, np.asarray(variance), roll_up.sum(self.allowance))


def count_columns(counts: Floats, low: Floats, high: Floats) -> Columns:
    """Return the published columns. The intervals get whole ends, and hold their estimates."""
    low = np.clip(np.ceil(low), 0, np.floor(counts))
    high = np.maximum(np.floor(high), np.ceil(counts))
    reliable = (high - low <= 2 * tuning.RELIABLE * counts) & (counts > 0)
    columns = {"count": counts, "low": low, "high": high, "reliable": reliable}
    return {name: values.ravel() for name, values in columns.items()}


def margin(variance: Floats | float, confidence: float) -> Floats:
    """Return how far a weighted sum of integer Laplace draws strays from 0 with this confidence.

    `variance` is that of continuous noise. Half a unit more covers discrete noise, whose tail
    past k is lighter than the continuous one's past k + ½.
    """
    return deviations(confidence) * np.sqrt(variance) + 0.5


def deviations(confidence: float) -> float:
    """Return how many standard deviations hold a weighted sum of Laplace draws this often.

    This is the larger of the quantiles of the two extremes: one draw, and the normal distribution.
    That it bounds the sums between them is not proved, but tested by exact convolution.
    """
    return max(NormalDist().inv_cdf((1 + confidence) / 2), -math.log(1 - confidence) / math.sqrt(2))
