"""The steps of a release of counts, which see noisy values only.

`dpsql.counts.measure` explains why the steps, in this order, cost the release's epsilon.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from dpsql.arrays import Columns
from dpsql.counts import measure, notes, unlisted, value_notes
from dpsql.counts.domain import Domain
from dpsql.counts.estimate.intervals import Estimate, Unbiased, count_columns
from dpsql.counts.methods.counting import Counted, count_people, count_rows
from dpsql.counts.methods.keys import count_found, find_keys, selection_gives_counts
from dpsql.counts.methods.values import Measured, values_of_people, values_of_rows
from dpsql.counts.options import Options
from dpsql.counts.roll_ups import RollUp
from dpsql.counts.series.totals import spanning_readings, write_with_readings
from dpsql.counts.tables import write_counts
from dpsql.releases.release import area_unit
from dpsql.releases.store import Contents


def make_counts(rows: measure.Rows, layout: Domain, options: Options) -> Contents:
    """Find any unlisted keys, measure the table, and describe the release."""
    if not layout.unlisted:
        return _contents(rows, layout, options, *_measure(rows, layout, options))
    rows = measure.hold_rows(rows, layout)
    found = find_keys(rows, layout, options)
    rows.accountant.readings.append(found.reading)
    layout = layout.with_found(found.reading.found)
    if not found.size:
        return unlisted.described(_empty_contents(rows, layout, options), found, options)
    if selection_gives_counts(layout, options):
        counted, measured = count_found(rows, layout, found), list[Measured]()
    else:
        counted, measured = _measure(rows, layout, options)
    contents = _contents(
        rows, layout, options, counted, measured, unlisted.key_note(found, options)
    )
    return unlisted.described(contents, found, options)


def _empty_contents(rows: measure.Rows, layout: Domain, options: Options) -> Contents:
    """Describe a table that has no cell. Each of its totals is over no rows, and so is 0."""
    rows.accountant.forgo("no key was found")

    def zeros(size: int) -> Columns:
        return count_columns(*np.zeros((3, size)))

    totals = [zeros(math.prod(roll_up.shape)) for roll_up in layout.totals]
    parameters = _parameters(layout, options)
    if options.asked:
        parameters["statistics"] = value_notes.parameters(options.asked, [])
    return Contents(
        _writer(layout, zeros(0), totals, rows, options),
        parameters,
        options.not_protected(float(rows.accountant.epsilon)),
        options.count_unit,
        mostly_noise=False,
        area_unit=area_unit(layout.zones.lonlat) if layout.zones else None,
    )


def _writer(
    layout: Domain, counts: Columns, totals: list[Columns], rows: measure.Rows, options: Options
) -> Callable[..., None]:
    readings, once = rows.accountant.readings, options.one_person if options.distinct else None
    return partial(write_counts, layout, counts, totals, readings, once, options.asked)


def _parameters(layout: Domain, options: Options) -> dict[str, object]:
    parameters: dict[str, object] = {
        "keys": [name for key in layout.named_keys for name in key.columns],
        "listed": layout.by,
        "confidence": options.confidence,
        "max_points": None,
    }
    if options.within:
        parameters["within"] = options.within
    if options.population is not None:
        parameters["population"] = options.population
    if layout.zones and layout.zones.projected_from:
        parameters["regions_crs"] = layout.zones.projected_from
    return parameters


def _contents(
    rows: measure.Rows,
    layout: Domain,
    options: Options,
    counted: Counted,
    measured: list[Measured],
    found: str = "",
) -> Contents:
    """Estimate the cells and totals, and describe them."""
    keys, people, left_out = layout.keys, counted.people, counted.left_out
    wanted = {layout.cells, *layout.totals}
    figures = {roll_up: _figures(counted, measured, roll_up, options) for roll_up in wanted}
    counts, totals = figures[layout.cells], [figures[roll_up] for roll_up in layout.totals]
    mostly_noise = not any(each["reliable"].any() for each in figures.values())
    coverage = [each.coverage for each in measured if each.plan.asked.statistics]
    parameters = _parameters(layout, options) | {"rows_left_out": max(round(left_out.values[0]), 0)}
    if options.asked:
        parameters["statistics"] = value_notes.parameters(options.asked, coverage)
    if options.person is not None:
        parameters |= people.parameters(options.max_points, float(counts["count"].sum()))
    one_row_each = people.one_row_each and not options.distinct and options.per is None
    key_notes = notes.key_notes(counts, left_out, people, options, bool(layout.named_keys), found)
    write = _writer(layout, counts, totals, rows, options)
    if options.append:
        spanning = spanning_readings(layout, lambda roll_up: _unbiased(counted, roll_up))
        write = partial(write_with_readings, write, spanning)
    return Contents(
        write_tables=write,
        parameters=parameters,
        not_protected=options.not_protected(float(rows.accountant.epsilon)),
        warnings=(
            *notes.warnings(counts, left_out, mostly_noise, one_row_each, options),
            *value_notes.warnings(options.asked, counts),
        ),
        key_notes=(
            *key_notes,
            *value_notes.key_notes(coverage, options.one_person),
            *notes.part_periods(keys, options),
            *notes.zone_notes(layout.zones),
        ),
        notes=(
            *notes.explanations(options, bool(layout.named_keys)),
            *value_notes.explanations(options.asked),
        ),
        count_unit=options.count_unit,
        mostly_noise=mostly_noise,
        area_unit=area_unit(layout.zones.lonlat) if layout.zones else None,
    )


def _measure(
    rows: measure.Rows, layout: Domain, options: Options
) -> tuple[Counted, list[Measured]]:
    """Spend all the epsilon that remains."""
    if options.person is None:
        return (
            values_of_rows(rows, layout, options)
            if options.asked
            else (count_rows(rows, layout), [])
        )
    placed, all_keys = measure.place_people(rows, layout), range(len(layout.keys))
    if options.asked:
        return values_of_people(measure.group_by_person(placed, all_keys, False), layout, options)
    placed = measure.group_by_person(placed, all_keys, options.distinct)
    return count_people(placed, layout, options), []


def _unbiased(counted: Counted, roll_up: RollUp) -> Unbiased:
    if own_table := (counted.totals or {}).get(roll_up):
        return own_table.unbiased(RollUp(roll_up.shape))
    assert isinstance(counted.table, Estimate), "a series has no unlisted keys"
    return counted.table.unbiased(roll_up)


def _figures(
    counted: Counted, measured: list[Measured], roll_up: RollUp, options: Options
) -> Columns:
    """Return every column of these totals. One that was not measured is NaN."""
    if own_table := (counted.totals or {}).get(roll_up):
        figures = own_table.figures(RollUp(roll_up.shape), options.confidence)
    else:
        figures = counted.table.figures(roll_up, options.confidence)
    figures["reliable"] &= not counted.people.mostly_unseen
    blank = np.full(len(figures["count"]), np.nan)
    figures |= {name: blank for asked in options.asked for name in asked.output_columns}
    for each in measured:
        figures |= each.figures(roll_up, options.confidence)
    return figures
