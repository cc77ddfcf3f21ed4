"""A graph's options with their columns and node list found."""

from typing import Any

from numpy.random import Generator

from dpsql.db.catalog import Connection
from dpsql.db.statements import readable
from dpsql.errors import UsageError
from dpsql.graph.exact import check_rows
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
        return check_rows(snapshot, self._nodes)


def _check_one_kind_of_node(src: str, dst: str) -> None:
    for one, other in ((src, dst), (dst, src)):
        if meanings.is_person(one) and meanings.is_thing(other):
            raise UsageError(
                f"{one!r} names people and {other!r} things, so equal ids in the two would become "
                "one node. Keep the sides apart: load the file with `dpsql load --format "
                "bipartite`, or release a view such as "
                f"SELECT 'L' || {readable(src)} AS src, 'R' || {readable(dst)} AS dst FROM ..."
            )
