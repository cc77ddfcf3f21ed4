"""The steps that measure sums, means and quantiles: survey each column, then read its tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Columns, Ints
from dpsql.counts import measure, tuning
from dpsql.counts.domain import Domain
from dpsql.counts.estimate.contributions import Contributions, light_bound
from dpsql.counts.estimate.intervals import Estimate
from dpsql.counts.estimate.larger_zones import ZoneReadings, fit_larger_zones
from dpsql.counts.estimate.least_squares import Reading
from dpsql.counts.estimate.plan import zone_shares
from dpsql.counts.estimate.table import limit_translation
from dpsql.counts.estimate.values.figures import Rolled
from dpsql.counts.estimate.values.slots import choose_bins, choose_knots
from dpsql.counts.estimate.values.survey import Distribution
from dpsql.counts.estimate.values.weights import SlotTable, estimate_slots
from dpsql.counts.methods.counting import Counted, count_people
from dpsql.counts.methods.people import measure_activity
from dpsql.counts.methods.survey import are_whole, survey
from dpsql.counts.methods.table import measure_larger_zones, summed_tiers
from dpsql.counts.options import Options
from dpsql.counts.roll_ups import RollUp
from dpsql.counts.value_notes import Coverage
from dpsql.counts.value_options import Asked

_ONE_TIER = np.ones(1, np.int64)
# Rounding a person's weights loses at most this share of their sum, if they have up to 1,024 rows.
_ROUNDING_OF_TOTALS = 2.0**-14


@dataclass(frozen=True)
class Planned:
    """One table to measure, for the statistics in `asked`: its quantiles, or else the others."""

    asked: Asked
    values: measure.Values
    found: Distribution
    bounds: Ints
    of_totals: bool = False  # It weighs each person's total, and so gives no counts.


class Measured(NamedTuple):
    plan: Planned
    table: SlotTable

    def figures(self, roll_up: RollUp, confidence: float) -> Columns:
        """Return this table's columns of the release, for these totals."""
        asked, rounding = self.plan.asked, self.plan.bounds[-1] / measure.UNIT
        rounding = _ROUNDING_OF_TOTALS if self.plan.of_totals else rounding
        rolled = Rolled(self.table, roll_up, confidence, rounding)
        found = [rolled.sum()] if asked.sum else []
        found += [rolled.mean()] if asked.mean else []
        found += rolled.quantiles(asked.quantiles) if asked.quantiles else []
        parts = (part for figure in found for part in figure)
        return dict(zip(asked.output_columns, parts, strict=True))

    @property
    def coverage(self) -> Coverage:
        table = self.table
        first, last = np.flatnonzero(table.covered)[[0, -1]]
        low, high = table.slots.points[[first, last + (not table.slots.are_knots)]].tolist()
        return Coverage(self.plan.asked, low, high, table.unseen, self.plan.of_totals)


def values_of_rows(
    rows: measure.Rows, layout: Domain, options: Options
) -> tuple[Counted, list[Measured]]:
    """Spend all the epsilon that remains on tables of values, which give the counts as well."""
    zones: ZoneReadings = {}
    if layout.zone_totals:
        rows = measure.hold_rows(rows, layout)
        zones = _count_larger_zones(measure.count_rows(rows, layout), layout, tiers=1)
    columns = measure.columns_of_rows(rows, layout)
    return _with_counts(columns, layout, options, _ONE_TIER, Contributions(), zones)


def values_of_people(
    placed: measure.Placed, layout: Domain, options: Options
) -> tuple[Counted, list[Measured]]:
    """Spend all that remains. The counts get their own share if no other table gives them."""
    columns, epsilon = measure.columns_of_people(placed, layout), placed.accountant.remaining
    bounds, people = _ONE_TIER, Contributions()
    if weighs_rows := any(each.mean or each.quantiles for each in options.asked):
        first = epsilon * tuning.VALUES_HISTOGRAM_SHARE
        activity = measure_activity(placed, options, first, 4 * first)
        people = Contributions.of(activity, options.max_points, float(epsilon))._replace(excess=0.0)
        light = light_bound(activity, people.bounds[-1], layout.size / float(epsilon))
        bounds = np.unique([light, people.bounds[-1]])
    if weighs_rows and not options.distinct:
        zones: ZoneReadings = {}
        if layout.zone_totals:
            table = measure.count_in_tiers(placed, np.array(people.bounds))
            zones = _count_larger_zones(table, layout, len(people.bounds))
        return _with_counts(columns, layout, options, bounds, people, zones)
    for_counts = epsilon * (
        Fraction(1, len(options.asked) + 1) if options.distinct else tuning.COUNTS_SHARE
    )
    planned = list(
        _plan(columns, layout, options, bounds, columns.accountant.remaining - for_counts)
    )
    measured = _measure(planned, layout, columns.accountant.remaining - for_counts)
    if options.distinct:
        placed = measure.group_by_person(placed, range(len(layout.keys)), distinct=True)
    return count_people(placed, layout, options), measured


