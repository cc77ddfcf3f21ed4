"""A graph's exact statistics. They leave this package through the accountant only."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from dpsql.arrays import Columns, Ints
from dpsql.db.statements import statement
from dpsql.graph.triangles import triangles_by_degrees
from dpsql.privacy.sealed import Raw
from dpsql.privacy.snapshot import LocalSnapshot, Snapshot
from dpsql.sources.keys import Keys

_TABLES = {"edges": "raw_edges", "nodes": "raw_nodes", "arcs": "raw_arcs"}


@dataclass(frozen=True)
class RawGraph(Raw):
    fetched: dict[str, Columns] = field(default_factory=dict)

    @property
    def listed_edges(self) -> Ints:
        """Rows of two places in the public node list."""
        return np.column_stack(list(self._fetch("edges", f"FROM {_TABLES['edges']}").values()))

    @property
    def degree_counts(self) -> Columns:
        return self._fetch("degree_counts")

    @property
    def joint_degrees(self) -> Columns:
        return self._fetch("joint_degrees")

    @property
    def triangles(self) -> Columns:
        if isinstance(self.snapshot, LocalSnapshot):
            arcs = self.snapshot.fetch(f"SELECT low, high FROM {_TABLES['arcs']}")
            return triangles_by_degrees(**arcs)
        return self._fetch("triangles")

    def _fetch(self, name: str, query: str | None = None) -> Columns:
        if name not in self.fetched:
            self.fetched[name] = self.snapshot.fetch(query or statement(f"graph/{name}", **_TABLES))
        return self.fetched[name]


def edge_rows(snapshot: Snapshot, nodes: Keys | None) -> str:
    """For a FROM clause: src and dst. With a list of `nodes`, an end is its place among them."""
    if nodes is None:
        return snapshot.rows
    listed = snapshot.offer("listed nodes", nodes.places)
    return f"({statement('graph/listed_pairs', source=snapshot.rows, listed=listed)}) AS placed"


def read_graph(rows: Raw, nodes: Keys | None = None, *, needs_triangles: bool = True) -> RawGraph:
    snapshot, source = rows.snapshot, edge_rows(rows.snapshot, nodes)
    for name, table in _TABLES.items():
        snapshot.keep(table, statement(f"graph/{name}", source=source, **_TABLES))
    if snapshot.stores_rows:
        return RawGraph(snapshot, rows.accountant)
    # Where no rows can be stored, one query makes all statistics describe the same graph.
    wanted = ["degree_counts", "joint_degrees", *["triangles"] * needs_triangles]
    queries = {name: statement(f"graph/{name}", **_TABLES) for name in wanted}
    return RawGraph(snapshot, rows.accountant, snapshot.fetch_together(queries))


def on_budget(raw: RawGraph, epsilon: Fraction) -> RawGraph:
    """The same graph, on a part of the budget."""
    return replace(raw, accountant=raw.accountant.part(epsilon))
