"""Unbiased totals from a table's noisy cells and marginals, by generalised least squares.

Every array has an axis for each key, of length 1 where that key is summed over.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Floats
from dpsql.counts.roll_ups import Shape
from dpsql.inference.proportional_fitting import marginal

# Published counts are multiples of this, so that they add up exactly, and no forecast is less. A
# smaller one would be exact only for smaller sums, and a larger one would add to empty cells.
TINY = 2.0**-20


class Reading(NamedTuple):
    """These values are unbiased. Each error is a weighted sum of independent Laplace draws."""

    values: Floats
    variance: float


def least_squares(readings: Sequence[Reading], shape: Shape) -> Reading:
    """Estimate one marginal from readings of the cells and of marginals, with independent noise.

    A marginal is its mean plus the deviations from that, and the two have uncorrelated errors.
    Every reading tells about the mean, but only those with the marginal's keys tell the deviations.
    """
    total = _pooled(readings, (1,) * len(shape))
    with_keys = [each for each in readings if np.all(np.greater_equal(each.values.shape, shape))]
    values, variance = _pooled(with_keys, shape)
    return Reading(
        values - values.mean() + total.values / values.size,
        variance * (1 - 1 / values.size) + total.variance / values.size**2,
    )


def _pooled(readings: Sequence[Reading], shape: Shape) -> Reading:
    """Sum each reading to `shape`, and average the sums by the inverse of their variances."""
    sums = [marginal(each.values, shape) for each in readings]
    precisions = [sums[0].size / (each.values.size * each.variance) for each in readings]
    return Reading(np.average(sums, axis=0, weights=precisions), 1 / sum(precisions))
