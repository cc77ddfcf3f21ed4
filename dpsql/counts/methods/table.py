"""One table: measure its cells and marginals, and estimate each tier of people from them."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from dpsql.arrays import Floats
from dpsql.counts import measure
from dpsql.counts.domain import joint_name
from dpsql.counts.estimate.contributions import Contributions
from dpsql.counts.estimate.intervals import Estimate
from dpsql.counts.estimate.larger_zones import fit_larger_zones, over_all_zones
from dpsql.counts.estimate.least_squares import Reading
from dpsql.counts.estimate.plan import marginal_shares, zone_shares
from dpsql.counts.estimate.table import estimate_tiers, limit_translation
from dpsql.counts.layout import Key
from dpsql.counts.roll_ups import RollUp, marginal_shape
from dpsql.db.udf import run_udf
from dpsql.privacy.noisy import NoisyCounts


def measure_table(
    table: measure.Table,
    keys: Sequence[Key],
    people: Contributions,
    step: str,
    epsilon: Fraction,
    for_cells: Fraction,
    zone_totals: Sequence[RollUp] = (),
) -> Estimate:
    """Spend `epsilon` on the table. At least `for_cells` of it goes to the cells, as `step`."""
    shape, tiers = tuple(map(len, keys)), len(people.bounds)
    spare = 1 - for_cells / epsilon
    for_zones = zone_shares(keys, zone_totals, spare)
    shares = marginal_shares(keys, spare - sum(for_zones.values()))
    for_cells = epsilon * (1 - sum(shares.values()) - sum(for_zones.values()))
    cells = measure.noisy_marginal(table, step, tuple(range(len(keys))), for_cells)
    by_tier = [_by_tier(cells, shape, tiers)]
    for axes, share in shares.items():
        name = _step([keys[axis] for axis in axes]) if axes else "grand total"
        totals = measure.noisy_marginal(table, name, axes, share * epsilon)
        by_tier.append(_by_tier(totals, marginal_shape(shape, axes), tiers))
    whole = [summed_tiers(each) for each in by_tier]
    zone_tiers = measure_larger_zones(table, keys, tiers, for_zones, epsilon)
    zones = {roll_up: summed_tiers(each) for roll_up, each in zone_tiers.items()}
    by_tier += [list(map(over_all_zones, each)) for each in zone_tiers.values()]
    pattern = np.zeros(shape)

    def consistency(noisy_cells: Floats) -> Floats:
        layers = zip(noisy_cells.reshape(tiers, *shape), by_tier[0], strict=True)
        given = [Reading(values, reading.variance) for values, reading in layers]
        readings = list(zip(given, *by_tier[1:], strict=True))
        kept, busiest = estimate_tiers(readings, people.bounds, keys)
        # People over the bound are all in the last tier, so their other rows are put where it is.
        pattern[:] = busiest / max(busiest.sum(), 1)
        kept = fit_larger_zones(kept, whole, zones, people.bounds[-1])
        return (limit_translation(kept, whole[0]) + people.excess * pattern).ravel()

    noisy = {"noisy_count": cells.values}
    found = run_udf("counts/consistent_counts", consistency, {"count": "DOUBLE"}, noisy_cells=noisy)
    return Estimate(found["count"].reshape(shape), whole, people.most_excess * pattern, zones)


def measure_larger_zones(
    table: measure.Table,
    keys: Sequence[Key],
    tiers: int,
    shares: dict[RollUp, Fraction],
    epsilon: Fraction,
) -> dict[RollUp, list[Reading]]:
    """Spend these `shares` of `epsilon` on totals by larger zones. Each tier has a reading."""
    readings = {}
    for roll_up, share in shares.items():
        step = _step(roll_up.keys(keys))
        totals = measure.noisy_marginal(table, step, roll_up.axes, share * epsilon, roll_up.parts)
        readings[roll_up] = _by_tier(totals, roll_up.shape, tiers)
    return readings


def _step(keys: Sequence[Key]) -> str:
    return f"totals by {joint_name([key.name for key in keys])}"


def _by_tier(noisy: NoisyCounts, shape: tuple[int, ...], tiers: int) -> list[Reading]:
    values, scales = noisy.values.reshape(tiers, *shape), noisy.scales.reshape(tiers, -1)[:, 0]
    return [Reading(*each) for each in zip(values, 2 * scales**2, strict=True)]


def summed_tiers(tiers: list[Reading]) -> Reading:
    values, variances = zip(*tiers, strict=True)
    return Reading(np.sum(values, axis=0), sum(variances))
