"""Estimate the degree of each item in a public list, where the people who link to them are hidden.

Every item is read under a cap on each person's pairs. The leading ones are read again without it.
"""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.one_side import degree_cap, signal
from dpsql.graph.tuning import one_side as tuning
from dpsql.graph.tuning.traits import FITTING_ROUNDS
from dpsql.inference.mixture import mixture_weights, responsibilities
from dpsql.privacy.noisy import NoisyCounts

_GRID = np.append([0, 1 / 64, 1 / 16, 1 / 4], np.arange(0.5, 24, 0.5))  # It is in Laplace scales.


def item_cap(people: Ints, items: int, epsilon: Fraction) -> int:
    """Choose a cap from the lower quartile of degrees up.

    A higher one favours people with few pairs less, and adds noise. It may rise until an average
    item, counted in Laplace scales, is down to the square root of what the lowest cap gives.
    """
    least = int(np.quantile(people, 0.25))
    caps = np.unique(np.geomspace(least, degree_cap(people, epsilon)).astype(np.int64)).tolist()
    enough = np.sqrt(signal(people, least, epsilon) * items)
    return max([least, *(cap for cap in caps if signal(people, cap, epsilon) > enough)])


def posterior_means(capped: NoisyCounts) -> Floats:
    """Shrink the items that noise could explain, by empirical Bayes. Clear ones stay as read."""
    scale = capped.scales[0]
    faint = capped.values < _GRID[-1] / 2 * scale
    # Under Laplace noise, all negative readings have the same likelihood ratios as 0.
    seen = np.clip(capped.values / scale, 0, _GRID[-1]).round(2)
    values, which, repeats = np.unique(seen, return_inverse=True, return_counts=True)
    likelihoods = np.exp(-np.abs(values[:, None] - _GRID))
    prior = mixture_weights(likelihoods, 1 / len(_GRID), repeats, steps=10 * FITTING_ROUNDS)
    means = scale * responsibilities(likelihoods, prior) @ _GRID
    return np.where(faint & (scale > 1 / _GRID[-1]), means[which], capped.values.clip(1e-9))


def leading(degrees: Floats, epsilon: Fraction) -> Ints:
    """Choose the items to read again. Each adds noise to all, so the last must still stand out."""
    order = np.argsort(-degrees, kind="stable")[: tuning.MOST_LEADING]
    # This is the standard deviation of K-norm noise on 1, 2, 3... figures.
    noise = (np.arange(len(order)) + 3.5) / 6**0.5 / float(epsilon)
    return order[: max(np.count_nonzero(noise < tuning.LEADING_NOISE * degrees[order]), 1)]


def item_degrees(first: Floats, variance: float, again: NoisyCounts, people: Ints) -> Ints:
    """Pool the leading items' two estimates, and scale the others to the edges that are left.

    The `first` estimates have this `variance`, and they lean towards people with few pairs.
    """
    places, degrees = again.keys[0].astype(np.int64), first.copy()
    doubt = variance + (tuning.CAP_ERROR * np.maximum(first[places], again.values)) ** 2
    pooled = first[places] + (again.values - first[places]) * doubt / (doubt + again.variances)
    degrees[places] = 0
    left = max(people.sum() - pooled.clip(0, len(people)).sum(), 0)
    degrees *= min(left / (degrees.sum() + 1e-9), 1 + tuning.CAP_ERROR)
    degrees[places] = pooled
    degrees = (degrees * people.sum() / (degrees.clip(0).sum() + 1e-9)).clip(0, len(people))
    # Rounding the running sum keeps the total, even where most items have a fraction of an edge.
    order, whole = np.argsort(-degrees, kind="stable"), np.zeros(len(degrees), np.int64)
    whole[order] = np.sort(np.diff(np.rint(np.cumsum(degrees[order])), prepend=0))[::-1]
    return whole
