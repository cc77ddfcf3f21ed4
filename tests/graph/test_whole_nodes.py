"""Releases that hide whole nodes, as a user meets them."""

from itertools import combinations, product

import pytest

import dpsql
from dpsql.errors import UsageError
from tests.graph.support import edge_table, hurry_the_fit

RING = [(node, (node + step) % 200) for node in range(200) for step in (1, 2)]
STAR = [(0, leaf) for leaf in range(1, 300)]


@pytest.fixture(autouse=True)
def quick_fit(monkeypatch):
    hurry_the_fit(monkeypatch)


def store(db, edges):
    db.connection.from_arrow(edge_table(edges)).create("friends")
    return "friends"


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"protect": "person"}, "takes pair, node, src, dst"),
        ({"protect": "src"}, "Add --bipartite"),
        ({"protect": "dst", "directed": True}, "Add --bipartite"),
        ({"bipartite": True}, "--protect src or dst"),
        ({"public_nodes": [1, 2]}, "whether a node exists"),
        ({"protect": "dst", "bipartite": True, "public_nodes": {1: 2}, "group": "g"}, "groups"),
        ({"directed": True}, "direction or weights"),
        ({"weight": "dst"}, "direction or weights"),
        ({"count_rows": True}, "direction or weights"),
        ({"method": "dk-pa"}, "only hides pairs"),
        ({"protect": "src", "bipartite": True, "method": "dk-grouped"}, "only hides pairs"),
    ],
)
def test_what_cannot_be_covered_is_refused_for_free(db, options, reason):
    with pytest.raises(UsageError, match=reason):
        db.release_graph(store(db, RING), 1, **{"protect": "node"} | options)
    assert db.budget()["spent"] == 0


@pytest.mark.parametrize("protect", ["node", "dst"])
def test_the_unit_is_stated_everywhere_and_passed_on(db, protect, tmp_path):
    options = {"protect": protect, "bipartite": protect != "node"}
    made = db.release_graph(store(db, RING), 20, **options)
    unit = f"one {protect.removeprefix('node')} node, with all its edges".replace("  ", " ")
    db.report(made.name, to=tmp_path / "report.html")
    assert len(made.table("edges")) > 100
    assert made.about["protected_unit"] == unit and unit in str(db.budget())
    assert unit in made.summary and unit in (tmp_path / "report.html").read_text()
    assert "extrapolated" in made.details and "each relationship" not in made.details
    assert sum(step["epsilon"] for step in made.spending) == pytest.approx(20)
    again = db.release_graph("friends", 1e-3, name="again", like=made.name)
    assert again.about["protected_unit"] == unit


def test_a_dry_run_is_free_and_sql_takes_the_option(db):
    db.release_graph(store(db, RING), 1, protect="node", dry_run=True)
    assert db.budget()["spent"] == 0
    dpsql.register(db.connection)
    db.sql("SELECT dp_release_graph('friends', 0.01, 'a', {'protect': 'node'})").fetchall()
    assert db.show("a").about["protected_unit"] == "one node, with all its edges"


@pytest.mark.parametrize(
    ("edges", "epsilon"), [([], 1e12), ([(1, 2)], 1), (STAR, 1e12), (RING, 1e-6)], ids=range(4)
)
def test_too_little_gives_an_empty_release_that_says_why(db, edges, epsilon, tmp_path):
    made = db.release_graph(store(db, edges), epsilon, protect="node")
    assert len(made.table("edges")) == len(made.table("nodes")) == 0
    assert "graph is empty, because" in made.summary
    assert db.budget()["spent"] == pytest.approx(epsilon)
    db.export(made.name, to=tmp_path / "empty.graphml")


def test_a_clique_at_a_huge_epsilon_gives_a_simple_graph(db):
    made = db.release_graph(store(db, combinations(range(30), 2)), 1e12, protect="node")
    edges = made.table("edges").fetchall()
    assert len({frozenset(edge) for edge in edges if edge[0] != edge[1]}) == len(edges) > 0


def test_a_pair_release_says_how_well_a_typical_person_is_hidden(db):
    summary = " ".join(db.release_graph(store(db, RING), 100).details.split())
    assert "median degree, 4, is hidden only at epsilon 400. --protect node" in summary


def test_a_two_sided_pair_release_says_so_for_each_side(db):
    made = db.release_graph(store(db, product(range(8), range(5))), 100, bipartite=True)
    summary = " ".join(made.details.split())
    assert "median degree, 5, is hidden only at epsilon 500. --protect src" in summary
    assert "median degree, 8, is hidden only at epsilon 800. --protect dst" in summary
