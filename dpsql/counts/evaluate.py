"""Comparing a table with all the rows that it was made from. Nothing here is private."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dpsql.arrays import Bools, Floats
from dpsql.counts.domain import joint_name
from dpsql.counts.options import Options
from dpsql.counts.series.truth import Charged, series_truth
from dpsql.counts.truth import Truth, truth_of
from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.releases.metric import Metric, absolute, relative
from dpsql.releases.release import Release
from dpsql.sources.source import Source


class Compared(NamedTuple):
    """One statistic in each row of a table. NaN stands for NULL."""

    true: Floats
    released: Floats
    low: Floats
    high: Floats


def evaluate(
    release: Release, source: Source, columns: dict[str, str], *appended: Charged
) -> list[Metric]:
    """Compare a release with its source, or a series with that of each append."""
    parameters = release.about["parameters"]
    given = release.options | {"period": parameters["options"].get("period")}
    options = Options(**given, delta=release.about["delta"], trust_view=True)
    if "series" in parameters:
        truth = series_truth(release, [(source, columns), *appended], options)
    else:
        truth = truth_of(release, source, columns, options)
    metrics, sums = truth.key_metrics, {asked.sum_name for asked in options.asked}
    with catalog.own_cursor(release.connection) as cursor:
        for name in truth.cells:
            cells = _compared(cursor, f"{release.schema}.counts", name, truth.cells[name])
            totals = _compared(cursor, f"{release.schema}.totals", name, truth.totals[name])
            # Without a true count, nothing in that row can be scored.
            cells.released[np.isnan(truth.cells["count"])] = np.nan
            totals.released[np.isnan(truth.totals["count"])] = np.nan
            if name == "count":
                metrics += _count_metrics(cells, totals, truth, options.confidence)
            else:
                tables = {"totals": totals, "cells": cells} if truth.layout.named_keys else {}
                metrics += _value_metrics(name, name in sums, totals, tables, options.confidence)
    return metrics


def _compared(cursor: Connection, table: str, name: str, true: Floats) -> Compared:
    names = (name, "low", "high") if name == "count" else (name, f"{name}_low", f"{name}_high")
    found = cursor.execute(f"SELECT {', '.join(map(identifier, names))} FROM {table}").fetchnumpy()
    return Compared(true, *(np.ma.filled(column, np.nan).copy() for column in found.values()))


def _count_metrics(
    cells: Compared, totals: Compared, truth: Truth, confidence: float
) -> Iterator[Metric]:
    """Score the counts. A series may lack some, or their truth."""
    layout, in_cells, known = truth.layout, ~np.isnan(cells.released), ~np.isnan(totals.released)
    if known[0]:
        yield relative("total", float(totals.true[0]), float(totals.released[0]))
    if not layout.named_keys:
        yield _coverage("total within its margin", totals, totals.true >= 0, confidence)
    if not (layout.named_keys and in_cells.any()):
        return
    yield _summed_error("cells", cells.true[in_cells], cells.released[in_cells])
    for position, roll_up in enumerate(layout.totals[1:], 1):
        if (rows := known & (truth.roll_ups == position)).any():
            names = joint_name([key.name for key in roll_up.keys(layout.keys)])
            yield _summed_error(f"totals by {names}", totals.true[rows], totals.released[rows])
    of_zones = known & (truth.roll_ups >= len(layout.key_totals))
    occupied = known & (totals.true > 0) & ~of_zones
    yield _coverage("occupied totals within their margins", totals, occupied, confidence)
    if of_zones.any():
        yield _coverage("larger zones within their margins", totals, of_zones, confidence)
    yield _coverage("occupied cells within their margins", cells, cells.true > 0, confidence)


def _value_metrics(
    name: str, is_sum: bool, totals: Compared, tables: dict[str, Compared], confidence: float
) -> Iterator[Metric]:
    """Score one statistic overall and in `tables`. A metric with no figure to score is left out."""
    if not np.isnan(totals.true[0] + totals.released[0]):
        yield absolute(f"{name} overall", float(totals.true[0]), float(totals.released[0]))
        if not tables:
            yield _coverage(f"{name} within its margin", totals, np.ones(1, bool), confidence)
    for what, table in tables.items():
        has_values, is_released = ~np.isnan(table.true), ~np.isnan(table.released)
        # The sum of no values is 0, so noise in an empty cell is an error too.
        true = np.nan_to_num(table.true) if is_sum else table.true
        errors = np.abs(table.released - true)
        if (has_values & is_released).any():
            worst, label = np.nanargmax(errors), f"{name} in {what}"
            if is_sum:
                yield _summed_error(label, true[is_released], table.released[is_released])
            else:
                yield Metric(label, None, None, float(np.nanmean(errors)), "absolute")
            yield absolute(f"{label}, worst", float(true[worst]), float(table.released[worst]))
            label = f"{name} {what} within their margins"
            yield _coverage(label, table, has_values & is_released, confidence)
        if has_values.any() and not (is_sum and is_released.all()):
            blank = float((~is_released)[has_values].mean())
            yield Metric(f"{name} {what} left NULL", None, None, blank, "share")


def _summed_error(name: str, true: Floats, released: Floats) -> Metric:
    error = np.abs(released - true).sum() / (np.abs(true).sum() or 1)
    return Metric(name, None, None, float(error), "relative")


def _coverage(name: str, table: Compared, scored: Bools, wanted: float) -> Metric:
    held = ((table.low <= table.true) & (table.true <= table.high))[scored]
    share = float(held.mean()) if len(held) else 1.0
    return Metric(name, wanted, share, max(wanted - share, 0), "shortfall")
