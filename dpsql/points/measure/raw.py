"""A table of points. Its exact counts leave this package through the accountant only."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

from dpsql.arrays import Columns, Ints
from dpsql.db.statements import double, statement
from dpsql.places.box import LONGITUDES, Box
from dpsql.privacy.noisy import NoisyCounts
from dpsql.privacy.sealed import Raw


@dataclass(frozen=True)
class RawPoints(Raw):
    """Once people are capped, the accountant's epsilon is per row."""

    rows: str  # for a FROM clause: x and y, which may be NULL, NaN or anywhere
    box: Box  # rows within it are usable
    lonlat: bool = False
    unit: int = 1  # if it is more, rows have a `weight`, of which this much counts as one row
    before: "RawPoints | None" = None  # the same rows, before the box was narrowed

    def within(self, box: Box) -> Self:
        weight = ", weight" if self.unit > 1 else ""
        query = point_rows(self.rows, box if self.lonlat else None, weight)
        return replace(self, rows=f"({query}) AS boxed_rows", box=box, before=self)

    def laplace(self, step: str, exact: Ints, epsilon: Fraction) -> NoisyCounts:
        """For counts of disjoint sets of rows, so that one row's weight moves them by `unit`."""
        return self.accountant.laplace(step, exact, epsilon, self.unit, unit=self.unit)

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


def point_rows(source: str, around: Box | None, other_columns: str = "") -> str:
    """A query for x and y. Longitudes wrap `around` a box on the globe."""
    x = statement("points/wrapped", **around.as_sql()) if around and around != LONGITUDES else "x"
    return f"SELECT {x} AS x, y{other_columns} FROM {source}"


def read_points(source: Raw, box: Box, lonlat: bool = False, people: bool = False) -> RawPoints:
    snapshot, rows = source.snapshot, "raw_rows"
    query = point_rows(snapshot.rows, box if lonlat else None, ", person" * people)
    if snapshot.in_place:
        rows = f"({query}) AS raw_rows"
    else:
        snapshot.keep(rows, query)
    snapshot.prepare_to_count(rows)
    raw = RawPoints(snapshot, source.accountant, rows, box, lonlat)
    if people:
        snapshot.keep("raw_people", raw.query("people"))
    return raw
