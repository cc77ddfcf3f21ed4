"""Hunt for neighbouring graphs that move a smooth statistic by more than its sensitivity."""

from collections import Counter
from functools import partial
from itertools import combinations
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from dpsql.graph.estimate.tables import cell_weights
from dpsql.graph.measure import smooth
from dpsql.graph.primitives.knots import WHOLE, Knots
from dpsql.graph.primitives.triangles import MOST_ON_AN_EDGE, WHOLE_NODE
from tests.graph.support import FIVE_EDGES, raw_graph

KNOTS = [Knots.spanning(top, ratio) for top, ratio in [(2, 2), (9, 2**0.5), (64, 2), (50, 4)]]


def before_noise(mechanism, raw, *arguments):
    """The cells and the sensitivity that a mechanism hands to its accountant."""

    def laplace(step, cells, epsilon, sensitivity, *, unit, keys):
        return smooth.Statistic(cells, sensitivity, keys, unit)

    names = ("clustering", "degree_counts", "joint_degrees", "triangles")
    found = {name: getattr(raw, name, None) for name in names}
    accountant = SimpleNamespace(laplace=laplace)
    return mechanism(SimpleNamespace(accountant=accountant, **found), *arguments, epsilon=1)


exact_clustering_sum = partial(before_noise, smooth.clustering_sum)
exact_degree_hooks = partial(before_noise, smooth.degree_hooks)
exact_smooth_series = partial(before_noise, smooth.smooth_series)
exact_triangle_profile = partial(before_noise, smooth.triangle_profile)
exact_triangle_total = partial(before_noise, smooth.triangle_total)


def columns(counts, *names):
    rows = np.array([(*key, count) for key, count in counts.items()], np.int64)
    return dict(zip(names, rows.reshape(-1, len(names)).T, strict=True))


def aggregates(graph):
    """What RawGraph's SQL gives, without a database for each of thousands of graphs."""

    def degrees(nodes):
        return tuple(sorted(graph.degree[node] for node in nodes))

    triangles = [(u, v, w) for u, v in graph.edges for w in graph[u] if w in graph[v]]
    loads = Counter()
    for u, v, w in triangles:
        loads[u, v] += 2 * WHOLE_NODE // (graph.degree[w] * (graph.degree[w] - 1))
    held = sum(min(load, MOST_ON_AN_EDGE) for load in loads.values())
    return SimpleNamespace(
        clustering={"clustering": np.array([held])},
        degree_counts=columns(Counter((d,) for _, d in graph.degree if d), "degree", "nodes"),
        joint_degrees=columns(Counter(map(degrees, graph.edges)), "degree_a", "degree_b", "edges"),
        triangles=columns(
            Counter(degrees(t)[:2] for t in triangles if t[2] == max(t)),
            "degree_min",
            "degree_mid",
            "triangles",
        ),
    )


def statistics(raw):
    found = [exact_degree_hooks(raw, length) for length in (2, 12)]
    found += [exact_clustering_sum(raw), *(exact_triangle_total(raw, cap) for cap in (1, 3, 20))]
    for knots in KNOTS:
        found += [exact_smooth_series(raw, knots), exact_triangle_profile(raw, knots)]
    return found


def worst_share_of_sensitivity(graph, pairs):
    before, worst = statistics(aggregates(graph)), 0
    for pair in pairs:
        neighbour = graph.copy()
        (neighbour.remove_edge if graph.has_edge(*pair) else neighbour.add_edge)(*pair)
        for old, new in zip(before, statistics(aggregates(neighbour)), strict=True):
            assert old.sensitivity == new.sensitivity
            worst = max(worst, np.abs(old.cells - new.cells).sum() / old.sensitivity)
    return worst


def test_every_small_graph_with_up_to_two_new_nodes():
    graphs = [graph for graph in nx.graph_atlas_g()[:53] if not nx.number_of_isolates(graph)]
    worst = max(worst_share_of_sensitivity(g, combinations(range(len(g) + 2), 2)) for g in graphs)
    assert worst == 1  # the degree hooks' bound is reached


