"""The columns of `--private-nodes`, and the checks on its rows that only the custodian sees."""

import pyarrow as pa

from dpsql.db.statements import statement
from dpsql.errors import FileError, UsageError
from dpsql.graph.measure.projection import keep_listed_rows
from dpsql.privacy.snapshot import Snapshot
from dpsql.public.keys import id_column, origins_of
from dpsql.publish.request import Findings
from dpsql.releases.notes import ReleaseWarning, WarningKind
from dpsql.sources.columns import find_column
from dpsql.sources.inputs import Input, Inputs, Role
from dpsql.sources.source import Source

_LEFT_OUT = ReleaseWarning(
    WarningKind.ROWS_LEFT_OUT,
    "over a tenth of the nodes have no listed group, and would be left out with their edges.",
)
_SEVERAL_GROUPS = "some ids have several listed groups. Each would be in the one listed first."


def node_inputs(source: Source, id: str | None, group: str) -> Inputs:
    """Find the columns of the table that is read beside the edges."""
    table = source.beside
    assert table is not None
    if origins_of(table) & origins_of(source):
        raise UsageError(
            "--private-nodes reads the edges' own source, so one node's rows could decide other "
            "nodes' groups. Give a table or file of its own, with a row for each node."
        )
    label = find_column(list(table.types), group, "--group")
    id = id_column([name for name in table.types if name != label], id)
    return {"id": Input(id, Role.NODE), "label": Input(label, Role.KEY)}


def check_some_node_is_listed(rows: Source, column: str, values: pa.Array) -> None:
    """Refuse a table that gives no node a group, since the release could only be empty."""
    with rows.snapshot() as snapshot:
        found = _counts(snapshot, values)
    if found["node rows"] and found["node rows"] == found["node rows with no listed group"]:
        raise FileError(
            f"No value in {column!r} is among those of --group, such as {values[0].as_py()!r}. "
            "List the values as --private-nodes spells them."
        )
    if found["nodes"] and found["nodes"] == found["nodes with no listed group"]:
        raise FileError(
            "No id in the edges has a listed group in --private-nodes. Give --node-id the column "
            "that holds the same ids as the edges, spelled alike."
        )


def check_node_rows(snapshot: Snapshot, values: pa.Array) -> Findings:
    """Return a dry run's exact figures about the groups, and its warnings."""
    found, warnings = _counts(snapshot, values), list[str]()
    if found["nodes with no listed group"] > found.pop("nodes") / 10:
        warnings.append(_LEFT_OUT)
    if found["ids with several listed groups"]:
        warnings.append(_SEVERAL_GROUPS)
    return found, warnings


def _counts(snapshot: Snapshot, values: pa.Array) -> dict[str, int]:
    listed = keep_listed_rows(snapshot, values)
    edges = statement("graph/edges", source=snapshot.rows)
    nodes = statement("graph/nodes", edges="edges")
    grouped = statement("graph/node_groups", nodes="FROM nodes", listed=listed)
    parts = {"edges": edges, "nodes": nodes, "grouped": grouped, "listed": listed}
    return snapshot.fetch_figures(statement("graph/group_checks", **parts))
