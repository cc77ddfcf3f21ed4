from contextlib import contextmanager
from fractions import Fraction

import duckdb
import numpy as np

from dpsql.graph.measure.raw import RawGraph
from dpsql.privacy.meter import Meter
from dpsql.privacy.snapshot import open_snapshot
from dpsql.source import Source
from dpsql.udf import arrow_table

FIVE_EDGES = [(1, 2), (2, 3), (3, 4), (4, 5), (4, 6)]


def edge_table(edges):
    pairs = np.array(list(edges), np.int64).reshape(-1, 2)
    return arrow_table({"src": pairs[:, 0], "dst": pairs[:, 1]})


@contextmanager
def raw_graph(edges, epsilon=1):
    with duckdb.connect() as connection:
        connection.from_arrow(edge_table(edges)).create("pairs")
        source = Source("pairs", "pairs", "pairs", {"src": "BIGINT", "dst": "BIGINT"})
        with open_snapshot(connection) as snapshot:
            yield RawGraph(snapshot, Meter(Fraction(str(epsilon))), source, "src", "dst")