@pytest.mark.parametrize("size", [3, 7, 8, 15, 16, 31])
@pytest.mark.parametrize(
    "shape",
    [
        nx.complete_graph,
        nx.star_graph,
        nx.wheel_graph,
        lambda size: nx.complete_bipartite_graph(2, size),
        lambda size: nx.complete_multipartite_graph(2, size // 2, size // 2),
    ],
)
def test_hubs_and_near_cliques(shape, size):
    one = shape(size)
    two = nx.disjoint_union(one, one)
    pairs = [(0, 1), (0, 2), (0, len(one)), (0, len(two)), (2, len(two) - 1)]
    assert worst_share_of_sensitivity(two, pairs) <= 1


@pytest.mark.parametrize("seed", range(6))
def test_random_graphs(seed):
    graph = nx.powerlaw_cluster_graph(40, 1 + 2 * seed, 0.8, seed=seed)
    generator = np.random.default_rng(seed)
    pairs = [generator.choice(12 if i % 2 else 42, 2, replace=False).tolist() for i in range(10)]
    assert worst_share_of_sensitivity(graph, pairs) <= 1


@pytest.mark.parametrize("degree", [2**12 - 1, 2**19, 2**20 - 1, 2**20, 10**7])
def test_rounding_holds_when_two_huge_hubs_link(degree):
    def hubs(d, linked):
        series = {(1, d + linked): 2 * d, (d + 1, d + 1): linked}
        return SimpleNamespace(joint_degrees=columns(series, "degree_a", "degree_b", "edges"))

    knots = Knots.spanning(2 * degree, 2)
    old, new = (exact_smooth_series(hubs(degree, linked), knots) for linked in (0, 1))
    assert 0 < np.abs(old.cells - new.cells).sum() <= old.sensitivity < 7.1 * old.unit


@pytest.mark.parametrize("degree", [255, 4096, 10**5])
def test_rounding_holds_when_two_huge_cliques_link(degree):
    def cliques(linked):
        own = degree * (degree - 1)  # the two ends' triangles, whose other nodes are far larger
        counts = {(degree + linked, degree + 1): own}
        return SimpleNamespace(triangles=columns(counts, "degree_min", "degree_mid", "triangles"))

    old, new = (
        exact_triangle_profile(cliques(linked), Knots.spanning(4**9, 4)) for linked in (0, 1)
    )
    assert 0 < np.abs(old.cells - new.cells).sum() <= old.sensitivity < 3.5 * old.unit


def test_the_search_sees_what_the_sql_gives():
    graph = nx.powerlaw_cluster_graph(60, 4, 0.7, seed=1)
    with raw_graph(graph.edges) as raw:
        for real, searched in zip(statistics(raw), statistics(aggregates(graph)), strict=True):
            assert real.cells.tolist() == searched.cells.tolist()


def test_hooks_of_the_five_edge_example():
    hooks = exact_degree_hooks(aggregates(nx.Graph(FIVE_EDGES)), 3)  # degrees 3, 2, 2, 1, 1, 1
    assert hooks.cells.tolist() == [6, 2, 0, 2, 0, 0]


@pytest.mark.parametrize("knots", KNOTS)
def test_measured_cells_are_the_cells_that_the_fit_assumes(knots):
    raw = aggregates(nx.powerlaw_cluster_graph(200, 4, 0.7, seed=2))
    a, b, edges = raw.joint_degrees.values()
    series = exact_smooth_series(raw, knots)
    assert series.cells / series.unit == pytest.approx(edges @ cell_weights(knots, a, b), abs=1e-4)
    low, mid, triangles = raw.triangles.values()
    expected = (triangles / mid) @ cell_weights(knots, low, mid)
    assert exact_triangle_profile(raw, knots).cells / series.unit == pytest.approx(
        expected, abs=1e-4
    )


def test_drift_between_powers_of_two_is_the_known_constant():
    assert Knots.spanning(1024, 2).drift() / WHOLE == pytest.approx(2 / np.log(2), abs=0.005)
