"""Figures of a simple undirected graph, given as rows of two `edges` and each node's degree."""

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Floats, Ints
from dpsql.graph.primitives.undirected import unordered
from dpsql.graph.scores.distances import share
from dpsql.runtime.kernels import kernel


def triangles_and_mean_clustering(edges: Ints, degrees: Ints) -> tuple[int, float]:
    """The mean is over the nodes that have an edge. One of degree 1 has a coefficient of 0."""
    order = np.argsort(-degrees, kind="stable")
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    # Each edge is listed at its end of lower degree, so a hub does not make the search quadratic.
    keys = unordered(*((len(order) - 1 - ranks)[end] for end in edges.T))
    keys.sort()
    starts = np.searchsorted(keys, np.arange(len(order) + 1) << 32).astype(np.uint64)
    ascending = degrees[order[::-1]]
    parts = 2 / np.maximum(ascending * (ascending - 1.0), 2)
    triangles, clustering = _close_wedges(starts, keys.astype(np.uint32), parts)
    return triangles, share(clustering, int(np.count_nonzero(degrees)))


def transitivity(triangles: int, degrees: Ints) -> float:
    return share(6 * triangles, float(degrees @ (degrees - 1.0)))


def assortativity(edges: Ints, degrees: Ints) -> float:
    """Correlate the degrees at an edge's two ends. The result is 0 if all are equal."""
    centred = degrees - share(int(degrees @ degrees), 2 * len(edges))
    products = centred[edges[:, 0]] @ centred[edges[:, 1]]
    return share(2 * float(products), float(degrees @ centred**2))


@kernel(nogil=True)
def _close_wedges(
    starts: NDArray[np.uint64], higher: NDArray[np.uint32], parts: Floats
) -> tuple[int, float]:
    """Count the triangles, and sum the `parts` of their corners."""
    triangles, total, marked = 0, 0.0, np.zeros(len(parts), np.uint8)
    as_top = np.zeros(len(parts), np.int64)
    for node in range(len(parts)):
        near = higher[starts[node] : starts[node + 1]]
        if len(near) < 2:
            continue
        for middle in near:
            marked[middle] = 1
        for middle in near[:-1]:
            shared = 0
            for top in higher[starts[middle] : starts[middle + 1]]:
                shared += marked[top]
                as_top[top] += marked[top]
            triangles += shared
            total += shared * (parts[node] + parts[middle])
        for middle in near:
            marked[middle] = 0
    for node in range(len(parts)):
        total += as_top[node] * parts[node]
    return triangles, total


@kernel(nogil=True)
def component_labels(src: Ints, dst: Ints, nodes: int) -> Ints:
    """Label each node by the lowest one that it is connected to, by union–find."""
    parents = np.arange(nodes)
    for edge in range(len(src)):
        a, b = src[edge], dst[edge]
        while parents[a] != a or parents[b] != b:
            parents[a], parents[b] = parents[parents[a]], parents[parents[b]]
            a, b = parents[a], parents[b]
        parents[max(a, b)] = min(a, b)
    for node in range(nodes):  # A parent comes before its children, so it has its label already.
        parents[node] = parents[parents[node]]
    return parents
