"""A random simple graph with exactly a given dK-2 series, in memory linear in the edges.

The nodes of one degree take that degree's edge ends (stubs) in turn, cell after cell. Each node
so ends with its full degree, and within a cell no node has two more edges than another, which
a simple graph can always meet. Swaps that keep the series then shuffle that regular pattern.
"""

import numpy as np
from numba import njit

from dpsql.arrays import Ints
from dpsql.graph.estimate.series import Series

# Each round offers every stub one swap. On five real graphs, transitivity had settled after two.
SHUFFLE_ROUNDS = 4


def graph_with_series(series: Series, generator: np.random.Generator) -> Ints:
    """Edges, shape (m, 2), on nodes numbered from 0. The series must be realisable."""
    stubs = series.stubs_by_degree()
    nodes = stubs // np.maximum(np.arange(len(stubs)), 1)
    ends = _wire_evenly(series.degree_a, series.degree_b, series.edges, nodes)
    edges = _shuffle(ends, stubs, generator)
    return generator.permutation(int(nodes.sum()))[edges]


@njit(cache=True)
def _wire_evenly(degree_a: Ints, degree_b: Ints, counts: Ints, nodes: Ints) -> Ints:
    """The two ends of each edge in turn, with nodes numbered in order of degree."""
    first_node = np.cumsum(nodes) - nodes
    dealt = np.zeros_like(nodes)
    ends = np.empty(2 * counts.sum(), dtype=np.int64)
    start = 0
    for cell in range(len(counts)):
        a, b, count = degree_a[cell], degree_b[cell], counts[cell]
        cell_ends = ends[start : start + 2 * count]
        if a == b:
            _wire_within(cell_ends, nodes[a])
        else:
            _wire_between(cell_ends, nodes[a], nodes[b])
        # The lowest positions got the spare stubs: turn them to the nodes that are next in line.
        for end in range(2 * count):
            degree = b if end % 2 else a
            cell_ends[end] = first_node[degree] + (cell_ends[end] + dealt[degree]) % nodes[degree]
        dealt[a] += count
        dealt[b] += count
        start += 2 * count
    return ends


@njit(cache=True)
def _wire_between(ends: Ints, left_nodes: int, right_nodes: int) -> None:
    """Give each left position its share as a run of right positions, so that no pair repeats."""
    count = len(ends) // 2
    edge = 0
    for left in range(min(left_nodes, count)):
        for _ in range((count - left + left_nodes - 1) // left_nodes):
            ends[2 * edge], ends[2 * edge + 1] = left, edge % right_nodes
            edge += 1


@njit(cache=True)
def _wire_within(ends: Ints, nodes: int) -> None:
    """Havel-Hakimi on even shares: the last position joins those with the most stubs left."""
    unused = len(ends)
    for last in range(nodes - 1, 0, -1):
        share = unused // (last + 1)
        others_stubs = unused - share
        for taken in range(1, share + 1):
            unused -= 2
            ends[unused], ends[unused + 1] = last, (others_stubs - taken) % last


def _shuffle(ends: Ints, stubs_by_degree: Ints, generator: np.random.Generator) -> Ints:
    """Let nodes of equal degree trade neighbours at random, and return the edges."""
    # Sorted by node, the stubs of one node lie together, and so do those of one degree.
    order = np.argsort(ends, kind="stable")
    owner = ends[order]
    position = np.empty_like(order)
    position[order] = np.arange(len(order))
    mate = position[order ^ 1]
    neighbour = owner[mate]
    degrees = np.bincount(owner)
    first_stub = np.concatenate(([0], np.cumsum(degrees)))
    stop = np.cumsum(stubs_by_degree)[degrees[owner]]
    start = stop - stubs_by_degree[degrees[owner]]
    for _ in range(SHUFFLE_ROUNDS):
        _swap_stubs(generator.integers(start, stop), owner, mate, neighbour, first_stub)
    once = owner < neighbour
    return np.column_stack((owner[once], neighbour[once]))


@njit(cache=True)
def _swap_stubs(offers: Ints, owner: Ints, mate: Ints, neighbour: Ints, first_stub: Ints) -> None:
    """Turn u-x and v-y into u-y and v-x for each stub and its offer, if the graph stays simple."""
    for stub in range(len(offers)):
        offer = offers[stub]
        u, x, v, y = owner[stub], neighbour[stub], owner[offer], neighbour[offer]
        if not (_can_join(u, y, neighbour, first_stub) and _can_join(v, x, neighbour, first_stub)):
            continue
        x_stub, y_stub = mate[stub], mate[offer]
        mate[stub], mate[y_stub], mate[offer], mate[x_stub] = y_stub, stub, x_stub, offer
        neighbour[stub], neighbour[y_stub], neighbour[offer], neighbour[x_stub] = y, u, x, v


@njit(cache=True)
def _can_join(first: int, second: int, neighbour: Ints, first_stub: Ints) -> bool:
    # Nodes are numbered in order of degree, so the lower one has the shorter list.
    lower, higher = min(first, second), max(first, second)
    for stub in range(first_stub[lower], first_stub[lower + 1]):
        if neighbour[stub] == higher:
            return False
    return lower != higher
