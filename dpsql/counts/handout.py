"""Exporting a table of counts: the shapes for a map, and rounding to whole numbers."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dpsql.arrays import Floats, Ints
from dpsql.counts.rates import with_rates
from dpsql.counts.roll_ups import Level, RollUp
from dpsql.counts.series.history import later_starts
from dpsql.counts.stored_keys import key_names, keyed
from dpsql.db.arrow import numpy_array
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, statement
from dpsql.export.contents import Handout
from dpsql.export.drawing import Drawing, Regions
from dpsql.export.rounding import round_in_zones, round_table, sums
from dpsql.export.whole_counts import check_unchanged, counts_of, with_counts


def drawing(cursor: Connection, handout: Handout) -> Drawing | None:
    if "regions" not in handout.tables:
        return None
    parameters, table = handout.release.about["parameters"], handout.table
    within = parameters.get("within", [])
    larger = within if table.name == "totals" else ()
    regions = Regions(cursor, handout.tables["regions"], handout.lonlat, larger)
    places = [key for key in ("region", "to_region") if key in parameters["keys"]]
    places = [
        key for key in places if key not in (*parameters["listed"], *parameters.get("unlisted", ()))
    ]
    if table.name == "regions":
        totals, keys = handout.tables["totals"], (*parameters["keys"], *within, "part_period")
        figures = ", ".join(identifier(c.name) for c in totals.columns if c.name not in keys)
        query = statement(
            "export/regions_with_totals", regions=table.query, totals=totals.query, figures=figures
        )
        return regions.polygons(query, "region")
    if table.name == "totals":
        return regions.polygons(table.query, *places, *within)
    flows = len(places) > 1
    found = (regions.lines if flows else regions.polygons)(table.query, *places)
    notes = ["A flow within one region has a row, but no line."] if flows else []
    if others := [key for key in parameters["keys"] if key not in places]:
        notes.append(
            f"Each {'line' if flows else 'polygon'} is there once for every "
            f"{' and '.join(others)}, so filter a map by that. --table regions has each polygon "
            "once, with its total."
        )
    return replace(found, notes=tuple(notes))


def round_counts(cursor: Connection, handout: Handout) -> str:
    release, tables = handout.release, handout.tables
    parameters = release.about["parameters"]
    if parameters.get("keys_found") == 0:
        return "The table is empty, so there was nothing to round."
    # Only with --person is there a contribution bound, and can one person be in several cells.
    is_distinct = release.about["count_unit"] not in ("rows", "events") and parameters["max_points"]
    counts = counts_of(cursor, tables["counts"])
    totals = counts_of(cursor, tables["totals"], may_be_null=is_distinct and "series" in parameters)
    if is_distinct or not parameters["keys"]:
        whole, whole_totals = (np.floor(each + 0.5).astype(np.int64) for each in (counts, totals))
        note = "Each count and total was rounded to the nearest whole number"
    else:
        whole, whole_totals = _keeping_totals(cursor, handout, counts, totals)
        note = "Counts were rounded up or down to whole numbers that sum to the totals"
    for name, values in (("counts", whole), ("totals", whole_totals)):
        tables[name] = with_counts(cursor, release.name, tables[name], values, margins=True)
    if "population" in parameters:
        regions = f"({tables['regions'].query})"
        for name, within in (("counts", ()), ("totals", parameters.get("within", ()))):
            tables[name] = replace(
                tables[name], query=with_rates(tables[name].query, regions, within)
            )
    others = " Sums, means and quantiles were not." if "statistics" in parameters else ""
    rates = " Rates follow the whole numbers." if "population" in parameters else ""
    return f"{note}, and low and high outwards.{rates}{others}"


def _keeping_totals(
    cursor: Connection, handout: Handout, counts: Floats, totals: Floats
) -> tuple[Ints, Ints]:
    """Round the cells so that their sums stay near the totals, and publish those sums."""
    names = key_names(handout.release)
    keys = [_total_rows(cursor, handout, name) for name in names]
    shape = [len(rows) for rows, _ in keys]
    complete = math.prod(shape) == len(counts) and abs(counts.sum() - totals.max()) < 0.5
    check_unchanged(complete, handout.tables["counts"])
    cells = np.ravel_multi_index([places for _, places in keys], shape)
    dense = np.zeros(len(counts))
    dense[cells] = counts
    levels = _levels(cursor, handout)
    period = names.index("period") if "period" in names else None
    # Each append is rounded alone, so that a series' earlier whole numbers never change either.
    slabs = np.split(dense.reshape(shape), later_starts(handout.release), period or 0)
    parts = [each.parts for each in levels]
    rounded = [round_in_zones(s, parts, period) if levels else round_table(s) for s in slabs]
    table = np.concatenate(rounded, period or 0)
    whole = table.ravel()[cells]
    whole_totals = np.full(len(totals), whole.sum())
    for rows, places in keys:
        whole_totals[rows] = sums(places, whole)
    for level in levels:
        rows, values = _zone_totals(cursor, handout, table, level, period)
        whole_totals[rows] = values
    return whole, whole_totals


def _total_rows(cursor: Connection, handout: Handout, key: str) -> tuple[Ints, Ints]:
    """Find this key's rows of `totals`, and which of them each count is part of."""
    values = _key_of_totals(cursor, handout, key)
    query = f"SELECT {identifier(key)} FROM {keyed(handout.release, 'counts')}"
    found = [
        pc.index_in(rows[0], values.drop_null()) for rows in cursor.sql(query).to_arrow_reader()
    ]
    check_unchanged(not any(each.null_count for each in found), handout.tables["totals"])
    return numpy_array(pc.indices_nonzero(values.is_valid())), numpy_array(pa.chunked_array(found))


