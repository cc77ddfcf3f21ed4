"""Comparing a table with all the rows that it was made from. Nothing here is private."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dpsql.arrays import Bools, Columns, Floats
from dpsql.counts.domain import Domain, joint_name
from dpsql.counts.exact_values import exact_statistics
from dpsql.counts.measure.raw import placed_rows
from dpsql.counts.measure.values import LARGEST
from dpsql.counts.options import Options
from dpsql.counts.request import Request
from dpsql.counts.roll_ups import RollUp
from dpsql.counts.row_checks import key_figures
from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.privacy.snapshot import Snapshot
from dpsql.releases.metric import Metric, absolute, relative
from dpsql.releases.release import Release
from dpsql.sources.source import Source


class Compared(NamedTuple):
    """One statistic in each row of a table. NaN stands for NULL."""

    true: Floats
    released: Floats
    low: Floats
    high: Floats


def evaluate(release: Release, source: Source, columns: dict[str, str]) -> list[Metric]:
    places: dict[str, Any] = {name: columns[name] for name in ("x", "y") if name in columns}
    options = Options(**release.options, delta=release.about["delta"], trust_view=True)
    options = replace(options, **places)
    request = Request(release.connection, options, source)
    layout = request.layout
    source = source.reading(request.inputs, copied=True).during(request.period)
    with source.local_snapshot() as snapshot:
        people, metrics = options.person is not None, list[Metric]()
        if layout.unlisted:
            in_data = key_figures(snapshot, layout, people)
            layout = layout.with_found(_found_keys(release, layout.unlisted))
        with placed_rows(snapshot, layout, people) as rows:
            snapshot.keep("placed", f"FROM ({rows}) WHERE cell >= 0 AND person IS NOT NULL")
        if layout.unlisted:
            metrics += _key_metrics(snapshot, layout, in_data, release)
        if not layout.size:
            return metrics
        true_cells, true_totals = _truth(snapshot, layout, options)
    sums = {asked.sum_name for asked in options.asked}
    with catalog.own_cursor(release.connection) as cursor:
        for name in true_cells:
            cells = _compared(cursor, f"{release.schema}.counts", name, true_cells[name])
            totals = _compared(cursor, f"{release.schema}.totals", name, true_totals[name])
            if name == "count":
                metrics += _count_metrics(cells, totals, layout, options.confidence)
            else:
                tables = {"totals": totals, "cells": cells} if layout.named_keys else {}
                metrics += _value_metrics(name, name in sums, totals, tables, options.confidence)
    return metrics


def _found_keys(release: Release, unlisted: tuple[str, ...]) -> pa.Table:
    columns = list(map(identifier, unlisted))
    query = (
        f"SELECT {', '.join(columns)} FROM {release.schema}.totals WHERE {columns[0]} IS NOT NULL"
    )
    with catalog.own_cursor(release.connection) as cursor:
        return cursor.sql(query).to_arrow_table()


def _key_metrics(
    snapshot: Snapshot, layout: Domain, in_data: dict[str, int], release: Release
) -> Iterator[Metric]:
    """Say what the threshold cost. All other metrics are about the keys that were found."""
    keys, found = in_data["keys"], release.about["parameters"]["keys_found"]
    yield Metric("keys found", keys, found, max(keys - found, 0) / max(keys, 1), "shortfall")
    query = f"SELECT coalesce(sum({layout.copies}), 0)::BIGINT AS rows FROM placed"
    missed = in_data["rows"] - snapshot.fetch_figures(query)["rows"]
    yield Metric("rows in keys not found", missed, None, missed / max(in_data["rows"], 1), "share")


def _truth(snapshot: Snapshot, layout: Domain, options: Options) -> tuple[Columns, Columns]:
    """Return the exact figures of `counts` and of `totals`, in the order of their rows."""
    amount = "count(DISTINCT person)" if options.distinct else f"sum({layout.copies})::DOUBLE"

    def figures(roll_up: RollUp) -> Columns:
        place, size = _place_in(roll_up), math.prod(roll_up.shape)
        rows = snapshot.fetch(f"SELECT {place} AS place, {amount} AS n FROM placed GROUP BY 1")
        found: Columns = {"count": np.bincount(rows["place"], rows["n"], size)}
        for index, asked in enumerate(options.asked):
            rows = snapshot.fetch(
                f"SELECT value_{index} AS value, {layout.copies} AS copies, {place} AS place "
                "FROM placed WHERE value IS NOT NULL ORDER BY value ASC"
            )
            values = rows["value"].clip(-LARGEST, LARGEST)
            found |= exact_statistics(asked, values, rows["copies"], rows["place"], size)
        return {name: values[: _rows_of(roll_up, layout)] for name, values in found.items()}

    cells, *totals = map(figures, (layout.cells, *layout.totals))
    return cells, {name: np.concatenate([each[name] for each in totals]) for name in cells}


def _place_in(roll_up: RollUp) -> str:
    """Return SQL for the position of a placed row's total among these totals."""
    position = "0 * cell"
    for axis in roll_up.axes:
        place = f"place_{axis}"
        if roll_up.level and axis == 0:
            place = f"{roll_up.level.parts.tolist()}[1 + {place}]"
        position = f"({position}) * {roll_up.shape[axis]} + {place}"
    return f"({position})::BIGINT"


def _rows_of(roll_up: RollUp, layout: Domain) -> int:
    return math.prod(map(len, roll_up.keys(layout.keys)))


def _compared(cursor: Connection, table: str, name: str, true: Floats) -> Compared:
    names = (name, "low", "high") if name == "count" else (name, f"{name}_low", f"{name}_high")
    found = cursor.execute(f"SELECT {', '.join(map(identifier, names))} FROM {table}").fetchnumpy()
    return Compared(true, *(np.ma.filled(column, np.nan) for column in found.values()))


def _count_metrics(
    cells: Compared, totals: Compared, layout: Domain, confidence: float
) -> Iterator[Metric]:
    yield relative("total", float(totals.true[0]), float(totals.released[0]))
    if not layout.named_keys:
        yield _coverage("total within its margin", totals, totals.true >= 0, confidence)
        return
    yield _summed_error("cells", cells.true, cells.released)
    start, of_zones = 1, np.zeros(len(totals.true), bool)
    for roll_up in layout.totals[1:]:
        rows = slice(start, start := start + _rows_of(roll_up, layout))
        of_zones[rows] = roll_up.level is not None
        names = joint_name([key.name for key in roll_up.keys(layout.keys)])
        yield _summed_error(f"totals by {names}", totals.true[rows], totals.released[rows])
    occupied = totals.true > 0
    yield _coverage(
        "occupied totals within their margins", totals, occupied & ~of_zones, confidence
    )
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
