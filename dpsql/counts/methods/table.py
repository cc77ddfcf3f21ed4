"""One table: its totals, then its cells, each pooled with what related ones say."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dpsql.arrays import Floats
from dpsql.counts import measure, tuning
from dpsql.counts.estimate import plan
from dpsql.counts.estimate.forecast import forecast_alone, forecast_cells
from dpsql.counts.estimate.margins import Estimate
from dpsql.counts.estimate.posterior import Belief, posterior
from dpsql.counts.estimate.reconcile import fit_total, pooled_sum, reconcile
from dpsql.counts.layout import Key
from dpsql.db.udf import run_udf
from dpsql.privacy.noisy import NoisyCounts


def estimate_table(
    table: measure.Table,
    keys: Sequence[Key],
    total: Belief | None = None,
    alike: Floats | None = None,
) -> Estimate:
    """Spend all that is left.

    `total` is what is known already of the sum, and `alike` a table of much the same pattern.
    """
    return (_by_several_keys if len(keys) > 1 else _by_one_key)(table, keys, total, alike)


def _by_one_key(
    table: measure.Table, keys: Sequence[Key], total: Belief | None, alike: Floats | None
) -> Estimate:
    readings = []
    if total is None and len(keys[0]) > tuning.FEW_CELLS:
        readings = [measure.other_totals(table, table.accountant.remaining * tuning.TOTAL_SHARE)]
        total = Belief(readings[0].values, readings[0].variances)
    cells = measure.all_cells(table, table.accountant.remaining)

    def consistency(noisy: Floats) -> Belief:
        nonlocal total
        belief = _alone(replace(cells, values=noisy), keys, alike)
        total = pooled_sum(Belief(noisy, cells.variances), total)
        return fit_total(belief, total)

    belief = _in_sql(consistency, cells)
    assert total is not None
    return Estimate(belief, [belief.variance, total.variance], [*readings, cells])


def _by_several_keys(
    table: measure.Table, keys: Sequence[Key], total: Belief | None, alike: Floats | None
) -> Estimate:
    shape, is_flow = tuple(map(len, keys)), keys[1].returns
    like_rows = None if alike is None else alike.reshape(shape[0], -1).sum(1)
    others = measure.other_totals(table, table.accountant.remaining * tuning.OTHERS_SHARE)
    epsilon = float(table.accountant.remaining)
    paid = measure.start_rows(table)
    first = measure.first_totals(paid)
    likely = np.maximum(others.values - others.scales, 0) if alike is None else alike.sum(0)
    stray = tuning.FLOW_STRAY if is_flow else tuning.STRAY
    rounds = plan.total_rounds(_alone(first, keys[:1], like_rows).mean, likely, epsilon, stray)
    totals, cells = measure.finish_rows(paid, first, rounds)
    rows = _alone(totals, keys[:1], like_rows)
    returning = rows.mean if is_flow and len(keys) == 2 else None
    columns = _alone(others, keys[1:], returning if alike is None else alike.sum(0))

    def consistency(noisy: Floats) -> Belief:
        nonlocal rows, columns, total
        scales = cells.scales.reshape(shape)
        forecast = forecast_cells(
            noisy.reshape(shape), scales, keys, rows.mean, columns.mean, alike
        )
        found = posterior(noisy.reshape(shape[0], -1), scales, forecast)
        belief, rows, columns, total = reconcile(*found, rows, columns, total)
        return Belief(belief.mean.ravel(), belief.variance.ravel())

    mean, variance = _in_sql(consistency, cells)
    assert total is not None
    by_key = columns.variance.reshape(shape[1:])
    of_others = (np.moveaxis(by_key, axis, 0) for axis in range(by_key.ndim))
    variances = [rows.variance, *(each.reshape(len(each), -1).sum(1) for each in of_others)]
    belief = Belief(mean.reshape(shape), variance)
    return Estimate(belief, [*variances, total.variance], [others, totals, cells])


def _alone(reading: NoisyCounts, keys: Sequence[Key], alike: Floats | None) -> Belief:
    noisy, scales = (each.reshape(*map(len, keys)) for each in (reading.values, reading.scales))
    return posterior(reading.values, scales, forecast_alone(noisy, scales, keys, alike))[0]


def _in_sql(consistency: Callable[[Floats], Belief], cells: NoisyCounts) -> Belief:
    returns, noisy = {"count": "DOUBLE", "variance": "DOUBLE"}, {"noisy_count": cells.values}
    return Belief(
        *run_udf("counts/consistent_counts", consistency, returns, noisy_cells=noisy).values()
    )
