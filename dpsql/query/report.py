"""What a report on a released query shows."""

import math
from decimal import Decimal
from typing import Any

import numpy as np

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.releases.release import Release
from dpsql.report.figures import clipped, fitted, kept_whole, listed, rounded, shown
from dpsql.report.forecast import Rerun

_MOST_VALUES = 500_000  # A larger result is better read from an export.
_MOST_PLAIN_ROWS = 100  # A browser without scripts shows this many.
_ENDS = "", "_low", "_high"


def report(release: Release, rerun: Rerun) -> dict[str, Any]:
    kinds, table = release.about["parameters"]["columns"], f"{release.schema}.result"
    figures = [name for name, kind in kinds.items() if kind == "figure"]
    with catalog.own_cursor(release.connection) as cursor:
        drawn = fitted(lambda detail: _answer(cursor, table, kinds, detail))
        first_rows = catalog.records(cursor, f"FROM {table} LIMIT {_MOST_PLAIN_ROWS}")
        errors = [
            {"name": name, **catalog.records(cursor, f"SELECT {_margins(name)} FROM {table}")[0]}
            for name in figures
        ]
        size = catalog.scalar(cursor, f"SELECT count(*) FROM {table}")
    return {
        "empty": not size,
        "drawn": drawn,
        "columns": {name: kind for name, kind in kinds.items() if kind not in ("low", "high")},
        "plain_rows": [
            row | {name: shown([row[name + end] for end in _ENDS]) for name in figures}
            for row in first_rows
        ],
        "size": size,
        "errors": errors,
        "why_no_errors": "no column has a margin",
    }


def _answer(cursor: Connection, table: str, kinds: dict[str, str], detail: float) -> dict[str, Any]:
    """Return the result's first rows, with each margin rounded outwards."""
    most_rows = math.ceil(detail * _MOST_VALUES / len(kinds))
    query = f"SELECT {', '.join(map(identifier, kinds))} FROM {table} LIMIT {most_rows}"
    rows = cursor.execute(query).fetchall()
    columns: dict[str, list[Any]] = {
        name: [_plain(row[place]) for row in rows] for place, name in enumerate(kinds)
    }
    for name in (name for name, kind in kinds.items() if kind == "figure"):
        value, low, high = (np.array(columns[name + end], float) for end in _ENDS)
        for end, values in zip(_ENDS, rounded(value, low, high), strict=True):
            columns[name + end] = listed(values)
    return {
        "columns": [
            {"name": name, "label": clipped(name), "kind": kind} for name, kind in kinds.items()
        ],
        "rows": list(zip(*columns.values(), strict=True)),
        "figures": ["result"],
    }


def _plain(value: object) -> object:
    """Return a value that JSON can hold."""
    if isinstance(value, float | Decimal) and math.isfinite(value):
        return float(value)
    return None if value is None else kept_whole(value)


def _margins(name: str) -> str:
    figure, low, high = (identifier(name + end) for end in _ENDS)
    return (
        f"median(abs({figure}::DOUBLE)) AS size, median(({high} - {low}) / 2) AS margin, "
        f"count(*) FILTER ({figure} IS NULL) AS blank"
    )
