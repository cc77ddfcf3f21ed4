"""dk-pa and dk-grouped: consistency, repair, synthesis, and the methods whole."""

from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpsql.graph.estimate.repair import repair_series
from dpsql.graph.estimate.series import Series, remove_excess
from dpsql.graph.methods import series as methods
from dpsql.graph.synthesise.exact_series import graph_with_series
from dpsql.graph.tuning import dk_series
from dpsql.graph.tuning.dk_series import MOST_UNCERTAIN_EDGES
from dpsql.privacy.sealed import Sealed
from tests.graph.support import FIVE_EDGES, raw_graph

both_methods = pytest.mark.parametrize("method", [methods.dk_pa, methods.dk_grouped])
graphs = st.builds(
    nx.gnp_random_graph, st.integers(0, 25), st.floats(0, 1), seed=st.integers(0, 999)
)
degree_pairs = st.tuples(st.integers(1, 40), st.integers(1, 40)).map(lambda p: tuple(sorted(p)))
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


@pytest.mark.parametrize(
    ("variances", "total", "expected"),
    [
        ([1, 1, 1, 1], 12, [8, 0, 4, 0]),
        ([3, 1, 1, 1], 8, [4, 0, 4, 0]),
        ([1, 1, 1, 1], 0, [0, 0, 0, 0]),
        ([1, 1, 1, 1], 99, [10, 0, 6, 1]),
    ],
)
def test_the_excess_comes_from_positive_cells_by_variance(variances, total, expected):
    fitted = remove_excess(np.array([10.0, -3, 6, 1]), np.array(variances, float), total)
    assert fitted == pytest.approx(expected)


@settings(max_examples=200)
@given(graphs)
def test_a_real_series_is_kept_and_built_exactly(graph):
    series = repair_series(series_of(graph))
    assert as_cells(series) == cells_of(graph)
    assert cells_of(build(series)) == cells_of(graph)


@settings(max_examples=200)
@given(st.dictionaries(degree_pairs, st.integers(1, 300), max_size=30))
def test_any_series_is_repaired_to_one_that_can_be_built(cells):
    repaired = repair_series(as_series(cells))
    joint_degrees = defaultdict(dict)
    for (a, b), edges in as_cells(repaired).items():
        joint_degrees[a][b] = joint_degrees[b][a] = edges * (2 if a == b else 1)
    assert nx.is_valid_joint_degree(joint_degrees)
    assert cells_of(build(repaired)) == as_cells(repaired)
    assert repaired.edges.sum() == pytest.approx(sum(cells.values()), rel=0.2, abs=20)


def test_a_slightly_wrong_series_is_changed_slightly():
    cells = cells_of(SOCIAL)
    damaged = cells + Counter(list(cells)[::20])
    repaired = Counter(as_cells(repair_series(as_series(damaged))))
    assert (repaired & cells).total() > 0.9 * cells.total()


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
def test_heavy_noise_keeps_the_edge_count(method):
    graph, _ = release(method, SOCIAL.edges, 1)
    assert graph.number_of_edges() == pytest.approx(SOCIAL.number_of_edges(), rel=0.15)


@both_methods
@pytest.mark.parametrize("edges", [[], [(1, 2)]])
def test_noise_alone_makes_no_huge_graph(method, edges, monkeypatch):
    monkeypatch.setattr(dk_series, "DEGREE_LIMIT", 50)
    for _ in range(3):
        assert release(method, edges, 1e-6)[0].number_of_edges() < 1.1 * MOST_UNCERTAIN_EDGES


@both_methods
def test_degrees_above_the_limit_are_left_out_with_a_note(method, monkeypatch):
    monkeypatch.setattr(dk_series, "DEGREE_LIMIT", 10)
    star_and_ring = nx.disjoint_union(nx.star_graph(11), nx.cycle_graph(7))
    graph, notes = release(method, star_and_ring.edges, 1e9)
    assert cells_of(graph) == {(2, 2): 7}
    assert "limit of 10" in notes[0]
