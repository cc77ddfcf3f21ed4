"""The steps of a release of counts. They see noisy values only."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from dpsql.arrays import Columns
from dpsql.counts import measure, tuning
from dpsql.counts.estimate import plan
from dpsql.counts.estimate.margins import Estimate, of_all_rows
from dpsql.counts.layout import Key, Layout
from dpsql.counts.methods.table import estimate_table
from dpsql.counts.options import Options
from dpsql.counts.tables import write_counts
from dpsql.privacy.activity import Activity, Scaling, sizes_around
from dpsql.privacy.noisy import NoisyCounts
from dpsql.privacy.units import Person
from dpsql.releases.store import ONE_ROW_EACH, WARNING, Contents

_BELIEVED = 5  # noise scales
_EVERYONE = Key("", pa.nulls(1))
_MOST_LEFT_OUT = (
    f"{WARNING}most rows were left out. If you did not mean that, check the order of longitude and "
    "latitude, and the spelling of listed values. --dry-run shows which, at no cost."
)
_NOT_ADDED = "A person counts once in each cell and once in each total, so counts do not add up."


class Measured(NamedTuple):
    estimate: Estimate
    left_out: NoisyCounts
    signal: float  # rows × the epsilon that each had
    cap: int | None = None
    scaling: Scaling | None = None
    one_row_each: bool = False


def make_counts(
    rows: measure.Rows, layout: Layout, options: Options, notes: tuple[str, ...]
) -> Contents:
    unit, keys, confidence = options.unit, layout.keys, options.confidence
    placed = measure.place_rows(rows, layout, isinstance(unit, Person))
    distinct = isinstance(unit, Person) and options.count == "people"
    totals = _distinct_totals(placed, keys, confidence) if distinct else []
    if isinstance(unit, Person):
        whole = measure.choose_table(placed, range(len(keys)), distinct, rows.accountant.remaining)
        found = _of_people(whole, keys, unit.max_points)
    else:
        found = _of_rows(measure.count_rows(placed), keys)
    estimate, left_out, scaling = found.estimate, found.left_out, found.scaling
    counts = estimate.counts(confidence)
    totals = totals or [estimate.totals(key, confidence) for key in range(len(keys) + 1)]
    if len(keys) == 1:  # its roll-up is the table itself
        totals = [counts, totals[-1]]

    kept, outside = float(estimate.cells.mean.sum()), max(float(left_out.values[0]), 0)
    parameters = {
        "keys": [key.name for key in keys],
        "listed": layout.listed,
        "confidence": confidence,
        "max_points": found.cap,
        "rows_left_out": round(outside),
    } | (scaling._asdict() if scaling else {})
    if layout.zones and layout.zones.projected_from:
        parameters["regions_crs"] = layout.zones.projected_from
    reliable = counts["reliable"]
    notes = (
        *[_MOST_LEFT_OUT] * bool(outside > max(kept, _BELIEVED * left_out.scales[0])),
        *[ONE_ROW_EACH] * (found.one_row_each and not distinct),
        f"low and high hold the true count about {confidence:.0%} of the time. {reliable.sum():,} "
        f"of the {layout.size:,} counts are reliable, with "
        f"{counts['count'][reliable].sum() / max(counts['count'].sum(), 1):.0%} of the sum.",
        "Margins do not add up: take roll-ups from totals.",
        *[_NOT_ADDED] * distinct,
        f"{'At least' if found.cap else 'About'} {outside:,.0f} {'people' if distinct else 'rows'} "
        f"(a noisy count, give or take {3 * left_out.scales[0]:,.0f}) fell outside the keys.",
        *notes,
        *(
            scaling.notes(found.cap, options.count)
            if scaling and found.cap
            else ["A person with several rows is not hidden as a whole."]
        ),
    )
    noise = estimate.cells.variance.sum() > (estimate.cells.mean**2).sum()
    return Contents(
        write_tables=partial(write_counts, layout, counts, totals, estimate.readings, distinct),
        parameters=parameters,
        notes=notes,
        count_unit=options.count,
        mostly_noise=bool(noise or found.signal < tuning.MOSTLY_NOISE),
        area_unit=layout.zones.area_unit if layout.zones else None,
    )


def _of_rows(table: measure.Table, keys: Sequence[Key]) -> Measured:
    epsilon, left_out = table.accountant.remaining, measure.left_out(table)
    estimate = estimate_table(table, keys)
    return Measured(estimate, left_out, float(estimate.cells.mean.sum() * epsilon))


def _of_people(placed: measure.Placed, keys: Sequence[Key], cap: int | None) -> Measured:
    """Most people have far fewer rows than the cap, so they go in a table with far less noise."""
    epsilon = placed.accountant.remaining * tuning.SIZES_SHARE
    histogram = measure.people_by_rows(placed, sizes_around(cap or 1), epsilon)
    activity, left = Activity.of(histogram), float(placed.accountant.remaining)
    cap = int(cap or plan.best_cap(activity, left))
    light_cap = -(-cap >> tuning.LIGHT_DOUBLINGS)
    table = measure.count_people(placed, light_cap, cap)
    left_out = measure.left_out(table)
    light_total, heavy_total = plan.table_totals(activity, light_cap, cap)
    light, heavy = estimate_table(table, keys, light_total), None
    if light_cap < cap:
        heavy = estimate_table(measure.heavy_table(table), keys, heavy_total, light.cells.mean)
    estimate, scaling = of_all_rows(light, heavy, activity, cap)
    estimate.readings.append(histogram)
    signal = activity.kept(light_cap) * left / light_cap
    return Measured(estimate, left_out, signal, cap, scaling, activity.one_row_each)


def _distinct_totals(
    placed: measure.Placed, keys: Sequence[Key], confidence: float
) -> list[Columns]:
    """People by each key, unless there is just one, and in all. Each is a table of its own."""
    epsilon, totals = placed.accountant.remaining, []
    for index, key in enumerate(keys if len(keys) > 1 else ()):
        share = epsilon * tuning.KEY_TOTALS_SHARE / len(keys)
        table = measure.choose_table(placed, range(index, index + 1), True, share)
        totals.append(_of_people(table, [key], None).estimate.counts(confidence))
    table = measure.choose_table(placed, range(0), True, epsilon * tuning.ALL_PEOPLE_SHARE)
    everyone = estimate_table(measure.count_people(table, 1, 1), [_EVERYONE])
    return [*totals, everyone.counts(confidence)]
