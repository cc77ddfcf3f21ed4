"""The rows of a series' `totals` that span all its periods, such as a region's own total.

Each append has independent noise, so the variances of its unbiased readings add up, and a margin
grows as their root. The table `unbiased_totals` keeps those running sums for the next append.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dpsql.arrays import Columns, Floats
from dpsql.counts.domain import Domain
from dpsql.counts.estimate.intervals import Unbiased, count_columns
from dpsql.counts.options import Options
from dpsql.counts.rates import set_rates
from dpsql.counts.roll_ups import RollUp
from dpsql.db import catalog
from dpsql.db.arrow import arrow_table
from dpsql.db.catalog import Connection
from dpsql.db.statements import statement
from dpsql.releases import store

UNBIASED = "unbiased_totals"


class Totals(NamedTuple):
    spanning: pa.Table
    by_period: pa.Table
    readings: Unbiased  # They are those of the spanning rows.


def spanning_readings(layout: Domain, unbiased: Callable[[RollUp], Unbiased]) -> Unbiased:
    """Return the readings of the totals that have no period, in the order of their rows."""
    parts = []
    for roll_up in (each for each in layout.totals if layout.period_axis not in each.axes):
        rows = math.prod(map(len, roll_up.keys(layout.keys)))
        parts.append([np.broadcast_to(a, roll_up.shape).ravel()[:rows] for a in unbiased(roll_up)])
    return Unbiased(*np.concatenate(parts, axis=1))


def write_with_readings(
    write: Callable[[Connection, str], None], readings: Unbiased, cursor: Connection, name: str
) -> None:
    write(cursor, name)
    _write_readings(cursor, name, readings)


def _write_readings(cursor: Connection, name: str, readings: Unbiased) -> None:
    table = catalog.qualified(cursor, name) + f".{UNBIASED}"
    cursor.execute(statement("counts/unbiased_totals", table=table))
    store.insert(cursor, table, arrow_table(readings._asdict()))


def read_totals(cursor: Connection, name: str) -> Totals:
    """A release that was made without --append has only its intervals, which are added whole."""
    schema = catalog.qualified(cursor, name)
    totals = cursor.sql(f"FROM {schema}.totals").to_arrow_table()
    spans = totals["period"].is_null()
    spanning, by_period = totals.filter(spans), totals.filter(pc.invert(spans))
    if UNBIASED not in catalog.table_names(cursor, name):
        low, high = _floats(spanning, "low"), _floats(spanning, "high")
        return Totals(spanning, by_period, Unbiased(low, np.zeros(len(low)), high - low))
    stored = cursor.sql(f"FROM {schema}.{UNBIASED}").to_arrow_table()
    return Totals(spanning, by_period, Unbiased(*(_floats(stored, c) for c in Unbiased._fields)))


def put_spanning_rows_first(cursor: Connection, name: str) -> None:
    """Order a first append's totals as those of every series are."""
    spanning, by_period, _ = read_totals(cursor, name)
    _rewrite(cursor, name, [spanning, by_period])


def add_totals(
    cursor: Connection, series: str, new: Totals, options: Options, *, adds: bool, doubtful: bool
) -> None:
    """Add an append's totals to the series'. Unless its count `adds`, the sum is left NULL."""
    (spanning, by_period, own), (more, new_periods, others) = read_totals(cursor, series), new
    readings = Unbiased(*np.add(own, others))
    counts = _floats(spanning, "count") + _floats(more, "count")
    figures = count_columns(counts, *readings.interval(options.confidence))
    figures["reliable"] &= adds and not doubtful
    if not adds:
        figures |= dict.fromkeys(("count", "low", "high"), np.full(len(counts), np.nan))
    for name, values in (figures | _statistics(spanning, more, options)).items():
        place = spanning.column_names.index(name)
        spanning = spanning.set_column(place, name, pa.array(values, from_pandas=True))
    _rewrite(cursor, series, [spanning, by_period, new_periods])
    _write_readings(cursor, series, readings)
    if options.population is not None:
        schema = catalog.qualified(cursor, series)
        set_rates(cursor, f"{schema}.totals", f"{schema}.regions", options.within or ())


def _statistics(spanning: pa.Table, more: pa.Table, options: Options) -> Columns:
    """Sums add up, and so do their margins, which allow for bias. Means and quantiles do not."""
    figures = {}
    for asked in options.asked:
        sums = [asked.sum_name + end for end in ("", "_low", "_high")] if asked.sum else []
        for name in asked.output_columns:
            summed = _floats(spanning, name) + _floats(more, name)
            figures[name] = summed if name in sums else np.full(len(summed), np.nan)
    return figures


def _rewrite(cursor: Connection, name: str, parts: list[pa.Table]) -> None:
    table = f"{catalog.qualified(cursor, name)}.totals"
    cursor.execute(f"DELETE FROM {table}")
    for rows in parts:
        store.insert(cursor, table, rows)


def _floats(rows: pa.Table, column: str) -> Floats:
    return np.asarray(rows[column].to_numpy(), float)  # NULL becomes NaN.
