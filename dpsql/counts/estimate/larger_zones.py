"""Estimating the totals of larger zones from their own readings, and fitting the cells to them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dpsql.arrays import Floats
from dpsql.counts import tuning
from dpsql.counts.estimate.least_squares import TINY, Reading
from dpsql.counts.estimate.posterior import Posterior
from dpsql.counts.estimate.reconcile import fit_to_totals
from dpsql.counts.roll_ups import RollUp

ZoneReadings = Mapping[RollUp, Reading]


def over_all_zones(reading: Reading) -> Reading:
    """Sum a reading of larger zones, which then tells of the periods or of the grand total."""
    return Reading(reading.values.sum(0, keepdims=True), reading.variance * len(reading.values))


def pooled(
    wanted: RollUp, readings: Sequence[Reading], zones: ZoneReadings
) -> tuple[Floats, Floats]:
    """Return unbiased totals of larger zones, and the variance of each.

    Every reading that can be summed to these totals gives an estimate, with noise of its own. They
    are averaged by the inverse of their variances, which depend on no data.
    """
    weighted = precision = np.zeros(wanted.shape)
    for reading, roll_up in _summable(wanted, readings, zones):
        variance = reading.variance * roll_up.sum(np.broadcast_to(1.0, reading.values.shape))
        weighted = weighted + roll_up.sum(reading.values) / variance
        precision = precision + 1 / variance
    return weighted / precision, 1 / precision


def _summable(
    wanted: RollUp, readings: Sequence[Reading], zones: ZoneReadings
) -> Iterator[tuple[Reading, RollUp]]:
    """Yield the readings that are as fine as `wanted` or finer, each with the way to sum it."""
    assert wanted.level is not None
    candidates = [(reading, wanted.level) for reading in readings]
    for measured, reading in zones.items():
        if measured.level and (level := wanted.level.over(measured.level)):
            candidates.append((reading, level))
    for reading, level in candidates:
        if np.greater_equal(reading.values.shape, (len(level.parts), *wanted.shape[1:])).all():
            yield reading, replace(wanted, level=level)


def fit_larger_zones(
    counts: Floats, readings: Sequence[Reading], zones: ZoneReadings, bound: int
) -> Floats:
    """Move estimated cells, so that their sums reflect the readings of the larger zones.

    A cell is taken to be as uncertain as its reading, or less if it is small. Its rows come in
    lumps of half the contribution `bound`, as in `estimate_tiers`.
    """
    if not zones:
        return counts
    prior = counts * max(bound / 2, 1) + tuning.DISPERSION * counts**2 + TINY
    cells = Posterior(counts, 1 / (1 / prior + 1 / readings[0].variance), np.zeros(1))
    targets: dict[RollUp, Floats] = {}
    for roll_up in sorted(zones, key=lambda each: np.prod(each.shape)):
        # The sums over all zones are known better than any one zone, so they stay as they are.
        totals = [roll_up.sum(counts).sum(0, keepdims=True)]
        totals += [target for each, target in targets.items() if each.level is roll_up.level]
        targets[roll_up] = fit_to_totals(_updated(roll_up, cells, readings, zones), totals)
    # Where levels disagree, the coarsest is met, since it comes last.
    return fit_to_totals(cells, [], larger_zones=dict(reversed(targets.items())))


def _updated(
    roll_up: RollUp, cells: Posterior, readings: Sequence[Reading], zones: ZoneReadings
) -> Posterior:
    """Update the cells' sums by the other readings, and keep them near the unbiased totals.

    The limit matters where many cells each hold too little to stand out, and all were shrunk.
    """
    sums, variance = roll_up.sum(cells.mean), roll_up.sum(cells.variance)
    direct, direct_variance = pooled(roll_up, readings[1:], zones)
    gain = variance / (variance + direct_variance)
    unbiased, unbiased_variance = pooled(roll_up, readings, zones)
    reach = tuning.ZONE_REACH * np.sqrt(unbiased_variance)
    mean = np.clip(sums + gain * (direct - sums), unbiased - reach, unbiased + reach)
    return Posterior(np.maximum(mean, 0), variance * (1 - gain), 1 - gain)
