"""Estimating one table of counts from its noisy cells and marginals.

A model lowers the error of the estimates. The confidence intervals do not depend on it.
"""

import math
from collections.abc import Sequence

import numpy as np

from dpsql.arrays import Floats
from dpsql.counts.estimate.forecast import forecast_alone, forecast_cells
from dpsql.counts.estimate.least_squares import Reading, least_squares
from dpsql.counts.estimate.plan import key_groups
from dpsql.counts.estimate.posterior import Posterior, posterior
from dpsql.counts.estimate.reconcile import fit_cells, fit_to_totals, pool_with_cells
from dpsql.counts.layout import Key
from dpsql.counts.roll_ups import marginal_shape
from dpsql.inference.proportional_fitting import marginal


def estimate_tiers(
    tiers: Sequence[Sequence[Reading]], bounds: Sequence[int], keys: Sequence[Key]
) -> tuple[Floats, Floats]:
    """Return the sum of all tiers' counts, and the last tier's. Lighter tiers forecast the next.

    Each tier has a reading of its cells, and then those of its marginals.
    """
    lighter = None
    for readings, bound in zip(tiers, bounds, strict=True):
        # A person's rows come in a lump, so the priors count people with half the bound's rows.
        lump = max(bound / 2, 1)
        in_lumps = [Reading(each.values / lump, each.variance / lump**2) for each in readings]
        counts = lump * _estimate_table(in_lumps, keys, None if lighter is None else lighter / lump)
        lighter = whole = counts if lighter is None else lighter + counts
    return whole, counts


def _estimate_table(readings: list[Reading], keys: Sequence[Key], alike: Floats | None) -> Floats:
    """Estimate the marginals, forecast the cells from those, shrink the cells, and reconcile."""
    cells = readings[0]
    shape, groups = cells.values.shape, key_groups(keys)
    grand_total = np.maximum(least_squares(readings, marginal_shape(shape, ())).values, 0)
    if len(groups) == 1:
        counts = _smoothed(cells, keys, alike)
        return fit_to_totals(counts, [grand_total]) if len(readings) > 1 else counts.mean
    totals = [
        _smoothed(least_squares(readings, marginal_shape(shape, group)), keys, alike)
        for group in groups
    ]
    counts = posterior(cells, forecast_cells(cells, keys, [each.mean for each in totals], alike))
    pooled = [fit_to_totals(pool_with_cells(each, counts), [grand_total]) for each in totals]
    return fit_cells(counts, pooled)


def _smoothed(reading: Reading, keys: Sequence[Key], alike: Floats | None) -> Posterior:
    related = None if alike is None else marginal(alike, reading.values.shape)
    return posterior(reading, forecast_alone(reading, keys, related))


def limit_translation(counts: Floats, reading: Reading) -> Floats:
    """Keep each count near its own reading (Efron and Morris 1971), and never negative.

    The limit is about the largest noise in a table of this size. A tighter one would put noise
    back into thousands of empty cells, and so bias their totals.
    """
    limit = math.sqrt(reading.variance / 2) * (math.log(counts.size) + 1)
    return np.maximum(np.clip(counts, reading.values - limit, reading.values + limit), 0)
