"""A hunt for neighbouring graphs whose series differ by more than the noise allows for."""

from fractions import Fraction
from itertools import combinations
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

from dpsql.graph.measure.series import joint_degree_series
from tests.graph.support import FIVE_EDGES, raw_graph
from tests.graph.test_series import series_of

pytestmark = pytest.mark.parametrize("grouped", [False, True])


def claim(graph, cap, grouped):
    """The exact cells and the sensitivities that the accountant is handed."""
    accountant = SimpleNamespace(laplace=lambda step, exact, epsilon, bounds, keys: (exact, bounds))
    raw = SimpleNamespace(accountant=accountant, joint_degrees=vars(series_of(graph)))
    return joint_degree_series(raw, Fraction(1), cap, grouped=grouped)


def worst_loss(graph, pair, caps, grouped):
    neighbour = nx.Graph([*graph.edges, pair])
    losses = []
    for cap in caps:
        before, bounds = claim(graph, cap, grouped)
        after, bounds_after = claim(neighbour, cap, grouped)
        assert np.array_equal(bounds, bounds_after)
        losses.append((np.abs(after - before) / bounds).sum())
    return max(losses)


def test_every_small_graph_under_every_cap(grouped):
    for graph in nx.graph_atlas_g():
        if len(graph) == 6:
            for pair in nx.non_edges(graph):
                assert worst_loss(graph, pair, range(1, 6), grouped) <= 1


@pytest.mark.parametrize(("left", "right"), [(30, 30), (30, 29), (30, 3), (30, 0)])
def test_joining_two_hubs_at_and_across_the_cap(grouped, left, right):
    stars = nx.disjoint_union(nx.star_graph(left), nx.star_graph(right))
    loss = worst_loss(stars, (0, left + 1), range(1, left + 4), grouped)
    assert loss <= 1
    if left == right:
        assert loss > 0.95  # the bound wastes little


def test_graphs_with_uneven_degrees(grouped):
    for seed in range(5):
        graph = nx.barabasi_albert_graph(30, 2, seed=seed)
        hubs = sorted(graph, key=graph.degree)[-5:]
        for pair in combinations(hubs, 2):
            assert worst_loss(graph, pair, range(1, 20), grouped) <= 1


def test_every_public_cell_gets_noise_of_its_stated_scale(grouped):
    with raw_graph(FIVE_EDGES) as raw:
        cells = joint_degree_series(raw, Fraction(1, 2), 60, grouped=grouped)
    degree_a, degree_b = cells.keys
    expected = [(a, b) for b in range(1, 61) for a in range(1, b + 1)]
    assert list(zip(degree_a, degree_b, strict=True)) == expected
    assert cells.scales == pytest.approx(2 * (4 * (degree_b if grouped else 60) + 1), rel=1e-4)
    assert np.mean(np.abs(cells.values) / cells.scales) == pytest.approx(1, abs=0.15)
