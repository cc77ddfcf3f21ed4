"""Repair a dK-2 series to one that a simple graph can have.

A series has a graph exactly when the edge ends (stubs) at each degree make a whole number of
nodes, and no cell has more edges than pairs of nodes (Gjoka, Tillman and Markopoulou, 2015).

The work is done on a symmetric table of stubs between the degrees that keep a node, so an edge
within one degree counts twice. Those degrees sum to at most 2m: the table has O(m) entries.
"""

from dataclasses import replace

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.estimate.series import Series

# Ten halvings find the size to a thousandth, finer than the tolerance.
SIZE_SEARCH_STEPS = 10
SIZE_TOLERANCE = 0.01


def repair_series(series: Series) -> Series:
    """A realisable series of about the same size and shape. A realisable one keeps its counts."""
    total = int(series.edges.sum())
    if total == 0:
        return series
    # Stubs that find no partner get new leaves, which can double the edges. Then start from fewer.
    attempts = []
    low, high, size = 0, total, total
    for _ in range(SIZE_SEARCH_STEPS):
        repaired = _make_realisable(replace(series, edges=_share_out(size, series.edges)))
        surplus = int(repaired.edges.sum()) - total
        attempts.append((abs(surplus), repaired))
        low, high = (low, size) if surplus > 0 else (size, high)
        size = (low + high) // 2
        if abs(surplus) <= SIZE_TOLERANCE * total or size == low:
            break
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _make_realisable(series: Series) -> Series:
    degrees, nodes = _whole_nodes(series)
    quota = degrees * nodes
    capacity = np.outer(nodes, nodes) - np.diag(nodes)
    stubs = np.minimum(_stub_table(series, degrees), capacity)
    _trim_to_quota(stubs, quota)
    _pair_free_stubs(stubs, quota, capacity)
    _attach_leaves(stubs, quota)
    edges = np.tril(stubs, -1) + np.diag(stubs.diagonal() // 2)
    higher, lower = np.nonzero(edges)
    return Series(degrees[lower], degrees[higher], edges[higher, lower])


def _whole_nodes(series: Series) -> tuple[Ints, Ints]:
    """Ascending degrees, always from 1, and their nodes. Spare stubs pass one degree down."""
    stubs = series.stubs_by_degree()
    nodes = np.zeros_like(stubs)
    unplaced, carried = int(stubs.sum()), 0
    for degree in range(len(stubs) - 1, 0, -1):
        carried += int(stubs[degree])
        # A degree with no stubs of its own takes a node only when the carried ones fill it.
        rounding = degree // 2 if stubs[degree] else 0
        count = min(max(carried + rounding, 0), unplaced) // degree
        nodes[degree] = count
        carried -= count * degree
        unplaced -= count * degree
    degrees = np.union1d([1], np.flatnonzero(nodes))
    return degrees, nodes[degrees]


def _stub_table(series: Series, degrees: Ints) -> Ints:
    """Count stubs between `degrees`, moving each end to the nearest of them."""
    midpoints = (degrees[:-1] + degrees[1:]) / 2
    ends = np.searchsorted(midpoints, series.degree_a), np.searchsorted(midpoints, series.degree_b)
    edges = np.zeros((len(degrees), len(degrees)), dtype=np.int64)
    np.add.at(edges, ends, series.edges)
    return edges + edges.T


def _trim_to_quota(stubs: Ints, quota: Ints) -> None:
    """Thin each degree that has more stubs than its nodes can hold, evenly over its cells."""
    for row in reversed(range(len(quota))):
        excess = int(stubs[row].sum() - quota[row])
        if excess > 0:
            removed = _share_out(excess, stubs[row])
            removed[row] += removed[row] % 2
            stubs[row] -= removed
            stubs[:, row] = stubs[row]


def _pair_free_stubs(stubs: Ints, quota: Ints, capacity: Ints) -> None:
    """Join unused stubs wherever a cell has room. High degrees, the hardest to place, go first."""
    free = quota - stubs.sum(axis=1)
    for row in reversed(range(len(quota))):
        room = np.minimum(capacity[row] - stubs[row], free)
        within = _share_out(int(free[row]), room)[row] // 2 * 2
        room[row] = 0
        added = _share_out(int(free[row] - within), room)
        added[row] = within
        stubs[row] += added
        stubs[:, row] = stubs[row]
        free -= added
        free[row] = quota[row] - stubs[row].sum()


def _attach_leaves(stubs: Ints, quota: Ints) -> None:
    """End each stub still unused at a new node of degree 1, for which there is always room."""
    stubs[1:, 0] += (quota - stubs.sum(axis=1))[1:]
    stubs[0] = stubs[:, 0]


def _share_out(amount: int, limits: Ints) -> Ints:
    """Split `amount` into whole shares in proportion to `limits`, none above its limit."""
    available = int(limits.sum())
    if amount >= available:
        return limits.copy()
    return np.diff((np.cumsum(limits) * amount + available // 2) // available, prepend=0)
