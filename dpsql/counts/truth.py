"""The exact figures that a table of counts stands for. Nothing here is private."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dpsql.arrays import Columns, Ints
from dpsql.counts.domain import Domain
from dpsql.counts.exact_values import exact_statistics
from dpsql.counts.measure.raw import placed_rows
from dpsql.counts.measure.values import LARGEST
from dpsql.counts.options import Options
from dpsql.counts.request import Request
from dpsql.counts.roll_ups import RollUp
from dpsql.counts.row_checks import key_figures
from dpsql.db import catalog
from dpsql.db.statements import identifier
from dpsql.privacy.snapshot import Snapshot
from dpsql.releases.metric import Metric
from dpsql.releases.release import Release
from dpsql.sources.source import Source


class Truth(NamedTuple):
    """Each statistic's exact figures, in the order of the rows of `counts` and of `totals`."""

    layout: Domain
    cells: Columns
    totals: Columns
    roll_ups: Ints  # Each row of `totals` belongs to the one of `layout.totals` at this position.
    key_metrics: list[Metric]  # These say what the search for unlisted keys missed.


def truth_of(release: Release, source: Source, columns: dict[str, str], options: Options) -> Truth:
    places: dict[str, Any] = {name: columns[name] for name in ("x", "y") if name in columns}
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
        cells, totals = _exact_figures(snapshot, layout, options) if layout.size else ({}, {})
    sizes = [_rows_of(roll_up, layout) for roll_up in layout.totals]
    return Truth(layout, cells, totals, np.repeat(np.arange(len(sizes)), sizes), metrics)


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


def _exact_figures(snapshot: Snapshot, layout: Domain, options: Options) -> tuple[Columns, Columns]:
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
