"""Consistency: one table of counts that are never negative, and fit both kinds of total."""

import numpy as np

from dpsql.arrays import Floats
from dpsql.counts.estimate.forecast import TINY
from dpsql.counts.estimate.posterior import Belief

_ROUNDS = 10
_LARGEST_STEP = 2.0  # of a count's logarithm in one round


def reconcile(
    cells: Belief, borrowed: Floats, rows: Belief, others: Belief, total: Belief | None
) -> tuple[Belief, Belief, Belief, Belief]:
    """Cells, both kinds of total and the sum, each informed by the others.

    `cells` has a row for each of `rows`. `borrowed` is the share of a cell's mean that its forecast
    decided, which came from the totals.
    """
    rows, others = _pooled(rows, cells, borrowed, 1), _pooled(others, cells, borrowed, 0)
    total = pooled_sum(rows, pooled_sum(others, total))
    rows, others = (Belief(fit_total(each, total).mean, each.variance) for each in (rows, others))
    return _tilted(cells, {1: rows, 0: others}), rows, others, total


def pooled_sum(parts: Belief, known: Belief | None) -> Belief:
    mean, variance = parts.mean.sum(keepdims=True), parts.variance.sum(keepdims=True)
    if known is None:
        return Belief(mean, variance)
    weight = known.variance / (known.variance + variance + TINY**2)
    return Belief(known.mean + weight * (mean - known.mean), weight * variance)


def fit_total(cells: Belief, total: Belief) -> Belief:
    return _tilted(cells, {0: Belief(np.maximum(total.mean[0], 0), total.variance[0])})


def _tilted(cells: Belief, totals: dict[int, Belief]) -> Belief:
    """Tilting a count's distribution keeps it positive, and moves it by its variance."""
    counts = cells.mean + TINY**2
    give = np.minimum(cells.variance / counts, 100 * np.sqrt(cells.variance.max()) + 1)
    for _ in range(_ROUNDS):
        for axis, wanted in totals.items():
            tilt = (wanted.mean - counts.sum(axis)) / ((counts * give).sum(axis) + TINY**2)
            step = np.minimum(np.expand_dims(tilt, axis) * give, _LARGEST_STEP)
            counts *= (1 + np.maximum(step, 0)) / (1 - np.minimum(step, 0))
    variance = counts * give
    for axis, known in totals.items():
        room = variance.sum(axis, keepdims=True) + np.expand_dims(known.variance, axis)
        variance *= 1 - variance / (room + TINY**2)
    return Belief(counts, variance)


def _pooled(totals: Belief, cells: Belief, borrowed: Floats, axis: int) -> Belief:
    """With what the cells' own readings add. Their sum echoes the totals, as far as it borrowed."""
    sums = cells.mean.sum(axis)
    own = (cells.mean * (1 - borrowed)).sum(axis) / (sums + TINY)
    variance = cells.variance.sum(axis)
    gain = own * totals.variance / (own**2 * totals.variance + variance + TINY**2)
    mean = totals.mean + gain * (sums - totals.mean)
    return Belief(np.maximum(mean, 0), totals.variance * (1 - gain * own))
