import networkx as nx
import numpy as np
import pytest


def released(db, graph, epsilon):
    db.load(graph, "true")
    release = db.release_graph("true", epsilon)
    return release.to_networkx(), release.about["parameters"]["layout"]


def triangles(graph):
    return sum(nx.triangles(graph).values()) / 3


def test_triangles_and_clustering_are_met(db):
    true = nx.powerlaw_cluster_graph(3000, 5, 0.6, seed=0)
    made, layout = released(db, true, 8)
    assert layout == "communities"
    assert triangles(made) == pytest.approx(triangles(true), rel=0.02)
    assert nx.average_clustering(made) == pytest.approx(nx.average_clustering(true), abs=0.01)
    assert made.number_of_edges() == pytest.approx(true.number_of_edges(), abs=10)


def test_households_stay_apart(db):
    sizes = np.random.default_rng(0).integers(2, 7, 4000)
    true = nx.disjoint_union_all(map(nx.complete_graph, sizes))
    made, layout = released(db, true, 1)
    assert layout == "cliques"
    assert triangles(made) == pytest.approx(triangles(true), rel=0.02)
    assert max(map(len, nx.connected_components(made))) < 100


def test_households_with_outside_links_keep_their_triangles(db):
    generator = np.random.default_rng(0)
    true = nx.disjoint_union_all(map(nx.complete_graph, generator.integers(2, 7, 1000)))
    true.add_edges_from(generator.permutation(len(true))[:1400].reshape(-1, 2).tolist())
    made, layout = released(db, true, 20)
    assert layout == "cliques"
    assert triangles(made) == pytest.approx(triangles(true), rel=0.06)
    assert made.number_of_edges() == pytest.approx(true.number_of_edges(), rel=0.01)
