"""smooth-dk from raw edges to a synthetic graph, and the steps between."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

from dpsql.graph.estimate.closure import Closure
from dpsql.graph.estimate.degrees import is_swamped
from dpsql.graph.estimate.mixing import DegreeClasses
from dpsql.graph.methods.smooth import smooth_dk
from dpsql.graph.synthesise.communities import build_communities
from dpsql.graph.synthesise.leftovers import place_leftovers
from dpsql.readings import Reading
from tests.graph.support import FIVE_EDGES, raw_graph

CLUSTERED = nx.powerlaw_cluster_graph(1500, 5, 0.7, seed=0)
GRID = nx.convert_node_labels_to_integers(nx.grid_2d_graph(40, 40))


def simple_graph(edges):
    graph = nx.Graph(edges.tolist())
    assert edges.shape == (graph.number_of_edges(), 2)
    assert nx.number_of_selfloops(graph) == 0
    return graph


def release(edges, epsilon):
    with raw_graph(edges, epsilon) as raw:
        result = smooth_dk(raw, np.random.default_rng(0))
        assert raw.meter.remaining == Fraction(0)
    return simple_graph(result.edges)


def degrees(graph):
    return sorted(degree for _, degree in graph.degree)


@pytest.mark.parametrize("epsilon", [1e-6, 0.05, 1, 1e12])
@pytest.mark.parametrize("edges", [[], [(1, 2)], FIVE_EDGES])
def test_tiny_inputs_give_small_simple_graphs(edges, epsilon):
    assert release(edges, epsilon).number_of_edges() < 20_000


@pytest.mark.parametrize(
    "graph",
    [
        nx.empty_graph(),
        nx.path_graph(2),
        nx.complete_graph(3),
        nx.star_graph(3000),
        nx.complete_graph(40),
        CLUSTERED,
    ],
)
def test_negligible_noise_keeps_the_degrees(graph):
    assert degrees(release(graph.edges, 1e12)) == degrees(graph)


def test_a_hub_of_every_node_keeps_its_edges():
    assert degrees(release(nx.wheel_graph(2000).edges, 1e12))[-1] > 1970


def test_swamping_noise_gives_an_empty_graph():
    assert release(CLUSTERED.edges, 1e-6).number_of_edges() == 0


def test_a_large_count_is_believed_even_under_large_noise():
    def count(value):
        return Reading("edge count", np.array([value]), np.array([2500.0]))

    assert is_swamped(count(10_000.0))
    assert not is_swamped(count(100_000.0))


@pytest.mark.parametrize(
    "graph", [CLUSTERED, nx.gnm_random_graph(1000, 8000, seed=0), nx.ring_of_cliques(40, 45)]
)
def test_size_and_clustering_are_kept(graph):
    synthetic = release(graph.edges, 8)
    assert synthetic.number_of_edges() == pytest.approx(graph.number_of_edges(), rel=0.02)
    assert nx.transitivity(synthetic) == pytest.approx(nx.transitivity(graph), rel=0.3)


def test_mixing_is_kept():
    graph = nx.disjoint_union(nx.random_regular_graph(30, 200, seed=0), CLUSTERED)
    found = nx.degree_assortativity_coefficient(release(graph.edges, 8))
    assert found == pytest.approx(nx.degree_assortativity_coefficient(graph), abs=0.05)


def test_a_road_like_graph_keeps_its_long_paths():
    synthetic = release(GRID.edges, 8)
    reached = nx.single_source_shortest_path_length(synthetic, max(synthetic, key=synthetic.degree))
    assert max(reached.values()) > 15  # a random graph with these degrees has about 9


def test_the_generator_alone_decides_the_graph():
    classes = DegreeClasses.of(np.repeat([12, 4], [100, 300]))
    mixing = np.array([[300.0, 0], [600, 300]])
    closure = Closure.of(np.array([100.0, 200]), classes, mixing)
    first, again, other = (
        build_communities(classes, mixing, closure, np.random.default_rng(seed)).tolist()
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_leftovers_of_one_node_are_spliced_into_other_edges():
    wanted = np.array([2] * 30 + [6])
    ring = np.array(nx.cycle_graph(30).edges)
    graph = simple_graph(place_leftovers(ring, wanted, np.random.default_rng(0)))
    assert [graph.degree[node] for node in range(31)] == wanted.tolist()
