"""Writing counts, totals and regions as release tables."""

import math

import numpy as np
import pyarrow as pa
import shapely

from dpsql.arrays import Columns, Floats, Ints
from dpsql.counts.domain import Domain, Zones
from dpsql.counts.layout import Key
from dpsql.counts.rates import set_rates
from dpsql.counts.roll_ups import RollUp
from dpsql.counts.value_options import Asked
from dpsql.db import catalog
from dpsql.db.arrow import arrow_array, arrow_table
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, literal, statement
from dpsql.places.box import EARTH_RADIUS_KM
from dpsql.privacy.noisy import NoisyCounts
from dpsql.releases import store
from dpsql.releases.measurements import write_measurements

_MEANINGS = {
    "region": "The zone: a region in regions.",
    "to_region": "The zone where a flow ends: a region in regions.",
    "period": "The start of the period.",
    "weekday": "1 is Monday, and 7 is Sunday.",
    "hour_of_day": "From 0 to 23.",
}
_LARGER_ZONE = "A larger zone, which holds the regions that have this value in regions."
_RATES = {
    "rate": "count per 1,000 of the population in regions. NULL where that is 0 or missing.",
    "rate_low": "low, per 1,000 of the same population.",
    "rate_high": "high, per 1,000 of the same population.",
}
_TYPES = {pa.int64(): "BIGINT", pa.float64(): "DOUBLE", pa.timestamp("us"): "TIMESTAMP"}
_ROWS_AT_ONCE = 2**19  # Larger batches are written faster, and take more memory.


def write_counts(
    layout: Domain,
    counts: Columns,
    totals: list[Columns],
    readings: list[NoisyCounts],
    counted_once: str | None,
    asked: list[Asked],
    cursor: Connection,
    name: str,
) -> None:
    """Write the release's tables. `totals` has the figures of each of the layout's totals.

    If distinct units are counted, `counted_once` names one of them, as in "person".
    """
    schema = catalog.qualified(cursor, name)
    _create(cursor, schema, layout, counted_once, asked)
    _insert(cursor, f"{schema}.counts", layout, layout.cells, counts)
    for roll_up, figures in zip(layout.totals, totals, strict=True):
        _insert(cursor, f"{schema}.totals", layout, roll_up, figures)
    if zones := layout.zones:
        _write_regions(cursor, schema, zones)
        if zones.population is not None:
            set_rates(cursor, f"{schema}.counts", f"{schema}.regions")
            set_rates(cursor, f"{schema}.totals", f"{schema}.regions", list(zones.within))
    write_measurements(cursor, schema, readings)


def _insert(
    cursor: Connection, table: str, layout: Domain, roll_up: RollUp, figures: Columns
) -> None:
    """Write a row for each combination of the keys. That omits the regions in no larger zone."""
    keys = roll_up.keys(layout.keys)
    shape = tuple(map(len, keys))
    for start in range(0, size := math.prod(shape), _ROWS_AT_ONCE):
        cells = np.arange(start, min(start + _ROWS_AT_ONCE, size))
        rows = _figures({column: values[cells] for column, values in figures.items()})
        for key, places in zip(keys, np.unravel_index(cells, shape or (1,)), strict=False):
            rows = _with_key(rows, key, places)
        store.insert(cursor, table, rows)


def _figures(figures: Columns) -> pa.Table:
    """Give the figures to DuckDB, with NULL where they are NaN."""
    rows = arrow_table(figures | {"reliable": figures["reliable"].view(np.uint8)})
    for index, (name, values) in enumerate(figures.items()):
        if (is_blank := np.isnan(values)).any():
            rows = rows.set_column(index, name, pa.array(values, mask=is_blank))
    return rows


def _with_key(rows: pa.Table, key: Key, places: Ints) -> pa.Table:
    if key.partial is not None:
        rows = rows.append_column("part_period", arrow_array(key.partial[places].view(np.uint8)))
    for name, values in key.columns.items():
        rows = rows.append_column(name, values.take(arrow_array(places)))
    return rows


def _create(
    cursor: Connection, schema: str, layout: Domain, counted_once: str | None, asked: list[Asked]
) -> None:
    keys = {name: values for key in layout.named_keys for name, values in key.columns.items()}
    by = dict.fromkeys(layout.by, "A listed value.")
    by |= dict.fromkeys(layout.unlisted, "A value that was found in enough of the data.")
    meanings = {name: text for name, text in _MEANINGS.items() if name in keys.keys() - by} | by
    adding = "Counts sum to totals."
    if counted_once:
        adding = f"A {counted_once} counts once in each, so counts do not sum to totals."
    comments = {
        "counts": f"One row for every combination of the keys. {adding}",
        "totals": f"Roll-ups by each key, where the others are NULL, and the grand total. {adding}",
    }
    within = dict(layout.zones.within) if layout.zones else {}
    if within:
        comments["totals"] += " Larger zones have rows too, alone and by period."
    added = _RATES if layout.zones and layout.zones.population is not None else {}
    added = added | {name: text for each in asked for name, text in each.output_columns.items()}
    types = {name: _type(values) for name, values in (keys | within).items()}
    for table, comment in comments.items():
        target = f"{schema}.{table}"
        named = meanings | dict.fromkeys(within if table == "totals" else (), _LARGER_ZONE)
        columns = {
            "keys": "".join(f"{identifier(name)} {types[name]}, " for name in named),
            "statistics": "".join(f", {identifier(name)} DOUBLE" for name in added),
        }
        cursor.execute(statement("counts/table", table=target, comment=literal(comment), **columns))
        _comment(cursor, target, named | added)
        if any(key.partial is not None for key in layout.keys):
            cursor.execute(statement("counts/part_period", table=target))


def _comment(cursor: Connection, table: str, meanings: dict[str, str]) -> None:
    for name, meaning in meanings.items():
        cursor.execute(f"COMMENT ON COLUMN {table}.{identifier(name)} IS {literal(meaning)}")


def _type(values: pa.Array | pa.ChunkedArray) -> str:
    return _TYPES.get(values.type, "VARCHAR")


def _write_regions(cursor: Connection, schema: str, zones: Zones) -> None:
    properties = _properties(zones)
    meanings = dict.fromkeys(zones.within, "The larger zone that holds it, if any.")
    if zones.population is not None:
        meanings["population"] = "The public population, which rates are per 1,000 of."
    added = "".join(f"{identifier(name)} {_type(values)}, " for name, values in properties.items())
    key_type = _type(zones.names)
    cursor.execute(statement("counts/regions", schema=schema, key_type=key_type, properties=added))
    _comment(cursor, f"{schema}.regions", meanings)
    store.insert(cursor, f"{schema}.regions", region_rows(zones))


def region_rows(zones: Zones) -> pa.Table:
    flat = shapely.transform(zones.shapes, _equal_area) if zones.lonlat else zones.shapes
    outlines = shapely.to_wkt(zones.shapes, rounding_precision=-1, output_dimension=2).tolist()
    rows = {"region": zones.names, "area": arrow_array(shapely.area(flat)), "geometry": outlines}
    return pa.table(rows | _properties(zones))


def _properties(zones: Zones) -> dict[str, pa.Array]:
    return {
        **zones.within,
        **({} if zones.population is None else {"population": zones.population}),
    }


def _equal_area(degrees: Floats) -> Floats:
    """Apply Lambert's cylindrical equal-area projection, in kilometres."""
    longitude, latitude = np.radians(degrees.T)
    return EARTH_RADIUS_KM * np.column_stack([longitude, np.sin(latitude)])
