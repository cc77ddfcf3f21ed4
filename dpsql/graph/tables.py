"""Writing a synthetic graph as release tables."""

from itertools import groupby

import numpy as np
import pyarrow as pa

from dpsql import catalog, store
from dpsql.arrays import Ints
from dpsql.catalog import Connection
from dpsql.graph.synthetic import SyntheticGraph
from dpsql.readings import Reading
from dpsql.statements import literal, statement
from dpsql.udf import arrow_array, arrow_table


def write_graph(
    graph: SyntheticGraph,
    listed: pa.ChunkedArray | None,
    readings: list[Reading],
    cursor: Connection,
    name: str,
) -> None:
    schema = catalog.qualified(cursor, name)
    id_type = "BIGINT" if listed is None or listed.type == pa.int64() else "VARCHAR"
    cursor.execute(statement("release/graph_tables", schema=schema, id_type=id_type))
    if listed is None:
        edges, nodes = _on_fresh_ids(graph.edges)
    else:
        cursor.execute(statement("release/public_nodes", schema=schema))
        edges, nodes = _on_listed_ids(graph, listed)
    store.insert(cursor, f"{schema}.edges", edges)
    store.insert(cursor, f"{schema}.nodes", nodes)
    for table in ("degree_counts", "joint_degrees"):
        query = statement(f"graph/{table}", edges=f"{schema}.edges", nodes=f"{schema}.nodes")
        cursor.execute(f"INSERT INTO {schema}.{table} {query}")
    for step, parts in groupby(readings, lambda reading: reading.step):
        cells = pa.concat_tables(map(_cells, parts))
        cells = cells.append_column("cell", arrow_array(np.arange(len(cells))))
        store.insert(cursor, f"{schema}.measurements", cells, f"{literal(step)} AS statistic, *")


def _cells(reading: Reading) -> pa.Table:
    keys = dict(zip(("key_a", "key_b"), reading.keys, strict=False))
    return arrow_table({"value": reading.values, "noise_scale": reading.scales, **keys})


def _on_fresh_ids(edges: Ints) -> tuple[pa.Table, pa.Table]:
    """Edges and nodes on ids 0..n-1 with no gaps."""
    degrees = np.bincount(edges.ravel())
    ids = np.cumsum(degrees > 0) - 1
    nodes = {"id": ids[degrees > 0], "degree": degrees[degrees > 0]}
    return _sorted_edges(ids[edges]), arrow_table(nodes)


def _on_listed_ids(graph: SyntheticGraph, listed: pa.ChunkedArray) -> tuple[pa.Table, pa.Table]:
    assert graph.communities is not None
    places = _sorted_edges(graph.edges)
    edges = pa.table([listed.take(end) for end in places.columns], places.column_names)
    degrees = np.bincount(graph.edges.ravel(), minlength=len(listed))
    nodes = arrow_table({"degree": degrees, "community": graph.communities})
    return edges, nodes.append_column("id", listed)


def _sorted_edges(edges: Ints) -> pa.Table:
    a, b = edges.T
    packed = np.sort(np.minimum(a, b) << 32 | np.maximum(a, b))
    return arrow_table({"src": packed >> 32, "dst": packed & 0xFFFFFFFF})
