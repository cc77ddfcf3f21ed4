"""What a graph method returns, and how that is written as release tables."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dpsql.arrays import Ints
from dpsql.db import catalog
from dpsql.db.arrow import arrow_table
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, statement
from dpsql.graph.pairs import in_order, unordered
from dpsql.privacy.noisy import NoisyCounts
from dpsql.releases import store
from dpsql.releases.measurements import write_measurements


@dataclass(frozen=True)
class SyntheticGraph:
    edges: Ints  # shape (m, 2): a simple undirected graph on non-negative integers
    parameters: dict[str, object] = field(default_factory=dict)  # public or noisy; go into `about`
    notes: tuple[str, ...] = ()  # sentences for the summary
    mostly_noise: bool = False  # for a reason of the method's own
    communities: Ints | None = None  # by place in the public node list, if there is one


def write_graph(
    graph: SyntheticGraph,
    listed: pa.ChunkedArray | None,
    readings: list[NoisyCounts],
    cursor: Connection,
    name: str,
) -> None:
    schema = catalog.qualified(cursor, name)
    id_type = "BIGINT" if listed is None or listed.type == pa.int64() else "VARCHAR"
    cursor.execute(statement("graph/tables", schema=schema, id_type=id_type))
    degrees = np.bincount(graph.edges.ravel("K"), minlength=0 if listed is None else len(listed))
    if listed is None:
        edges, nodes = _on_fresh_ids(graph.edges, degrees)
    else:
        cursor.execute(statement("graph/public_nodes", schema=schema))
        edges, nodes = _on_listed_ids(graph, degrees, listed)
    store.insert(cursor, f"{schema}.edges", edges)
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


def _on_fresh_ids(edges: Ints, degrees: Ints) -> tuple[pa.Table, pa.Table]:
    """Edges and nodes on ids 0..n-1 with no gaps."""
    ids = np.cumsum(degrees > 0) - 1
    nodes = {"id": ids[degrees > 0], "degree": degrees[degrees > 0]}
    return _sorted_edges(ids[edges]), arrow_table(nodes)


def _on_listed_ids(
    graph: SyntheticGraph, degrees: Ints, listed: pa.ChunkedArray
) -> tuple[pa.Table, pa.Table]:
    assert graph.communities is not None
    places = _sorted_edges(graph.edges)
    edges = pa.table([listed.take(end) for end in places.columns], places.column_names)
    nodes = arrow_table({"degree": degrees, "community": graph.communities})
    return edges, nodes.append_column("id", listed)


def _sorted_edges(edges: Ints) -> pa.Table:
    src, dst = in_order(unordered(*edges.T)).T
    return arrow_table({"src": src, "dst": dst})
