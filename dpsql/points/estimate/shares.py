"""Sharing a cell's count among its four children, by their readings and their neighbours."""

import math

import numpy as np
from numba import njit

from dpsql.arrays import Bools, Floats
from dpsql.points.estimate.surroundings import CENTRE, Surroundings

# Tuned with benchmarks/points, as one setting for all its data sets and epsilons.
OWN_PULL, CORNER_PULL = 0.1, 0.4  # beside 1 for each neighbour along an edge
LEAST_PULL = 0.3  # times 1/epsilon
PULL_POWER = 0.8
PRIOR_STRENGTH = 1.0  # the sum of four children's gamma shapes; small means sparse
DOUBT = 2.0  # a reading supports counts up to this many deviations above it


def share(
    around: Surroundings, read: Bools, values: Floats, variances: Floats, epsilon: float
) -> Floats:
    """Four positive counts per cell that sum to its own.

    `values` and `variances` have a row for each cell whose children were `read`.
    """
    totals = around.counts[:, CENTRE]
    pulls = _pulls(around) + LEAST_PULL / epsilon
    parts = pulls**PULL_POWER
    priors = pulls[read] * (np.maximum(values, 0) + DOUBT * np.sqrt(variances))
    priors *= PRIOR_STRENGTH / priors.sum(axis=1, keepdims=True)
    fitted = np.empty_like(priors)
    _divide(totals[read], priors, values, variances, fitted)
    parts[read] = fitted
    return np.asarray(parts * (totals / parts.sum(axis=1))[:, None])


def _pulls(around: Surroundings) -> Floats:
    """Each child's weight, from its parent and the three neighbours that it touches."""
    first = np.array([[CORNER_PULL, 1, 0], [1, OWN_PULL, 0], [0, 0, 0]])
    weights = np.stack([first, first[:, ::-1], first[::-1], first[::-1, ::-1]]).reshape(4, 9)
    return np.asarray(np.einsum("pn,cn->pc", around.counts, weights))


@njit(cache=True)
def _divide(
    totals: Floats, priors: Floats, values: Floats, variances: Floats, parts: Floats
) -> None:
    """Maximise Σ prior·log(x) - (x - value)²/(2·variance), subject to Σx = total.

    Σx is convex and falls with the Lagrange multiplier, so Newton's method, started from the
    least-squares multiplier, climbs to the root without passing it.
    """
    for row in range(len(totals)):
        excess, spread = -totals[row], 0.0
        for child in range(4):
            excess += values[row, child]
            spread += variances[row, child]
        multiplier = excess / spread
        for _ in range(60):
            total = slope = 0.0
            for child in range(4):
                variance = variances[row, child]
                centre = values[row, child] - multiplier * variance
                lift = priors[row, child] * variance
                root = math.sqrt(centre * centre + 4 * lift)
                part = (centre + root) / 2 if centre > 0 else 2 * lift / (root - centre)
                parts[row, child] = part
                total += part
                slope += variance * part / root
            if total - totals[row] <= 1e-4 * min(totals[row], math.sqrt(spread)):
                break
            multiplier += (total - totals[row]) / slope
