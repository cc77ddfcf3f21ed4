"""Consistency: one table of counts that are never negative, and that fit all the marginals."""

from collections.abc import Mapping

import numpy as np

from dpsql.arrays import Floats
from dpsql.counts import tuning
from dpsql.counts.estimate.least_squares import TINY
from dpsql.counts.estimate.posterior import Posterior
from dpsql.counts.roll_ups import RollUp
from dpsql.inference.proportional_fitting import marginal


def pool_with_cells(totals: Posterior, cells: Posterior) -> Posterior:
    """Update a marginal by what the posteriors of its cells add to it.

    The cells' forecast came from the marginal, so their shrinkage towards it adds nothing.
    """
    shape = totals.mean.shape
    sums, variance = marginal(cells.mean, shape), marginal(cells.variance, shape)
    own = marginal(cells.mean * (1 - cells.shrinkage), shape) / (sums + TINY)
    gain = own * totals.variance / (own**2 * totals.variance + variance + TINY**2)
    mean = np.maximum(totals.mean + gain * (sums - totals.mean), 0)
    return totals._replace(mean=mean, variance=totals.variance * (1 - gain * own))


def fit_cells(cells: Posterior, totals: list[Floats]) -> Floats:
    """Fit cells to their marginals, but move none by more than a part of its posterior deviation.

    Where the prior is wrong, many small errors add up to a gap in a total. A spike must not make up
    for that, so the cells that follow their own readings move least.
    """
    variance = cells.variance * (cells.shrinkage + tuning.LEAST_GIVE)
    reach = tuning.REACH * np.sqrt(cells.variance)
    return fit_to_totals(cells._replace(variance=variance), totals, reach)


def fit_to_totals(
    counts: Posterior,
    totals: list[Floats],
    reach: Floats | float = np.inf,
    larger_zones: Mapping[RollUp, Floats] | None = None,
) -> Floats:
    """Move counts in proportion to their variances until they fit, and by `reach` at most.

    A step down divides a count instead of subtracting from it, which keeps it positive.
    """
    fitted = counts.mean + TINY**2
    give, least, most = counts.variance / fitted, fitted - reach, fitted + reach
    targets = [*((RollUp(each.shape), each) for each in totals), *(larger_zones or {}).items()]
    for _ in range(tuning.ROUNDS):
        for roll_up, wanted in targets:
            slack = roll_up.sum(fitted * give) + TINY**2
            step = give * roll_up.spread((wanted - roll_up.sum(fitted)) / slack)
            fitted *= (1 + np.clip(step, 0, 1)) / (1 - np.minimum(step, 0))
            np.clip(fitted, least, most, out=fitted)
    return fitted
