"""A table of points. Its exact counts leave this package through the meter only."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from dpsql.arrays import Columns
from dpsql.points.box import Box
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import Snapshot
from dpsql.source import Source
from dpsql.sql_types import is_numeric
from dpsql.statements import double, identifier, statement


@dataclass(frozen=True)
class RawPoints:
    snapshot: Snapshot
    meter: Meter  # once people's rows are capped, its epsilon is per row
    rows: str  # for a FROM clause: x and y, which may be NULL, NaN or anywhere
    box: Box  # rows within it are usable

    def within(self, box: Box) -> Self:
        return replace(self, box=box)

    def query(self, name: str, **fragments: object) -> str:
        """sql/points/NAME.sql, which may use `{rows}` and two more fragments.

        `{inside}` is true of the rows within the box. `{points}` has (u, v) in [0, 1)² for each.
        """
        edges = self.box.as_sql()
        common = {"rows": self.rows, "inside": f"({statement('points/inside', **edges)})"}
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


def read_points(
    snapshot: Snapshot, meter: Meter, source: Source, x: str, y: str, person: str | None, box: Box
) -> RawPoints:
    query = statement(
        "points/rows",
        source=snapshot.rows(source),
        x=identifier(x),
        y=identifier(y),
        person_column=f", {identifier(person)} AS person" if person else "",
    )
    kinds = source.types[x], source.types[y]
    numbers = all(is_numeric(kind) for kind in kinds)
    if numbers and snapshot.holds_still(source):  # text is quicker to copy than to parse again
        rows = f"({query}) AS raw_rows"
    else:
        rows = "raw_rows"
        snapshot.keep(rows, query)
    snapshot.prepare_to_count(rows)
    raw = RawPoints(snapshot, meter, rows, box)
    if person:
        snapshot.keep("raw_people", raw.query("people"))
    return raw
