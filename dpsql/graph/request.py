"""A graph's options with their columns and node list found, and the dry run's exact checks."""

from typing import Any

from numpy.random import Generator

from dpsql.db.catalog import Connection
from dpsql.db.statements import readable, statement
from dpsql.errors import UsageError
from dpsql.graph.measure.raw import edge_rows
from dpsql.graph.methods import make_graph
from dpsql.graph.options import Options
from dpsql.privacy.sealed import Raw, Sealed
from dpsql.privacy.snapshot import Snapshot
from dpsql.publish import request
from dpsql.releases.store import Contents
from dpsql.sources import meanings
from dpsql.sources.columns import EDGE_PAIRS, choose_pair, known_pairs
from dpsql.sources.inputs import Input, Role
from dpsql.sources.keys import Keys, Listing, read_keys
from dpsql.sources.source import Source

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


class Request(request.Request):
    def __init__(self, connection: Connection, options: Options, source: Source) -> None:
        self._method = options.method
        columns = list(source.types)
        likely = known_pairs(columns, EDGE_PAIRS)
        if len(columns) == 2 and not any(map(meanings.is_time, columns, source.types.values())):
            likely = likely or [(columns[0], columns[1])]
        src, dst = choose_pair(columns, options.src, options.dst, likely, ("--src", "--dst"))
        _check_one_kind_of_node(src, dst)
        self._nodes: Keys | None = None
        if options.public_nodes is not None:
            listing = Listing("--public-nodes", options.public_nodes, options.node_id, options.null)
            self._nodes = read_keys(connection, listing, source)
            self.keys, self.needs_rows = (self._nodes,), True
        role = Role.KEY if self.keys else Role.NODE
        self.inputs = {"src": Input(src, role), "dst": Input(dst, role)}

    def make(self, rows: Sealed[Raw], generator: Generator) -> Contents:
        return make_graph(rows, self._method, self._nodes, generator)

    def check_rows(self, snapshot: Snapshot, parameters: dict[str, Any]) -> request.Findings:
        listed = self._nodes
        rows = edge_rows(snapshot, listed)
        edges = statement("graph/edges", source="pairs")
        nodes = statement("graph/nodes", edges="edges")
        query = statement("graph/row_checks", source=rows, edges=edges, nodes=nodes)
        checks = snapshot.fetch_figures(query)
        warnings = [request.NO_ROWS] * (not checks["edges"])
        if listed is None:
            apart = any(snapshot.fetch_figures(statement("graph/numberings", source=rows)).values())
            return checks, warnings + [_TWO_NUMBERINGS] * apart
        same = checks["nodes"] == len(listed) and not checks["rows with a missing id"]
        renamed = {_LISTED_CHECKS.get(check, check): value for check, value in checks.items()}
        return renamed | {"listed nodes": len(listed)}, warnings + [_LIST_IS_THE_ENDS] * same


def _check_one_kind_of_node(src: str, dst: str) -> None:
    for one, other in ((src, dst), (dst, src)):
        if meanings.is_person(one) and meanings.is_thing(other):
            raise UsageError(
                f"{one!r} names people and {other!r} things, so equal ids in the two would become "
                "one node. Keep the sides apart: load the file with `dpsql load --format "
                "bipartite`, or release a view such as "
                f"SELECT 'L' || {readable(src)} AS src, 'R' || {readable(dst)} AS dst FROM ..."
            )
