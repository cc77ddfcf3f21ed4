"""`--dry-run`: a rehearsal for the custodian, which spends and stores nothing."""

import sys
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from dpsql.catalog import Connection
from dpsql.errors import DpsqlError
from dpsql.graph.measure.node_ids import edge_rows
from dpsql.graph.request import GraphRequest
from dpsql.points.box import Box
from dpsql.points.options import LARGEST_CAP, PointOptions
from dpsql.privacy import randomness
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import Snapshot, open_snapshot
from dpsql.publish import Request
from dpsql.readings import Spending
from dpsql.source import Source
from dpsql.statements import double, identifier, statement

_LISTED_CHECKS = {
    "rows with a missing id": "rows with a missing or unlisted id",
    "nodes": "listed nodes with an edge",
}


@dataclass(frozen=True)
class DryRun:
    """Not private. The rehearsal's own results are thrown away."""

    checks: dict[str, int]  # exact
    warnings: tuple[str, ...]
    spending: list[Spending]

    def __str__(self) -> str:
        lines = [
            "Dry run: nothing was spent or stored. These figures are exact and NOT PRIVATE.",
            "Parameters that you choose by looking at them are outside the privacy promise.",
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
    failure: tuple[str, ...] = ()
    with open_snapshot(connection, source) as snapshot:
        try:
            parameters = request.run(
                snapshot, source, meter, randomness.public_generator()
            ).parameters
        except DpsqlError as error:
            failure = (f"The release would probably fail. {error}",)
    with open_snapshot(connection, source) as snapshot:
        if isinstance(request, GraphRequest):
            checks = _graph_checks(snapshot, source, request)
        else:
            checks = _point_checks(snapshot, source, request.options, parameters)
    return DryRun(checks, _warnings(checks) + failure, meter.spending)


def _graph_checks(snapshot: Snapshot, source: Source, request: GraphRequest) -> dict[str, int]:
    assert request.src is not None and request.dst is not None
    rows = edge_rows(snapshot, source, request.src, request.dst, request.listed)
    edges = statement("graph/edges", source="pairs", src="src", dst="dst")
    nodes = statement("graph/nodes", edges="edges")
    checks = _figures(snapshot, "graph/row_checks", edges=edges, nodes=nodes, **rows)
    if request.listed is None:
        return checks
    renamed = {_LISTED_CHECKS.get(check, check): value for check, value in checks.items()}
    return renamed | {"listed nodes": len(request.listed)}


def _point_checks(
    snapshot: Snapshot, source: Source, options: PointOptions, parameters: dict[str, Any]
) -> dict[str, int]:
    assert options.x is not None and options.y is not None
    box = Box(*parameters.get("bounds", options.usable_box))
    cap = parameters.get("max_points")
    checks = _figures(
        snapshot,
        "points/row_checks",
        source=snapshot.rows(source),
        x=identifier(options.x),
        y=identifier(options.y),
        person=identifier(options.person) if options.person else "0",
        has_people=options.person is not None,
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
