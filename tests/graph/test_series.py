"""dk-pa and dk-grouped: consistency, repair, synthesis, and the methods whole."""

from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpsql.graph.estimate.series import Series, pooled, realisable_series, shrunk
from dpsql.graph.estimate.tables import cell_weights
from dpsql.graph.methods import series as methods
from dpsql.graph.primitives.knots import Knots
from dpsql.graph.synthesise.exact_series import graph_with_series
from dpsql.graph.tuning import dk_series
from dpsql.privacy.noisy import NoisyCounts
from dpsql.privacy.sealed import Sealed
from tests.graph.support import FIVE_EDGES, raw_graph

both_methods = pytest.mark.parametrize("method", [methods.dk_pa, methods.dk_grouped])
graphs = st.builds(
    nx.gnp_random_graph, st.integers(0, 25), st.floats(0, 1), seed=st.integers(0, 999)
)
SOCIAL = nx.powerlaw_cluster_graph(1000, 5, 0.5, seed=1)


def cells_of(graph):
    return Counter(tuple(sorted((graph.degree[u], graph.degree[v]))) for u, v in graph.edges)


def as_series(cells):
    rows = np.array([(*pair, edges) for pair, edges in cells.items()], np.int64).reshape(-1, 3)
    return Series(*rows.T.copy())


def as_cells(series):
    return {(a, b): edges for a, b, edges in zip(*vars(series).values(), strict=True)}


def series_of(graph):
    return as_series(cells_of(graph))


def stubs_of(graph):
    """The table of stubs between the distinct degrees, and the degree sequence."""
    sequence = np.array([degree for _, degree in graph.degree if degree])
    degrees = np.unique(sequence)
    edges = np.zeros((len(degrees), len(degrees)))
    for pair, count in cells_of(graph).items():
        edges[tuple(np.searchsorted(degrees, pair))] = count
    return edges + edges.T, sequence


def simple_graph(edges):
    graph = nx.Graph(edges.tolist())
    assert graph.number_of_edges() == len(edges)
    assert nx.number_of_selfloops(graph) == 0
    return graph


def build(series, seed=0):
    return simple_graph(graph_with_series(series, np.random.default_rng(seed)))


def release(method, edges, epsilon):
    with raw_graph(edges, epsilon) as raw:
        result = method(Sealed(raw), np.random.default_rng(0))
        assert raw.accountant.remaining == 0
    return simple_graph(result.edges), result.notes


def test_a_cell_is_believed_as_far_as_its_noise_allows():
    found = shrunk(
        np.array([9.0, 9, 9, -9]), np.array([1e-12, 1e-12, 1e12, 1]), np.array([2.0, 0, 2, 2])
    )
    assert found == pytest.approx([9, 9, 2, 0])


@pytest.mark.parametrize("largest", [20, 40])
def test_pooled_cells_are_the_smooth_series_up_to_the_cap(largest):
    b, a = (index + 1 for index in np.tril_indices(20))
    values, knots = np.random.default_rng(0).random(len(a)), Knots.spanning(largest, 2.0)
    found = pooled(NoisyCounts("", values, 4.0 * b, keys=(a, b)), knots, largest)
    assert found.values == pytest.approx(values @ cell_weights(knots, a, b))
    unread = (knots.degrees[knots.cells()[1]] >= 16) & (largest > 20)
    assert ((found.scales > 1e6) == unread).all()


@settings(max_examples=200)
@given(graphs.filter(nx.number_of_edges))
def test_a_real_series_is_kept_and_built_exactly(graph):
    series = realisable_series(*stubs_of(graph))
    assert as_cells(series) == cells_of(graph)
    assert cells_of(build(series)) == cells_of(graph)


@settings(max_examples=200)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=60), st.integers(0, 999))
def test_any_table_is_repaired_to_a_series_with_the_degrees(sequence, seed):
    half = np.random.default_rng(seed).exponential(seed % 9, (len(set(sequence)),) * 2)
    repaired = realisable_series(half + half.T, np.array(sequence))
    joint_degrees = defaultdict(dict)
    for (a, b), edges in as_cells(repaired).items():
        joint_degrees[a][b] = joint_degrees[b][a] = edges * (2 if a == b else 1)
    assert nx.is_valid_joint_degree(joint_degrees)
    graph = build(repaired)
    assert cells_of(graph) == as_cells(repaired)
    assert sorted(d for _, d in graph.degree if d > 1) == sorted(d for d in sequence if d > 1)


def test_the_graph_is_random_and_decided_by_the_generator():
    series = as_series({(10, 10): 1000})
    first, again, other = (build(series, seed) for seed in (1, 1, 2))
    assert first.edges == again.edges != other.edges
    # A random d-regular graph has about (d - 1)³ / 6 triangles.
    assert sum(nx.triangles(first).values()) / 3 == pytest.approx(9**3 / 6, rel=0.25)


@both_methods
def test_negligible_noise_gives_the_papers_example(method):
    graph, notes = release(method, FIVE_EDGES, 1e9)
    assert cells_of(graph) == {(1, 2): 1, (2, 2): 1, (1, 3): 2, (2, 3): 1}
    assert notes == ()


@both_methods
@pytest.mark.parametrize("graph", [nx.Graph(), nx.path_graph(2), SOCIAL])
def test_negligible_noise_gives_the_exact_series(method, graph):
    assert cells_of(release(method, graph.edges, 1e12)[0]) == cells_of(graph)


@both_methods
def test_heavy_noise_keeps_the_size_and_says_that_the_series_is_lost(method):
    graph, notes = release(method, SOCIAL.edges, 2)
    assert graph.number_of_edges() == pytest.approx(SOCIAL.number_of_edges(), rel=0.1)
    assert len(graph) == pytest.approx(len(SOCIAL), rel=0.1)
    assert "lost in their noise" in notes[0]


@both_methods
@pytest.mark.parametrize("edges", [[], [(1, 2)]])
def test_noise_alone_makes_no_huge_graph(method, edges, monkeypatch):
    monkeypatch.setattr(dk_series, "DEGREE_LIMIT", 50)
    for _ in range(3):
        assert release(method, edges, 1e-6)[0].number_of_edges() < 100_000


@both_methods
def test_degrees_above_the_limit_are_kept_with_a_note(method, monkeypatch):
    monkeypatch.setattr(dk_series, "DEGREE_LIMIT", 10)
    star_and_ring = nx.disjoint_union(nx.star_graph(11), nx.cycle_graph(7))
    graph, notes = release(method, star_and_ring.edges, 1e9)
    assert cells_of(graph) == cells_of(star_and_ring)
    assert "limit of 10" in notes[0]
