"""A graph's exact statistics. They leave this package through the meter only."""

from copy import copy
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from dpsql.arrays import Columns, Ints
from dpsql.graph.measure.node_ids import edge_rows
from dpsql.graph.triangle_counts import triangles_by_degrees
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import LocalSnapshot, Snapshot
from dpsql.source import Source
from dpsql.statements import statement

_TABLES = {"edges": "raw_edges", "nodes": "raw_nodes", "arcs": "raw_arcs"}


class RawGraph:
    def __init__(
        self,
        snapshot: Snapshot,
        meter: Meter,
        source: Source,
        src: str,
        dst: str,
        listed: pa.ChunkedArray | None = None,
        *,
        needs_triangles: bool = True,
    ):
        self.meter = meter
        self._snapshot = snapshot
        self._keep("edges", **edge_rows(snapshot, source, src, dst, listed))
        self._keep("nodes")
        self._keep("arcs")
        self._fetched = None if snapshot.stores_rows else self._fetch_all(needs_triangles)

    def within(self, epsilon: Fraction) -> Self:
        """The same graph, on a part of the budget."""
        graph = copy(self)
        graph.meter = self.meter.part(epsilon)
        return graph

    @cached_property
    def listed_edges(self) -> Ints:
        """Rows of two places in the public node list."""
        return np.column_stack(list(self._snapshot.fetch(f"FROM {_TABLES['edges']}").values()))

    @cached_property
    def degree_counts(self) -> Columns:
        return self._fetch("degree_counts")

    @cached_property
    def joint_degrees(self) -> Columns:
        return self._fetch("joint_degrees")

    @cached_property
    def triangles(self) -> Columns:
        if isinstance(self._snapshot, LocalSnapshot):
            arcs = self._snapshot.fetch(f"SELECT low, high FROM {_TABLES['arcs']}")
            return triangles_by_degrees(**arcs)
        return self._fetch("triangles")

    def _keep(self, table: str, **fragments: str) -> None:
        self._snapshot.keep(_TABLES[table], statement(f"graph/{table}", **_TABLES, **fragments))

    def _fetch_all(self, needs_triangles: bool) -> dict[str, Columns]:
        """Where no rows can be stored, one query makes all statistics describe the same graph."""
        wanted = ["degree_counts", "joint_degrees", *["triangles"] * needs_triangles]
        queries = {name: statement(f"graph/{name}", **_TABLES) for name in wanted}
        return self._snapshot.fetch_together(queries)

    def _fetch(self, statistic: str) -> Columns:
        if self._fetched is not None:
            return self._fetched[statistic]
        return self._snapshot.fetch(statement(f"graph/{statistic}", **_TABLES))
