"""Community detection by the Louvain method (Blondel, Guillaume, Lambiotte and Lefebvre 2008)."""

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Floats, Ints
from dpsql.graph.primitives.pairs import both_ways
from dpsql.runtime.kernels import kernel

Nodes = NDArray[np.int32]

# A level ends after so many sweeps, or once one moves only this share of the nodes. Further sweeps
# take time, and the next level makes up for them.
_MOST_SWEEPS, _SETTLED = 10, 0.05


def louvain(edges: Ints, nodes: int) -> tuple[Ints, float]:
    """Return each node's community, and the modularity. The same edges give the same answer."""
    found = np.arange(nodes)
    if not len(edges):
        return found, 0.0
    first, dst = both_ways(edges.T, nodes)
    weights, volumes = np.ones(len(dst), np.int32), np.diff(first).astype(float)
    total, inside = volumes.sum(), 0
    while True:
        labels = np.arange(len(volumes), dtype=np.int32)
        _move_nodes(first, dst, weights, volumes, total, labels)
        is_kept = np.bincount(labels) > 0
        if is_kept.sum() == len(volumes):
            return found, float(inside / total - ((volumes / total) ** 2).sum())
        labels = (np.cumsum(is_kept, dtype=np.int32) - 1)[labels]
        found, volumes = labels[found].astype(np.int64), np.bincount(labels, volumes)
        members = np.argsort(labels, kind="stable")
        first, dst, weights, within = _merged(first, dst, weights, labels, members, len(volumes))
        inside += within


@kernel(nogil=True)
def _move_nodes(
    first: Ints, dst: Nodes, weights: Nodes, volumes: Floats, total: float, labels: Nodes
) -> None:
    """Move each node to the neighbouring community that gains most, until few move.

    A node is tried again only once a neighbour has moved.
    """
    totals, is_due = volumes.copy(), np.ones(len(labels), np.bool_)
    links, met = np.zeros(len(labels), np.int32), np.zeros(len(labels) + 1, np.int32)
    for _ in range(_MOST_SWEEPS):
        moved = 0
        for node in range(len(labels)):  # The arcs' own order spares the cache.
            if not is_due[node]:
                continue
            is_due[node], count = False, 0
            for arc in range(first[node], first[node + 1]):
                label = labels[dst[arc]]
                met[count] = label
                count += links[label] == 0
                links[label] += weights[arc]
            best, pull = labels[node], volumes[node] / total
            totals[best] -= volumes[node]
            most = links[best] - pull * totals[best]
            for label in met[:count]:
                gain = links[label] - pull * totals[label]
                if gain > most:
                    best, most = label, gain
                links[label] = 0
            totals[best] += volumes[node]
            if best != labels[node]:
                labels[node], moved = best, moved + 1
                for arc in range(first[node], first[node + 1]):
                    is_due[dst[arc]] = True
        if moved <= _SETTLED * len(labels):
            break


@kernel(nogil=True)
def _merged(
    first: Ints, dst: Nodes, weights: Nodes, labels: Nodes, members: Ints, size: int
) -> tuple[Ints, Nodes, Nodes, int]:
    """Return the graph of the communities, and the weight of the arcs within them.

    `members` lists the nodes in the order of their communities.
    """
    starts, slots = np.zeros(size + 1, np.int64), np.full(size, -1)
    heads, sums = np.empty_like(dst), np.empty_like(weights)
    count = within = 0
    for node in members:
        own = labels[node]
        for arc in range(first[node], first[node + 1]):
            other = labels[dst[arc]]
            if other == own:
                within += weights[arc]
            elif slots[other] >= starts[own]:
                sums[slots[other]] += weights[arc]
            else:
                slots[other], heads[count], sums[count] = count, other, weights[arc]
                count += 1
        starts[own + 1] = count
    return starts, heads[:count], sums[:count], within
