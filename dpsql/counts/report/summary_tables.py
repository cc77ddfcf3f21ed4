"""The tables in a report on counts that need no script: the largest rows, with all figures."""

from collections.abc import Sequence
from typing import NamedTuple

from dpsql.counts.report.keys import Key
from dpsql.counts.report.measures import Measure
from dpsql.counts.report.published import Published
from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.report.figures import Shown, shown

_MOST_LISTED = 20  # The script's tables and the download have the other rows.
_MOST_TIMES = 31  # This many rows hold the hours of a day, or the days of a month.


class Row(NamedTuple):
    labels: Sequence[str]
    figures: list[Shown | None]
    is_unreliable: bool


class Table(NamedTuple):
    by: Sequence[Key]
    rows: list[Row]
    size: int  # This includes the rows that were left out.
    which: str  # This says how the rows were chosen.


def summary_table(
    cursor: Connection, published: Published, by: Sequence[Key], measures: list[Measure]
) -> Table:
    rows = f"FROM {published.rows(by)}"
    order = [identifier(key.column) for key in by]
    if len(by) == 1 and by[0].is_time:
        query = f"FROM ({rows} ORDER BY {order[0]} DESC LIMIT {_MOST_TIMES}) ORDER BY {order[0]}"
        which = "latest"
    else:
        query = f"{rows} ORDER BY {', '.join(['count DESC', *order])} LIMIT {_MOST_LISTED}"
        which = "with the largest counts"
    found = catalog.records(cursor, query)
    labels = [key.labels([row[key.column] for row in found]) for key in by]
    listed = [
        Row(
            [each[place] for each in labels],
            [
                shown([row[name] for name in each.columns], whole=each.column == "count")
                for each in measures
            ],
            row["reliable"] is False,
        )
        for place, row in enumerate(found)
    ]
    return Table(by, listed, catalog.scalar(cursor, f"SELECT count(*) {rows}"), which)
