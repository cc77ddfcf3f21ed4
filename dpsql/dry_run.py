"""`--dry-run`: a rehearsal for the custodian, which spends and stores nothing."""

import sys
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from dpsql.catalog import Connection
from dpsql.columns import columns_read
from dpsql.errors import DpsqlError
from dpsql.graph.measure.node_ids import edge_rows
from dpsql.graph.request import GraphRequest
from dpsql.points.box import Box
from dpsql.points.measure.raw import point_rows
from dpsql.points.options import LARGEST_CAP, PointOptions
from dpsql.privacy import randomness
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import Snapshot, open_snapshot
from dpsql.publish import Request
from dpsql.readings import Spending
from dpsql.source import Source
from dpsql.sql_types import is_numeric
from dpsql.statements import double, identifier, statement
from dpsql.store import WARNING

_LISTED_CHECKS = {
    "rows with a missing id": "rows with a missing or unlisted id",
    "nodes": "listed nodes with an edge",
}
# Checks that are true or false, and are shown only as a warning.
_SIGNS = {
    "two_numberings": (
        "the two columns look like two numberings, such as of users and of films, whose equal ids "
        "would become one node. If so, keep them apart with `dpsql load --format bipartite`."
    ),
    "list_is_the_ends": (
        "the node list is exactly the ids that have an edge. If it was made from the edges, it "
        "gives away who has one."
    ),
    "bound_on_a_row": (
        "a bound equals a row's coordinate. Bounds copied from the data give away its outermost "
        "points: take them from public knowledge."
    ),
}


@dataclass(frozen=True)
class DryRun:
    """Not private. The rehearsal's own results are thrown away."""

    columns: dict[str, str | None]
    checks: dict[str, int]  # exact
    warnings: tuple[str, ...]
    spending: list[Spending]

    def __str__(self) -> str:
        lines = [
            "Dry run: nothing was spent or stored. These figures are exact and NOT PRIVATE.",
            "Parameters that you choose by looking at them are outside the privacy promise.",
            f"\n{columns_read(self.columns)}",
            "\nData checks",
            *(f"  {check:48} {value:>13,}" for check, value in self.checks.items()),
            "\nBudget split (it adapts to noisy values, so a release's may differ)",
            *(f"  {step.step:48} {float(step.epsilon):>13.4g}" for step in self.spending),
            *(f"\nWarning: {warning}" for warning in self.warnings),
        ]
        return "\n".join(lines)


def rehearse(connection: Connection, request: Request, source: Source, epsilon: Fraction) -> DryRun:
    request = request.with_columns(source)
    source = source.reading(request.columns, copied=request.needs_rows)
    meter = Meter(epsilon)
    parameters: dict[str, Any] = {}
    warnings = []
    with open_snapshot(connection, source) as snapshot:
        try:
            contents = request.run(snapshot, source, meter, randomness.public_generator())
            parameters = contents.parameters
            notes = contents.all_notes(epsilon)
            warnings += [note.removeprefix(WARNING) for note in notes if note.startswith(WARNING)]
        except DpsqlError as error:
            warnings.append(f"The release would probably fail. {error}")
    with open_snapshot(connection, source) as snapshot:
        if isinstance(request, GraphRequest):
            checks = _graph_checks(snapshot, source, request)
        else:
            checks = _point_checks(snapshot, source, request.options, parameters)
    found = [warning for sign, warning in _SIGNS.items() if checks.pop(sign, 0)]
    return DryRun(request.columns, checks, (*_warnings(checks), *found, *warnings), meter.spending)


def _graph_checks(snapshot: Snapshot, source: Source, request: GraphRequest) -> dict[str, int]:
    assert request.src is not None and request.dst is not None
    rows = edge_rows(snapshot, source, request.src, request.dst, request.listed)
    edges = statement("graph/edges", source="pairs", src="src", dst="dst")
    nodes = statement("graph/nodes", edges="edges")
    checks = _figures(snapshot, "graph/row_checks", edges=edges, nodes=nodes, **rows)
    if request.listed is None:
        numbered = all(is_numeric(source.types[end]) for end in (request.src, request.dst))
        return checks | (_figures(snapshot, "graph/numberings", **rows) if numbered else {})
    renamed = {_LISTED_CHECKS.get(check, check): value for check, value in checks.items()}
    same = checks["nodes"] == len(request.listed) and not checks["rows with a missing id"]
    return renamed | {"listed nodes": len(request.listed), "list_is_the_ends": same}


def _point_checks(
    snapshot: Snapshot, source: Source, options: PointOptions, parameters: dict[str, Any]
) -> dict[str, int]:
    assert options.x is not None and options.y is not None
    box = Box(*parameters.get("bounds", options.usable_box))
    cap = parameters.get("max_points")
    rows = point_rows(
        snapshot.rows(source),
        identifier(options.x),
        identifier(options.y),
        box if options.lonlat else None,
        f", {identifier(options.person) if options.person else 0} AS person",
    )
    checks = _figures(
        snapshot,
        "points/row_checks",
        rows=rows,
        has_people=options.person is not None,
        bounds_given=options.bounds is not None,
        max_points=cap or LARGEST_CAP,
        largest=double(sys.float_info.max),
        **box.as_sql(),
    )
    return checks | ({"cap on rows per person": cap} if cap else {})


def _figures(snapshot: Snapshot, name: str, **fragments: object) -> dict[str, int]:
    row = snapshot.fetch(statement(name, **fragments))
    return {check: int(value[0]) for check, value in row.items() if not np.ma.is_masked(value)}


def _warnings(checks: dict[str, int]) -> tuple[str, ...]:
    used = checks.get("rows within the bounds", checks.get("edges", 0))
    if checks.get("rows within the bounds if x and y were swapped", 0) > 2 * used:
        return ("x and y look swapped, in the columns or in --bounds. Longitude comes first.",)
    return () if used else ("No row would be used. Check the columns and options.",)
