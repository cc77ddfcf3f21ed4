"""What a graph method returns, and how that is written as release tables."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dpsql.arrays import Columns, Floats, Ints
from dpsql.db import catalog
from dpsql.db.arrow import arrow_array, arrow_table
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, statement
from dpsql.graph.estimate.losses import Loss
from dpsql.graph.group_mixing import group_mixing
from dpsql.graph.primitives.pairs import in_order, packed, unordered, unpacked
from dpsql.graph.traits import Traits
from dpsql.privacy.noisy import NoisyCounts
from dpsql.releases import store
from dpsql.releases.measurements import write_measurements
from dpsql.releases.notes import ReleaseWarning, WarningKind


@dataclass(frozen=True)
class SyntheticGraph:
    """A method's result. Everything in it is public or noisy."""

    edges: Ints  # Rows of two form a simple undirected graph on non-negative integers.
    parameters: dict[str, object] = field(default_factory=dict)  # These and the notes join `about`.
    notes: tuple[str, ...] = ()
    warnings: tuple[ReleaseWarning, ...] = ()
    mostly_noise: bool = False
    losses: tuple[Loss, ...] = ()
    communities: Ints | None = None  # Any that were found are by place in the public node list.
    ties: Ints | None = None  # These are the released rows, if the order of their ends matters.
    weights: Floats | None = None  # If they were measured, each tie has one.

    @classmethod
    def empty(cls, why: str = "no edges stood out from the noise.") -> "SyntheticGraph":
        warning = ReleaseWarning(WarningKind.EMPTY_GRAPH, f"the graph is empty, because {why}")
        return cls(np.zeros((0, 2), np.int64), warnings=(warning,))

    @property
    def all_ties(self) -> Ints:
        return self.edges if self.ties is None else self.ties


def write_graph(
    graph: SyntheticGraph,
    traits: Traits,
    readings: list[NoisyCounts],
    cursor: Connection,
    name: str,
) -> None:
    schema = catalog.qualified(cursor, name)
    listed = traits.nodes
    _create_tables(cursor, schema, traits)
    size = 0 if listed is None else len(listed) * traits.sides
    degrees = np.bincount(graph.edges.ravel("K"), minlength=size)
    ends, weights = _sorted_ties(graph, traits)
    columns = {"degree": degrees}
    if traits.directed:
        columns["out_degree"] = np.bincount(ends[:, 0], minlength=len(degrees))
        columns["in_degree"] = np.bincount(ends[:, 1], minlength=len(degrees))
    if traits.bipartite:
        first_side = ends[:, 0].max(initial=0) + 1 if listed is None else len(listed)
        columns["side"] = (np.arange(len(degrees)) >= first_side).astype(np.int64)
    if listed is None:
        edges, nodes = _on_fresh_ids(ends, columns)
    else:
        edges, nodes = _on_listed_ids(ends, columns, graph.communities, traits, listed)
    if weights is not None:
        edges = edges.append_column("weight", arrow_array(weights))
    if traits.group:
        store.insert(cursor, f"{schema}.group_mixing", group_mixing(ends, traits))
    store.insert(cursor, f"{schema}.edges", edges)
    del edges, ends  # Memory peaks here on a large graph.
    store.insert(cursor, f"{schema}.nodes", nodes)
    _count_by_degree(cursor, schema, degrees.astype(np.int32)[graph.edges.T])
    write_measurements(cursor, schema, readings)


def _count_by_degree(cursor: Connection, schema: str, end_degrees: NDArray[np.int32]) -> None:
    arcs = {"degree_low": np.minimum(*end_degrees), "degree_high": np.maximum(*end_degrees)}
    cursor.register("new arcs", arrow_table(arcs))
    for table in ("degree_counts", "joint_degrees"):
        query = statement(f"graph/{table}", nodes=f"{schema}.nodes", arcs=identifier("new arcs"))
        cursor.execute(f"INSERT INTO {schema}.{table} {query}")
    cursor.unregister("new arcs")


def _create_tables(cursor: Connection, schema: str, traits: Traits) -> None:
    id_type = "BIGINT" if traits.nodes is None else _sql_type(traits.nodes)
    cursor.execute(statement("graph/tables", schema=schema, id_type=id_type))
    if traits.nodes is not None:
        cursor.execute(statement("graph/public_nodes", schema=schema))
    for name in ("directed", "bipartite", "weighted"):
        if getattr(traits, name):
            cursor.execute(statement(f"graph/{name}", schema=schema))
    if traits.group:
        column, kind = identifier(traits.group), _sql_type(traits.groups[1])
        cursor.execute(statement("graph/groups", schema=schema, column=column, group_type=kind))


def _sql_type(values: pa.Array | pa.ChunkedArray) -> str:
    return "BIGINT" if values.type == pa.int64() else "VARCHAR"


def _sorted_ties(graph: SyntheticGraph, traits: Traits) -> tuple[Ints, Floats | None]:
    keys = (packed if traits.directed else unordered)(*graph.all_ties.T)
    if graph.weights is None:
        return in_order(keys), None
    order = np.argsort(keys)
    return unpacked(keys[order]), graph.weights[order]


def _on_fresh_ids(ends: Ints, columns: Columns) -> tuple[pa.Table, pa.Table]:
    """Return edges and nodes on the ids 0..n-1. The `ends` are renumbered in place."""
    used = columns["degree"] > 0
    ids = np.cumsum(used) - 1
    nodes = {name: values[used] for name, values in ({"id": ids} | columns).items()}
    src, dst = ends.T
    for end in (src, dst):
        end[:] = ids[end]
    return arrow_table({"src": src, "dst": dst}), arrow_table(nodes)


def _on_listed_ids(
    ends: Ints, columns: Columns, communities: Ints | None, traits: Traits, listed: pa.ChunkedArray
) -> tuple[pa.Table, pa.Table]:
    ids = pa.chunked_array(listed.chunks * traits.sides, listed.type)
    edges = pa.table([ids.take(arrow_array(end)) for end in ends.T], ["src", "dst"])
    communities = traits.node_groups if traits.group else communities
    numbers = pa.nulls(len(ids), pa.int64()) if communities is None else arrow_array(communities)
    named = {"id": ids, "community": numbers}
    if traits.group:
        is_community = traits.group.lower() == "community"
        named["community" if is_community else traits.group] = traits.groups[1].take(numbers)
    return edges, pa.table({name: arrow_array(values) for name, values in columns.items()} | named)
