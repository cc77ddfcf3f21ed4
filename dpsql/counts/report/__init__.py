"""What a report on counts shows."""

from datetime import datetime
from typing import Any

from dpsql.counts.report.keys import span_label
from dpsql.counts.report.measures import MOST_STATISTICS, count_measures, statistics
from dpsql.counts.report.plots import pictures
from dpsql.counts.report.published import Published
from dpsql.counts.report.summary_tables import summary_table
from dpsql.counts.series.history import period_text
from dpsql.db import catalog
from dpsql.db.statements import statement
from dpsql.releases.records import SpendingRow
from dpsql.releases.release import Release
from dpsql.report.figures import fitted
from dpsql.report.forecast import Rerun

_MOST_ADDITIONS = 120  # The table of a series lists this many: ten years of months.


def report(release: Release, rerun: Rerun) -> dict[str, Any]:
    published, counts, values = Published(release), count_measures(release), statistics(release)
    measures = [*counts, *values[:MOST_STATISTICS]]
    sums = "SELECT sum(count * reliable::INTEGER) AS reliable, sum(count) AS whole"
    with catalog.own_cursor(release.connection) as cursor:
        (in_cells,) = catalog.records(cursor, f"{sums} FROM {release.schema}.counts")
        contents: dict[str, Any] = {
            "empty": (in_cells["whole"] or 0) < 1,
            "series": _series(release),
        }
        contents["steps"] = _latest_steps(release)
        if contents["empty"]:
            return contents
        (total,) = summary_table(cursor, published, (), [counts[-1], *values]).rows
        return contents | {
            "total": total.figures[0],
            "overall": list(zip(values, total.figures[1:], strict=True)),
            "keys": published.own_keys,
            "measures": measures,
            "sums": in_cells,
            "tables": [
                summary_table(cursor, published, by, measures)
                for by in published.marginals
                if len(by) == 1 or (by and list(by) == published.own_keys)
            ],
            "drawn": fitted(lambda detail: pictures(cursor, published, measures, detail)),
            "errors": catalog.records(
                cursor, statement("counts/margins_by_size", schema=release.schema)
            ),
        }


def _series(release: Release) -> list[dict[str, Any]]:
    """List what was spent on which periods, for a series' latest additions."""
    return [
        {
            "periods": span_label(*map(datetime.fromisoformat, each["period"])),
            "epsilon": each["epsilon"],
            "released": datetime.fromisoformat(each["created_at"]),
        }
        for each in release.about["parameters"].get("series", ())[-_MOST_ADDITIONS:]
    ]


def _latest_steps(release: Release) -> list[SpendingRow]:
    """List the steps of a series' latest addition alone, since those of all would never end."""
    if not (series := release.about["parameters"].get("series")):
        return release.spending
    prefix = f"{period_text(series[-1]['period'])}: "
    return [
        step | {"step": step["step"].removeprefix(prefix)}
        for step in release.spending
        if step["step"].startswith(prefix)
    ]
