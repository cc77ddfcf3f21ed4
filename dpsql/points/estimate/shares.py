"""Sharing a cell's count among its four children, by their readings and their neighbours."""

import math

import numpy as np
from numba import njit

from dpsql.arrays import Bools, Floats, Ints
from dpsql.points.estimate.surroundings import CENTRE, Surroundings

# Tuned on the points yardstick, as one setting for all its data sets and epsilons.
# A child is pulled by 3 by 3 cells: these weights are for the left bottom one, and mirrored.
PARENT_PULLS = np.array([[0.4, 1, 0], [1, 0.1, 0], [0, 0, 0]])  # around its parent
CHILD_PULLS = np.array([[0.5, 4, 0.5], [4, 0, 0.4], [0.5, 0.4, 0]])  # around the child itself
PARENT_PULLS_KEPT = 0.1  # once the child's own neighbours are known
LEAST_PULL = 0.3  # times 1/epsilon
PULL_POWER = 0.8
SPARSE_POWER = 1.3
DOUBT = 2.0  # a reading supports counts up to this many deviations above it

# Chosen on uniform and Gaussian points. They leave the yardstick's errors as they are.
EVEN_STRENGTH, EVEN_POWER = 40.0, 30
EVEN_WITNESSES = 6  # of the 3 by 3 cells; the rest are guesses, which always look even


def share(
    around: Surroundings, read: Bools, values: Floats, variances: Floats, epsilon: float
) -> Floats:
    """Four positive counts per cell that sum to its own.

    `values` and `variances` have a row for each cell whose children were `read`. A first fit
    tells each child its own neighbours, which guide the second.
    """
    totals = around.counts[:, CENTRE]
    support = np.maximum(values, 0) + DOUBT * np.sqrt(variances)
    strengths = EVEN_STRENGTH * _evenness(around.counts[read], around.rows[read])

    def fit(pulls: Floats) -> Floats:
        pulls = pulls + LEAST_PULL / epsilon
        parts = pulls**PULL_POWER
        # Gamma shapes. Summing to 1 they expect a few full children, and to more, the pulls.
        priors = _scaled((pulls[read] * support) ** SPARSE_POWER, np.ones_like(strengths))
        priors += _scaled(parts[read], strengths)
        fitted = np.empty_like(priors)
        _divide(totals[read], priors, values, variances, fitted)
        parts[read] = fitted
        return _scaled(parts, totals)

    coarse = np.einsum("pn,cn->pc", around.counts, _mirrored(PARENT_PULLS))
    near = around.of_children(fit(coarse), np.arange(coarse.size)).counts.reshape(-1, 4, 9)
    return fit(PARENT_PULLS_KEPT * coarse + np.einsum("pcn,cn->pc", near, _mirrored(CHILD_PULLS)))


def _evenness(counts: Floats, rows: Ints) -> Floats:
    """1 where a neighbourhood's counts are equal, and quickly 0 as they differ."""
    ratios = np.exp(np.log(counts).mean(axis=1)) / counts.mean(axis=1)
    return np.where((rows >= 0).sum(axis=1) >= EVEN_WITNESSES, ratios**EVEN_POWER, 0)


def _mirrored(first: Floats) -> Floats:
    return np.stack([first, first[:, ::-1], first[::-1], first[::-1, ::-1]]).reshape(4, 9)


def _scaled(weights: Floats, totals: Floats) -> Floats:
    """Rows that sum to `totals`. Nothing underflows to zero, which could not be shared again."""
    return np.asarray(np.maximum(weights * (totals / np.einsum("pc->p", weights))[:, None], 1e-30))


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
