"""Putting whole numbers in the place of a table's counts. The stored release is not changed."""

from dataclasses import replace

from dpsql.arrays import Floats, Ints
from dpsql.db.arrow import arrow_table, numpy_array
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.errors import DpsqlError
from dpsql.export.contents import Table

_MARGINS = {
    "low": "least(floor(stored.low)::BIGINT, whole.count)",
    "high": "greatest(ceil(stored.high)::BIGINT, whole.count)",
}


def counts_of(cursor: Connection, table: Table, may_be_null: bool = False) -> Floats:
    count = "coalesce(count, 0) AS count" if may_be_null else "count"
    rows = cursor.sql(f"SELECT {count} FROM ({table.query})").to_arrow_table()
    check_unchanged(len(rows) > 0 and not rows["count"].null_count, table)
    return numpy_array(rows["count"])


def check_unchanged(holds: object, table: Table) -> None:
    if not holds:
        raise DpsqlError(
            f"Rows of {table.name} were changed after the release, so --round cannot keep its "
            "totals. Export without --round."
        )


def with_counts(
    cursor: Connection, release: str, table: Table, counts: Ints, margins: bool = False
) -> Table:
    """Swap in `counts`, which are in the rows' order. Round any confidence intervals outwards."""
    name = f"whole {table.name} of {release}"
    cursor.register(name, arrow_table({"count": counts}))
    whole = {"count": "whole.count"} | (_MARGINS if margins else {})
    columns = [replace(c, type="BIGINT") if c.name in whole else c for c in table.columns]
    values = ", ".join(
        f"CASE WHEN stored.count IS NOT NULL THEN {value} END AS {column}"
        for column, value in whole.items()
    )
    rows = f"({table.query}) AS stored POSITIONAL JOIN {identifier(name)} AS whole"
    return replace(table, columns=columns, query=f"SELECT stored.* REPLACE ({values}) FROM {rows}")
