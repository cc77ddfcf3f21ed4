"""Exact figures about points, for the custodian's dry run."""

import sys
from typing import Any

from dpsql.db.statements import double, statement
from dpsql.points.box import Box
from dpsql.points.measure.raw import point_rows
from dpsql.points.options import Options
from dpsql.privacy.snapshot import Snapshot
from dpsql.publish.people import LARGEST_CAP
from dpsql.publish.request import NO_ROWS, Findings

_SWAPPED = "x and y look swapped, in the columns or in --bounds. Longitude comes first."
_NOBODYS = (
    "over a tenth of the rows have no person, or share one id, which may be a placeholder. The "
    "counts would leave them out."
)
_COPIED = (
    "a bound equals a row's coordinate. Bounds copied from the data give away its outermost "
    "points: take them from public knowledge."
)


def check_rows(snapshot: Snapshot, options: Options, parameters: dict[str, Any]) -> Findings:
    box = Box(*parameters.get("bounds", options.usable_box))
    cap = parameters.get("max_points")
    person = ", person" if options.person else ", 0 AS person"
    query = statement(
        "points/row_checks",
        rows=point_rows(snapshot.rows, box if options.lonlat else None, person),
        has_people=options.person is not None,
        bounds_given=options.bounds is not None,
        max_points=cap or LARGEST_CAP,
        largest=double(sys.float_info.max),
        **box.as_sql(),
    )
    checks = snapshot.fetch_figures(query) | ({"cap on rows per person": cap} if cap else {})
    used = checks["rows within the bounds"]
    swapped = checks["rows within the bounds if x and y were swapped"] > 2 * used
    warnings = [_SWAPPED] if swapped else [NO_ROWS] * (not used)
    if (
        checks.get("rows with no person", 0) + checks.get("rows per person, most", 0)
        > used / 10
        > 10
    ):
        warnings.append(_NOBODYS)
    return checks, warnings + [_COPIED] * bool(checks.pop("bound_on_a_row"))
