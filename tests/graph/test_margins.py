"""The tables `statistics` and `group_mixing`, and the limits in them."""

import networkx as nx
import numpy as np
import pytest

from dpsql.graph.margins.ceilings import DegreeCeilings
from dpsql.graph.primitives.hooks import hooks_of
from dpsql.privacy.noisy import NoisyCounts
from tests.graph.support import page_of

GRAPHS = {
    "hubs": nx.powerlaw_cluster_graph(300, 5, 0.8, seed=0),
    "clique": nx.complete_graph(40),
    "book": nx.complete_multipartite_graph(1, 1, 400),  # two hubs are in every triangle
    "small cliques": nx.caveman_graph(100, 4),
}
TEAMS = {"public_nodes": {node: "ab"[node % 2] for node in range(300)}, "group": "team"}


def statistics(release):
    return {name: rest for name, *rest in release.table("statistics").fetchall()}


def errors(db, release):
    return {each["metric"]: each["error"] for each in db.evaluate(release.name)["metrics"]}


@pytest.mark.parametrize("scale", [0.01, 2, 20])
@pytest.mark.parametrize("name", GRAPHS)
def test_the_degrees_bound_the_wedges_and_what_a_cap_hides(name, scale):
    graph, generator = GRAPHS[name], np.random.default_rng(0)
    degrees = np.array([degree for _, degree in graph.degree])
    triangles = [(a, b, c) for a, b in graph.edges for c in nx.common_neighbors(graph, a, b)]
    middles = np.median(degrees[triangles], axis=1)
    hooks, held = hooks_of(degrees, np.ones_like(degrees), 60), []
    for _ in range(60):
        noisy = hooks + np.rint(generator.laplace(0, scale, len(hooks)))
        ceilings = DegreeCeilings(NoisyCounts("hooks", noisy, np.full(len(hooks), scale)))
        for cap in (0, 2, 10, 30):
            assert ceilings.hidden_triangles(cap) >= np.maximum(1 - cap / middles, 0).sum() / 3
        low, high = ceilings.wedges()
        held.append(low <= degrees @ (degrees - 1) / 2 <= high)
    assert np.mean(held) >= 0.9


def test_values_are_those_of_the_released_graph(db):
    edges = list(GRAPHS["hubs"].edges)
    rows = db.load(nx.DiGraph(edges + [edge[::-1] for edge in edges[::3]]), "rows").table
    release = db.release_graph(rows, 4, directed=True, count_rows=True)
    arcs = release.to_networkx()
    pairs = arcs.to_undirected()
    found = statistics(release)
    assert {name: value for name, (value, _, _) in found.items()} == pytest.approx(
        {
            "nodes": len(arcs),
            "edges": arcs.size(),
            "triangles": sum(nx.triangles(pairs).values()) / 3,
            "transitivity": nx.transitivity(pairs),
            "clustering": nx.average_clustering(pairs),
            "assortativity": nx.degree_assortativity_coefficient(pairs),
            "reciprocity": nx.reciprocity(arcs),
            "mean_weight": arcs.size("weight") / arcs.size(),
        }
    )
    without = {name for name, (_, low, high) in found.items() if low is None and high is None}
    assert without == {"assortativity", "mean_weight"}


@pytest.mark.parametrize(
    ("name", "method"), [("hubs", "smooth-dk"), ("book", "smooth-dk"), ("clique", "dk-pa")]
)
def test_margins_hold_where_the_method_is_biased_too(db, name, method):
    graph, held = GRAPHS[name], []
    real = {
        "nodes": len(graph),
        "edges": graph.size(),
        "triangles": sum(nx.triangles(graph).values()) / 3,
        "transitivity": nx.transitivity(graph),
        "clustering": nx.average_clustering(graph),
    }
    rows = db.load(nx.Graph(graph.edges), "rows").table
    for _ in range(4):
        found = statistics(db.release_graph(rows, 2, method=method, replace=True))
        held += [found[each][1] <= real[each] <= found[each][2] for each in real]
    assert sum(held) >= 18


def test_evaluate_notices_margins_that_miss(db):
    release = db.release_graph(db.load(GRAPHS["hubs"], "rows").table, 1e6, name="g", **TEAMS)
    names = "margins missed", "group margins missed"
    assert [errors(db, release)[name] for name in names] == [0, 0]
    db.sql("UPDATE g.statistics SET low = 0, high = 1 WHERE statistic = 'triangles'")
    db.sql("UPDATE g.group_mixing SET low = 0, high = 1 WHERE group_a <> group_b")
    assert [errors(db, release)[name] for name in names] == pytest.approx([1 / 5, 1 / 3])


def test_the_page_reads_the_table_and_an_older_release_does_without(db, tmp_path):
    db.release_graph(db.load(GRAPHS["hubs"], "rows").table, 2, name="g", **TEAMS)
    db.sql("UPDATE g.statistics SET high = 987654 WHERE statistic = 'triangles'")
    assert "to 987,654" in page_of(db, db.show("g"), tmp_path)
    db.sql("DROP TABLE g.statistics")
    for column in ("low", "high"):
        db.sql(f"ALTER TABLE g.group_mixing DROP COLUMN {column}")
    page = page_of(db, db.show("g"), tmp_path)
    assert "synthetic triangles (real: " in page and "987,654" not in page
    assert "margins missed" not in errors(db, db.show("g"))
    db.export("g", to=tmp_path / "old.duckdb")
    assert (tmp_path / "old.duckdb").exists()