def _key_of_totals(cursor: Connection, handout: Handout, key: str) -> pa.Array:
    """Read a key's column of `totals`, with NULL in the rows of larger zones."""
    within = map(identifier, handout.release.about["parameters"].get("within", ()))
    is_own_row = " AND ".join(["true", *(f"{column} IS NULL" for column in within)])
    value = f"CASE WHEN {is_own_row} THEN {identifier(key)} END"
    return _column(cursor, value, keyed(handout.release, "totals"))


def _column(cursor: Connection, value: str, table: str) -> pa.Array:
    return cursor.sql(f"SELECT {value} FROM {table}").to_arrow_table()[0].combine_chunks()


def _levels(cursor: Connection, handout: Handout) -> list[Level]:
    """Read the larger zones from `regions`, whose rows are in the order of the regions' totals."""
    if not (within := handout.release.about["parameters"].get("within")):
        return []
    stored = cursor.sql(handout.tables["regions"].query).to_arrow_table()
    in_totals = _key_of_totals(cursor, handout, "region").drop_null()
    check_unchanged(stored["region"].combine_chunks() == in_totals, handout.tables["regions"])
    return [Level.of(name, stored[name].combine_chunks()) for name in within]


def _zone_totals(
    cursor: Connection, handout: Handout, table: Ints, level: Level, period: int | None
) -> tuple[Ints, Ints]:
    """Find one level's rows of `totals`, and sum the rounded `table` to each."""
    totals = keyed(handout.release, "totals")
    zones = _column(cursor, identifier(level.key.name), totals)
    rows = pc.indices_nonzero(zones.is_valid())
    places = pc.index_in(zones.take(rows), level.key.values)
    check_unchanged(not places.null_count, handout.tables["totals"])
    axes = (0,) if period is None else (0, period)
    by_period = RollUp.of(table.shape, axes, level).sum(table).reshape(level.size, -1)
    # The last column, which -1 picks, is for all periods together.
    summed = np.column_stack([by_period, by_period.sum(axis=1)]).astype(np.int64)
    columns = np.full(len(rows), -1)
    if period is not None:
        periods = _key_of_totals(cursor, handout, "period").drop_null()
        found = pc.index_in(_column(cursor, "period", totals).take(rows), periods)
        columns = numpy_array(found.fill_null(-1))
    return numpy_array(rows), summed[numpy_array(places), columns]
