"""Forecasting each count from all the others. A cell's own noise is never among its features."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Floats, Ints
from dpsql.counts import tuning
from dpsql.counts.layout import Key

TINY = 1e-6  # the least forecast: logarithms are taken of them
_FITTED_CELLS = 50_000
_NEWTON_STEPS = 12
_BALANCING_ROUNDS = 8
_DISTANCE_KNOTS = 6


def forecast_alone(
    noisy: Floats, scales: Floats, keys: Sequence[Key], alike: Floats | None = None
) -> Floats:
    """For a table without totals. `alike` holds counts that are likely to be much the same."""
    variances = 2 * scales**2
    floor = np.sqrt(variances.mean()) / 4 + TINY
    ones = np.ones_like(noisy)
    features = [
        np.log(np.maximum(sums / np.maximum(cells, 1), 0) + floor)
        for sums, cells in zip(_around(noisy, keys, 2), _around(ones, keys, 2), strict=True)
    ]
    logs = np.log(np.maximum(noisy, 0) + floor)
    features += [
        np.where(cells > 0, sums / np.maximum(cells, 1), logs.mean())
        for sums, cells in zip(_around(logs, keys, 2), _around(ones, keys, 2), strict=True)
    ]
    if alike is not None:
        features += [np.log(alike + floor), np.log(alike + TINY + floor / 30)]
    base = np.full(noisy.shape, max(noisy.mean(), floor / 10))
    return _regress(noisy, variances, base, [f - f.mean() for f in features], 1.0)


def forecast_cells(
    noisy: Floats,
    scales: Floats,
    keys: Sequence[Key],
    rows: Floats,
    others: Floats,
    alike: Floats | None,
) -> Floats:
    """`rows` are the totals of the first key, and `others` the totals over it."""
    variances = 2 * scales**2
    base = _balanced(np.ones(noisy.shape), rows, others)
    distances = keys[1].distances
    if alike is not None:
        base = _balanced(
            alike + base * (tuning.UNLIKE * alike.sum() / base.sum()) + TINY, rows, others
        )
    elif distances is not None:
        steps = np.log1p(distances).reshape(distances.shape + (1,) * (noisy.ndim - 2))
        knots = np.linspace(0, steps.max(), _DISTANCE_KNOTS, endpoint=False)
        features = [np.maximum(steps - knot, 0).astype(np.float32) for knot in knots]
        base = _balanced(base / (1 + distances.reshape(steps.shape)) ** 2, rows, others)
        for _ in range(2):
            base = _balanced(_regress(noisy, variances, base, features, 0.5), rows, others)
    precisions = base / (variances + base + tuning.RATIO_STRAY * base**2)
    sums, weights = (precisions * noisy).astype(np.float32), (precisions * base).astype(np.float32)
    features = [
        np.log(
            np.maximum(
                (above + tuning.RATIO_PRIOR) / (below + tuning.RATIO_PRIOR), tuning.LEAST_RATIO
            )
        )
        for above, below in zip(_around(sums, keys, 3), _around(weights, keys, 3), strict=True)
    ]
    return _balanced(_regress(noisy, variances, base, features, tuning.RATIO_STRAY), rows, others)


def _around(table: NDArray[Any], keys: Sequence[Key], least_keys: int) -> Iterator[Floats]:
    """For each sense in which other cells are related to a cell, the sum over those."""
    for dimension, key in enumerate(keys):
        for places in key.nearby:
            yield _gathered(table, places, dimension)
        if len(keys) >= least_keys:
            yield table.sum(dimension, keepdims=True) - table
    if len(keys) > 1 and keys[1].returns:
        yield _without_loops(table.swapaxes(0, 1))  # the reverse flow
    for (one, first), (other, second) in combinations(enumerate(keys), 2):
        if first.nearby and second.nearby:
            yield _gathered(_gathered(table, first.nearby[0], one), second.nearby[0], other)


def _gathered(table: Floats, places: Ints, dimension: int) -> Floats:
    padding = [(0, int(each == dimension)) for each in range(table.ndim)]
    padded = np.pad(table, padding)  # so that -1 finds a zero
    return sum((padded.take(column, dimension) for column in places.T), np.zeros_like(table))


def _without_loops(flows: Floats) -> Floats:
    flows = flows.copy()
    flows[np.diag_indices(len(flows))] = 0
    return flows


def _regress(
    noisy: Floats, variances: Floats, base: Floats, features: list[Floats], stray: float
) -> Floats:
    """base · exp(features · β), by quasi-likelihood with the noise's variance and the counts'."""
    sample = np.unravel_index(_largest(base.ravel() ** 2 / variances.ravel()), base.shape)
    columns = [np.broadcast_to(each, base.shape)[sample] for each in [np.ones(1), *features]]
    design, start = np.column_stack(columns), base[sample]
    slopes = np.zeros(len(columns))
    ridge = np.diag([TINY] + [tuning.RIDGE] * len(features))
    for _ in range(_NEWTON_STEPS):
        mean = start * np.exp(design @ slopes)
        weights = mean / (variances[sample] + mean + stray * mean**2)
        pull = (weights * (noisy[sample] - mean)) @ design - ridge @ slopes
        step = np.linalg.solve((design.T * (weights * mean)) @ design + ridge, pull)
        slopes += step / max(np.abs(design @ step).max() / 2, 1)
    exponent = sum(slope * each for slope, each in zip(slopes[1:], features, strict=True))
    return np.maximum(base * np.exp(slopes[0] + exponent), TINY)


def _largest(signals: Floats) -> Ints:
    """The cells that say most, or an even share of them where many say as much."""
    if len(signals) <= _FITTED_CELLS:
        return np.arange(len(signals))
    running = np.cumsum(np.minimum(signals, 1))
    return np.unique(np.searchsorted(running, np.linspace(0, running[-1], _FITTED_CELLS)))


def _balanced(table: Floats, rows: Floats, others: Floats) -> Floats:
    """The table scaled to both kinds of total, by iterative proportional fitting."""
    flat, columns = table.reshape(len(rows), -1), np.maximum(others.ravel(), TINY)
    across = np.ones(len(rows))
    for _ in range(_BALANCING_ROUNDS):
        down = columns / (across @ flat)
        across = np.maximum(rows, TINY) / (flat @ down)
    return np.maximum(flat * across[:, None] * down, TINY).reshape(table.shape)
