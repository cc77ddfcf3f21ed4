"""Estimating the totals of larger zones from their own readings, and fitting the cells to them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from dpsql.arrays import Floats
from dpsql.counts import tuning
from dpsql.counts.estimate.least_squares import TINY, Reading, least_squares
from dpsql.counts.estimate.posterior import Posterior
from dpsql.counts.estimate.reconcile import fit_to_totals
from dpsql.counts.roll_ups import RollUp

ZoneReadings = Mapping[RollUp, Reading]


def over_all_zones(reading: Reading) -> Reading:
    """Sum a reading of larger zones, which then tells of the periods or of the grand total."""
    return Reading(reading.values.sum(0, keepdims=True), reading.variance * len(reading.values))


def unbiased(
    wanted: RollUp, readings: Sequence[Reading], zones: ZoneReadings
) -> tuple[Floats, Floats | float]:
    """Estimate any totals from all readings, without a model. Return them and their variances."""
    if wanted.level:
        return _pooled(wanted, readings, zones)
    return least_squares([*readings, *map(over_all_zones, zones.values())], wanted.shape)


def _pooled(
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

    def near_readings(roll_up: RollUp, totals: Floats) -> Floats:
        """Undo shrinkage where many cells each hold too little to stand out, but their sum does."""
        centre, variance = unbiased(roll_up, readings, zones)
        reach = tuning.ZONE_REACH * np.sqrt(variance)
        return np.maximum(np.clip(totals, centre - reach, centre + reach), 0)

    targets: dict[RollUp, Floats] = {}
    for roll_up in sorted(zones, key=lambda each: np.prod(each.shape)):
        found = _updated(roll_up, cells, readings, zones)
        found = found._replace(mean=near_readings(roll_up, found.mean))
        # The sums over all zones were estimated with the keys' totals, and are kept.
        overall = RollUp((1, *roll_up.shape[1:]))
        totals = [near_readings(overall, overall.sum(counts))]
        totals += [target for each, target in targets.items() if each.level is roll_up.level]
        targets[roll_up] = fit_to_totals(found, totals)
    # A cell moves by its covariance with its finest total, so a spike is spared the others' errors.
    moving = cells._replace(variance=_covariances(list(targets)[-1], cells))
    # Where levels disagree, the coarsest is met, since it comes last.
    return fit_to_totals(moving, [], larger_zones=dict(reversed(targets.items())))


def _covariances(roll_up: RollUp, cells: Posterior) -> Floats:
    """Give the covariance of each cell's error with its total's. They sum to its variance."""
    shared = tuning.SHARED_ERROR * np.sqrt(cells.variance)
    return cells.variance + shared * roll_up.spread(roll_up.sum(shared))


def _updated(
    roll_up: RollUp, cells: Posterior, readings: Sequence[Reading], zones: ZoneReadings
) -> Posterior:
    """Update the cells' sums by all readings but the cells' own, as if errors were normal."""
    sums, variance = roll_up.sum(cells.mean), roll_up.sum(_covariances(roll_up, cells))
    direct, direct_variance = _pooled(roll_up, readings[1:], zones)
    gain = variance / (variance + direct_variance)
    return Posterior(sums + gain * (direct - sums), variance * (1 - gain), 1 - gain)
