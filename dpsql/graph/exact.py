"""Exact figures about edges, for the custodian's dry run."""

from dpsql.db.statements import statement
from dpsql.graph.measure.raw import edge_rows
from dpsql.privacy.snapshot import Snapshot
from dpsql.publish.request import NO_ROWS, Findings
from dpsql.sources.keys import Keys

_LISTED_CHECKS = {
    "rows with a missing id": "rows with a missing or unlisted id",
    "nodes": "listed nodes with an edge",
}
_TWO_NUMBERINGS = (
    "the two columns look like two numberings, such as of users and of films, whose equal ids "
    "would become one node. If so, keep them apart with `dpsql load --format bipartite`."
)
_LIST_IS_THE_ENDS = (
    "the node list is exactly the ids that have an edge. If it was made from the edges, it gives "
    "away who has one."
)


def check_rows(snapshot: Snapshot, listed: Keys | None) -> Findings:
    rows = edge_rows(snapshot, listed)
    edges = statement("graph/edges", source="pairs")
    nodes = statement("graph/nodes", edges="edges")
    query = statement("graph/row_checks", source=rows, edges=edges, nodes=nodes)
    checks = snapshot.fetch_figures(query)
    warnings = [NO_ROWS] * (not checks["edges"])
    if listed is None:
        apart = any(snapshot.fetch_figures(statement("graph/numberings", source=rows)).values())
        return checks, warnings + [_TWO_NUMBERINGS] * apart
    same = checks["nodes"] == len(listed) and not checks["rows with a missing id"]
    renamed = {_LISTED_CHECKS.get(check, check): value for check, value in checks.items()}
    return renamed | {"listed nodes": len(listed)}, warnings + [_LIST_IS_THE_ENDS] * same
