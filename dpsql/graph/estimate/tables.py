"""Post-processing that the tables of degrees, groups and weights share."""

from collections.abc import Callable
from functools import partial

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.db.udf import run_udf
from dpsql.graph.primitives.knots import Knots
from dpsql.graph.tuning import traits as tuning
from dpsql.inference.mixture import mixture_weights
from dpsql.privacy.noisy import NoisyCounts, one_table

_CELLS_AT_ONCE = 2**13  # This bounds the memory for a table of many groups.


def consistent(
    name: str, fit: Callable[..., Floats], readings: list[NoisyCounts], **public: object
) -> Floats:
    """Run sql/NAME.sql, whose UDF is `fit(noisy values, their variances, **public)`."""
    udf = partial(fit, **public)
    return run_udf(name, udf, {"fit": "DOUBLE"}, readings=one_table(readings))["fit"]


def shrunk(noisy: Floats, variances: Floats | float, expected: Floats) -> Floats:
    """Shrink noisy cells towards a model's, by empirical Bayes. No result is negative.

    The prior on a cell's ratio to its `expected` value is a mixture of normal distributions that
    overlap their neighbours. Its weights are fitted to all cells.
    """
    variances = np.broadcast_to(variances, noisy.shape)
    batches = [
        slice(start, start + _CELLS_AT_ONCE) for start in range(0, len(noisy), _CELLS_AT_ONCE)
    ]
    likelihood = np.empty((len(noisy), len(tuning.RATIOS)))
    for cells in batches:
        means, leeway = _components(expected[cells])
        spread = leeway + variances[cells, None]
        fit = -((noisy[cells, None] - means) ** 2 / spread + np.log(spread)) / 2
        likelihood[cells] = np.exp(fit - fit.max(axis=1, keepdims=True))
    near_the_model = 1 / (1 + 4 * np.log(np.maximum(tuning.RATIOS, tuning.RATIOS[1])) ** 2)
    prior = mixture_weights(likelihood, near_the_model, steps=tuning.FITTING_ROUNDS)
    posterior = np.empty(len(noisy))
    for cells in batches:
        means, leeway = _components(expected[cells])
        moved = means + (noisy[cells, None] - means) * leeway / (leeway + variances[cells, None])
        posterior[cells] = (likelihood[cells] * moved) @ prior / (likelihood[cells] @ prior)
    beyond = noisy > expected * tuning.RATIOS[-1] + tuning.SIGNIFICANT * np.sqrt(variances / 2)
    return np.where(beyond, noisy, np.maximum(posterior, 0))


def _components(expected: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the variance of each cell's prior components."""
    means = np.outer(expected, tuning.RATIOS)
    return means, (means * (tuning.RATIOS[-1] / tuning.RATIOS[-2] - 1) / 2) ** 2


def cell_weights(knots: Knots, first: Floats, second: Floats) -> Floats:
    """Return what each pair of degrees adds to each cell, with one row for each pair."""
    lower, higher = knots.cells()
    a, b = knots.weights(first), knots.weights(second)
    mirrored = (lower != higher) & knots.folded
    return a[:, lower] * b[:, higher] + mirrored * a[:, higher] * b[:, lower]


def cross_counts(rows: Ints, columns: Ints, size: int) -> Ints:
    """Count each pair of labels, in a square contingency table."""
    return np.bincount(rows * size + columns, minlength=size**2).reshape(size, size)


def as_edges(ends: Floats) -> Floats:
    """Turn a symmetric table of edge ends into one of edges, on and under the diagonal."""
    return np.tril(ends) - np.diag(np.diag(ends)) / 2
