"""Writing a synthetic graph as release tables."""

import numpy as np

from dpsql import catalog, store
from dpsql.arrays import Ints
from dpsql.catalog import Connection
from dpsql.graph.synthetic import SyntheticGraph
from dpsql.readings import Reading
from dpsql.statements import literal, statement
from dpsql.udf import arrow_table


def write_graph(
    graph: SyntheticGraph, readings: list[Reading], cursor: Connection, name: str
) -> None:
    schema = catalog.qualified(cursor, name)
    cursor.execute(statement("release/graph_tables", schema=schema))
    src, dst, degrees = _renumbered(graph.edges)
    store.insert(cursor, f"{schema}.edges", arrow_table({"src": src, "dst": dst}))
    nodes = arrow_table({"id": np.arange(len(degrees)), "degree": degrees})
    store.insert(cursor, f"{schema}.nodes", nodes)
    for table in ("degree_counts", "joint_degrees"):
        query = statement(f"graph/{table}", edges=f"{schema}.edges", nodes=f"{schema}.nodes")
        cursor.execute(f"INSERT INTO {schema}.{table} {query}")
    for reading in readings:
        cells = {"cell": np.arange(len(reading.values)), "value": reading.values}
        cells |= {"noise_scale": reading.scales}
        cells |= dict(zip(("key_a", "key_b"), reading.keys, strict=False))
        select = f"{literal(reading.step)} AS statistic, *"
        store.insert(cursor, f"{schema}.measurements", arrow_table(cells), select)


def _renumbered(edges: Ints) -> tuple[Ints, Ints, Ints]:
    """The sorted edges' two ends and the degrees, on ids 0..n-1 with no gaps."""
    degrees = np.bincount(edges.ravel())
    ids = np.cumsum(degrees > 0) - 1
    a, b = ids[edges[:, 0]], ids[edges[:, 1]]
    packed = np.sort(np.minimum(a, b) << 32 | np.maximum(a, b))
    return packed >> 32, packed & 0xFFFFFFFF, degrees[degrees > 0]
