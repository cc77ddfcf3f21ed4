"""A table of points. Its exact counts leave this package through the meter only."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

from dpsql.arrays import Columns, Ints
from dpsql.points.box import LONGITUDES, Box
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import Snapshot
from dpsql.readings import Reading
from dpsql.source import Source
from dpsql.sql_types import is_numeric
from dpsql.statements import double, identifier, statement


@dataclass(frozen=True)
class RawPoints:
    snapshot: Snapshot
    meter: Meter  # once people's rows are capped, its epsilon is per row
    rows: str  # for a FROM clause: x and y, which may be NULL, NaN or anywhere
    box: Box  # rows within it are usable
    lonlat: bool = False
    unit: int = 1  # if it is more, rows have a `weight`, of which this much counts as one row

    def within(self, box: Box) -> Self:
        weight = ", weight" if self.unit > 1 else ""
        query = point_rows(self.rows, "x", "y", box if self.lonlat else None, weight)
        return replace(self, rows=f"({query}) AS boxed_rows", box=box)

    def laplace(self, step: str, exact: Ints, epsilon: Fraction) -> Reading:
        """For counts of disjoint sets of rows, so that one row's weight moves them by `unit`."""
        return self.meter.laplace(step, exact, epsilon, self.unit, unit=self.unit)

    def query(self, name: str, **fragments: object) -> str:
        """sql/points/NAME.sql, which may use `{rows}` and three more fragments.

        `{inside}` is true of the rows within the box. `{points}` has (u, v) in [0, 1)² for each.
        `{count}` adds up rows, in multiples of 1/unit.
        """
        edges = self.box.as_sql()
        common = {"rows": self.rows, "inside": f"({statement('points/inside', **edges)})"}
        common["count"] = "CAST(sum(weight) AS BIGINT)" if self.unit > 1 else "count(*)"
        below_one = double(math.nextafter(1, 0))
        points = statement("points/within", below_one=below_one, **common, **edges)
        return statement(f"points/{name}", points=f"({points})", **common, **fragments)

    def fetch(
        self, name: str, public: dict[str, Columns] | None = None, **fragments: object
    ) -> Columns:
        """Run a `query`, with the `public` tables at hand under their names."""
        return self.snapshot.fetch(self.query(name, **fragments), public)

    @cached_property
    def totals(self) -> Columns:
        return self.fetch("totals")


def point_rows(source: str, x: str, y: str, around: Box | None, other_columns: str = "") -> str:
    """A query for x and y as numbers. Longitudes wrap `around` a box on the globe."""
    x = f"TRY_CAST({x} AS DOUBLE)"
    if around is not None and around != LONGITUDES:
        x = f"({statement('points/wrapped', x=x, **around.as_sql())})"
    return statement("points/rows", source=source, x=x, y=y, other_columns=other_columns)


def read_points(
    snapshot: Snapshot,
    meter: Meter,
    source: Source,
    x: str,
    y: str,
    person: str | None,
    box: Box,
    lonlat: bool = False,
) -> RawPoints:
    person_column = f", {identifier(person)} AS person" if person else ""
    query = point_rows(
        snapshot.rows(source), identifier(x), identifier(y), box if lonlat else None, person_column
    )
    kinds = source.types[x], source.types[y]
    numbers = all(is_numeric(kind) for kind in kinds)
    if numbers and snapshot.holds_still(source):  # text is quicker to copy than to parse again
        rows = f"({query}) AS raw_rows"
    else:
        rows = "raw_rows"
        snapshot.keep(rows, query)
    snapshot.prepare_to_count(rows)
    raw = RawPoints(snapshot, meter, rows, box, lonlat)
    if person:
        snapshot.keep("raw_people", raw.query("people"))
    return raw
