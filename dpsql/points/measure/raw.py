"""A table of points. Its exact counts leave this package through the meter only."""

import math
from dataclasses import dataclass, replace
from typing import Self

from dpsql.arrays import Columns
from dpsql.points.box import Box
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import Snapshot
from dpsql.source import Source
from dpsql.statements import double, identifier, statement


@dataclass(frozen=True)
class RawPoints:
    snapshot: Snapshot
    meter: Meter  # once people's rows are capped, its epsilon is per row
    rows: str  # a table of x and y, both NULL in a row that is left out
    box: Box

    def within(self, box: Box) -> Self:
        return replace(self, box=box)

    def fetch(
        self, name: str, public: dict[str, Columns] | None = None, **fragments: object
    ) -> Columns:
        """Run sql/points/NAME.sql, with the `public` tables at hand under their names.

        In it, `{points}` has a row (u, v) in [0, 1)² for each point within the box.
        """
        below_one = double(math.nextafter(1, 0))
        points = statement(
            "points/within", rows=self.rows, below_one=below_one, **self.box.as_sql()
        )
        query = statement(f"points/{name}", rows=self.rows, points=f"({points})", **fragments)
        return self.snapshot.fetch(query, public)


def read_points(
    snapshot: Snapshot, meter: Meter, source: Source, x: str, y: str, person: str | None, box: Box
) -> RawPoints:
    query = statement(
        "points/rows",
        source=snapshot.rows(source),
        x=identifier(x),
        y=identifier(y),
        person=", person" if person else "",
        person_column=f", {identifier(person)} AS person" if person else "",
        **box.as_sql(),
    )
    snapshot.keep("raw_rows", query)
    return RawPoints(snapshot, meter, "raw_rows", box)