def _count_larger_zones(table: measure.Table, layout: Domain, tiers: int) -> ZoneReadings:
    """Give the counts of larger zones the share that they have in a table without values."""
    shares = zone_shares(layout.keys, layout.zone_totals, 1 - tuning.CELLS_SHARE)
    found = measure_larger_zones(table, layout.keys, tiers, shares, table.accountant.remaining)
    return {roll_up: summed_tiers(each) for roll_up, each in found.items()}


def _with_counts(
    columns: measure.Columns,
    layout: Domain,
    options: Options,
    bounds: Ints,
    people: Contributions,
    zones: ZoneReadings,
) -> tuple[Counted, list[Measured]]:
    budget = columns.accountant
    left_out = measure.units_outside(columns)  # From here on, only the rows in cells may be read.
    planned = list(_plan(columns, layout, options, bounds, budget.remaining))
    if all(each.of_totals for each in planned):  # Too few values were seen, but rows still count.
        anywhere = Distribution(np.array([-measure.LARGEST, measure.LARGEST]), np.ones(1))
        planned.append(
            Planned(Asked("rows"), measure.weigh_rows(columns, 0, bounds), anywhere, bounds)
        )
    measured = _measure(planned, layout, budget.remaining)

    tables = [each.table for each in measured if not each.plan.of_totals]
    readings, variances = zip(*(table.count_reading for table in tables), strict=True)
    precisions = 1 / np.array(variances)
    reading = Reading(np.average(readings, axis=0, weights=precisions), 1 / precisions.sum())
    counts = np.average([table.counts for table in tables], axis=0, weights=precisions)
    counts = fit_larger_zones(counts, [reading], zones, people.bounds[-1])
    counts = limit_translation(counts, reading)
    allowance = people.most_excess * counts / max(counts.sum(), 1)
    return Counted(Estimate(counts, [reading], allowance, zones), left_out, people), measured


def _plan(
    columns: measure.Columns, layout: Domain, options: Options, bounds: Ints, epsilon: Fraction
) -> Iterator[Planned]:
    """Survey each column, and yield a table for those of its statistics that can share one."""
    has_people = options.person is not None
    surveys = []
    for index, asked in enumerate(options.asked):
        if asked.sum and has_people:
            surveys.append(
                (Asked(asked.column, sum=True), measure.weigh_totals(columns, index), True)
            )
            asked = replace(asked, sum=False)
        if asked.statistics:
            surveys.append((asked, measure.weigh_rows(columns, index, bounds), False))
    for asked, values, of_totals in surveys:
        name = f"{asked.column}, each {options.one_person}'s total" if of_totals else asked.column
        if not (found := survey(values, name, epsilon / len(surveys), layout.size)):
            continue
        if asked.sum or asked.mean:
            tiers = _ONE_TIER if of_totals else bounds
            yield Planned(replace(asked, quantiles=()), values, found, tiers, of_totals)
        if asked.quantiles:
            if found.is_binary or are_whole(values, name, epsilon / len(surveys)):
                found = found.of_whole_numbers()
            yield Planned(Asked(asked.column, quantiles=asked.quantiles), values, found, bounds)


def _measure(planned: list[Planned], layout: Domain, epsilon: Fraction) -> list[Measured]:
    """Give the tables equal shares of `epsilon`."""
    measured = []
    for plan in planned:
        asked, share = plan.asked, epsilon / len(planned)
        rows_a_cell, scale = plan.found.total / layout.size, 1 / float(share)
        if asked.quantiles:
            slots = choose_bins(plan.found, rows_a_cell, scale, layout.size, asked.quantiles)
        else:
            slots = choose_knots(plan.found, rows_a_cell, scale, asked.mean)
        statistic = "quantiles" if asked.quantiles else "mean" if asked.mean else "sum"
        step = f"{asked.column}: {statistic} in cells"
        noisy = measure.slot_table(plan.values, step, slots.points, slots.are_knots, share)
        measured.append(Measured(plan, estimate_slots(noisy, slots, layout.keys, plan.bounds)))
    return measured
