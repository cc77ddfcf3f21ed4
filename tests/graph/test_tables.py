"""How a method's result is written as tables."""

import duckdb
import numpy as np
import pyarrow as pa
import pytest

from dpsql.graph.catalogue import Catalogue
from dpsql.graph.group_mixing import MixingLimits, NodeGroups
from dpsql.graph.tables import SyntheticGraph, write_graph
from dpsql.graph.traits import Traits


def written(graph, traits):
    connection = duckdb.connect()
    connection.execute("CREATE SCHEMA g")
    write_graph(graph, traits, [], connection, "g")
    return lambda query: connection.execute(query).fetchall()


def test_fresh_ids_keep_their_groups_and_limits_hold_the_synthetic_count():
    groups = NodeGroups("the 'role'", pa.array(["a", "b", "unused"]), np.array([1, 2, 0, 0, 1, 2]))
    limits = MixingLimits(np.full((3, 3), 1.5), np.array([[np.inf, 2.5, 0]] * 3))
    edges = np.array([[0, 2], [0, 3], [2, 3], [0, 4]])
    rows = written(SyntheticGraph(edges, groups=groups, mixing=limits), Traits(protect="node"))
    assert rows("FROM g.nodes") == [(0, 3, "b"), (1, 2, "a"), (2, 2, "a"), (3, 1, "b")]
    assert rows("FROM g.group_mixing") == [
        ("a", "a", 1, 1, None),
        ("a", "b", 2, 1, 3),
        ("b", "b", 1, 1, 3),
    ]


@pytest.mark.parametrize("end", ["src", "dst"])
@pytest.mark.parametrize(
    ("listed", "fresh"), [([7, -1, 0], [-2, -3]), (["x", "src_0", "dst_0"], ["{}__0", "{}__1"])]
)
def test_a_catalogue_is_whole_and_shares_no_id_with_the_other_side(end, listed, fresh):
    other = "dst" if end == "src" else "src"
    fresh = [each.format(other) if isinstance(each, str) else each for each in fresh]
    edges = np.array([[0, 3], [0, 5], [2, 5]])[:, :: 1 if end == "src" else -1]
    graph = SyntheticGraph(edges, catalogue=Catalogue(end, pa.chunked_array([listed])))
    rows = written(graph, Traits(bipartite=True, protect=other))
    side = int(end == "dst")
    assert rows(f"SELECT id, degree FROM g.nodes WHERE side = {side}") == list(
        zip(listed, [2, 0, 1], strict=True)
    )
    assert rows(f"SELECT id FROM g.nodes WHERE side <> {side}") == [(each,) for each in fresh]
    assert set(rows(f"SELECT {end}, {other} FROM g.edges")) == {
        (listed[0], fresh[0]),
        (listed[0], fresh[1]),
        (listed[2], fresh[1]),
    }
