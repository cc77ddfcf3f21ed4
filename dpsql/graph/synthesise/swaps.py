"""Bring a built graph's triangles and clustering to their aims, by swaps that keep its degrees.

A node u trades a neighbour x for w, a friend of a friend with about x's degree, and one of w's
neighbours takes x instead. All four are close, so communities and distances hardly change.
"""

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Floats, Ints
from dpsql.graph.estimate.closure import Targets
from dpsql.graph.primitives.pairs import both_ways, in_order, packed
from dpsql.graph.primitives.triangles import WHOLE_NODE, triangles_and_clustering
from dpsql.graph.tuning import smooth_dk as tuning
from dpsql.privacy.noisy import NoisyCounts
from dpsql.runtime.kernels import kernel

Nodes = NDArray[np.int32]

_ROUNDS = 24  # Each round divides its work by what the classes achieved in the one before.
_WORK_PER_TRY = 40  # Picking four nodes takes as long as reading this many neighbours.


def refine_by_swaps(
    edges: Ints, targets: Targets, clustering: NoisyCounts, generator: np.random.Generator
) -> Ints:
    """Aim for the fitted triangles, and for a weighted mean of the built and noisy clustering."""
    classes = targets.classes
    starts, near = both_ways(edges.T, len(classes.degrees))
    degrees = np.diff(starts)
    later, earlier = in_order(packed(edges[:, 1], edges[:, 0])).T
    triangles, built = np.divide(triangles_and_clustering(later, earlier, degrees), [1, WHOLE_NODE])
    tolerances = tuning.SWAPS_CLOSE_ENOUGH * np.array([triangles + 100, len(degrees)])
    doubt = (tuning.CLUSTERING_DOUBT * built) ** 2 + tolerances[1] ** 2
    lacking = (clustering.values[0] - built) * doubt / (doubt + clustering.variances[0])
    gaps = np.array([targets.triangles.sum() - triangles, max(lacking, -built)]) / tolerances

    worth = 2 / np.maximum(degrees * (degrees - 1), 1) / tolerances[1]
    graph = starts, near, worth, 1 / tolerances[0], classes.labels.astype(np.int32), classes.starts
    work = min(tuning.SWAP_WORK_PER_EDGE * len(edges), tuning.MOST_SWAP_WORK) / _ROUNDS
    shares, leeway = np.full(len(classes), 1 / len(classes)), 0
    for _ in range(_ROUNDS):
        turns, seed = generator.permutation(len(classes)), int(generator.integers(2**32))
        gains = _swap(*graph, leeway, gaps, work * shares, turns, seed)
        # If all rounds at this pace would not halve the gaps, admit the next classes or give up.
        leeway += int(2 * _ROUNDS * gains.sum() < np.abs(gaps).sum())
        if leeway > 1 or np.hypot(*gaps) <= 1:
            break
        yields = np.sqrt(gains / shares) + 1e-30
        shares = 0.95 * yields / yields.sum() + 0.05 / len(classes)
    return edges_of_lists(near, degrees)


def edges_of_lists(near: Nodes, degrees: Ints) -> Ints:
    """Turn adjacency lists back into sorted edges, each given once."""
    owners = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)
    return in_order(packed(owners[owners < near], near[owners < near]))


@kernel()
def _swap(
    starts: Ints,
    near: Nodes,
    worth: Floats,
    triangle_worth: float,
    labels: Nodes,
    class_starts: Ints,
    leeway: int,
    gaps: Floats,
    work: Floats,
    turns: Ints,
    seed: int,
) -> Floats:
    """Narrow the `gaps` until each class has done its `work`, and return each one's gain.

    The gaps are what the triangles and the clustering lack, in tolerances. A triangle adds `worth`
    to the clustering for each of its nodes. The class of w may be up to `leeway` from that of x.
    """
    np.random.seed(seed)
    gains, marks = np.zeros(len(work)), np.zeros(len(labels), np.uint8)
    for group in turns:
        while work[group] > 0 and np.hypot(gaps[0], gaps[1]) > 1:
            work[group] -= _WORK_PER_TRY
            u = _between(class_starts[group], class_starts[group + 1])
            if starts[u + 1] - starts[u] < 2:
                continue
            at_u = _between(starts[u], starts[u + 1])
            friend = near[_between(starts[u], starts[u + 1])]
            x, theirs = np.int64(near[at_u]), near[starts[friend] : starts[friend + 1]]
            first, last = max(labels[x] - leeway, 0), min(labels[x] + leeway + 1, len(work))
            w = _one_between(theirs, class_starts[first], class_starts[last])
            work[group] -= (len(theirs) + starts[u + 1] - starts[u]) / 8
            if w < 0 or w == u or is_among(w, near[starts[u] : starts[u + 1]]):
                continue
            at_w = _between(starts[w], starts[w + 1])
            y = np.int64(near[at_w])
            if y == x:
                continue
            is_free, triangles, clustering = closed_by_swap(
                (u, x, w, y), starts, near, worth, marks
            )
            for node in (u, x, w, y):
                work[group] -= starts[node + 1] - starts[node]
            left = gaps[0] - triangles * triangle_worth, gaps[1] - clustering
            gain = abs(gaps[0]) + abs(gaps[1]) - abs(left[0]) - abs(left[1])
            if is_free and gain > 0:
                near[at_u], near[at_w] = w, u
                for node, old, new in ((x, u, y), (y, w, x)):
                    slot = starts[node]
                    while near[slot] != old:
                        slot += 1
                    near[slot] = new
                gaps[0], gaps[1] = left
                gains[group] += gain
    return gains


@kernel()
def closed_by_swap(
    swap: tuple[int, ...], starts: Ints, near: Nodes, worth: Floats, marks: NDArray[np.uint8]
) -> tuple[bool, int, float]:
    """Tell whether y–x is new, and count what u–w and y–x close beyond u–x and y–w.

    While both are new, none of the four is the third node of such a triangle.
    """
    u, x, w, y = swap
    of_u, of_y = near[starts[u] : starts[u + 1]], near[starts[y] : starts[y + 1]]
    for node in of_u:
        marks[node] = 1
    for node in of_y:
        marks[node] |= 2
    is_free, triangles, clustering = marks[x] == 1, 0, 0.0
    marks[u] = marks[x] = marks[w] = marks[y] = 0
    for end, sign in ((w, 1), (x, -1)):
        with_u = with_y = 0
        for third in near[starts[end] : starts[end + 1]]:
            with_u += marks[third] & 1
            with_y += marks[third] >> 1
            if marks[third] == 1 or marks[third] == 2:
                clustering += worth[third] * sign * (3 - 2 * np.int64(marks[third]))
        triangles += sign * (with_u - with_y)
        clustering += sign * (with_u * (worth[u] + worth[end]) - with_y * (worth[y] + worth[end]))
    for node in of_u:
        marks[node] = 0
    for node in of_y:
        marks[node] = 0
    return is_free, triangles, clustering


@kernel()
def _one_between(nodes: Nodes, low: int, high: int) -> int:
    """Return any of the nodes that is in low..high, or -1 if none is."""
    start = _between(0, len(nodes))
    for index in range(start - len(nodes), start):
        if low <= nodes[index] < high:
            return np.int64(nodes[index])  # type: ignore[return-value]
    return -1


@kernel()
def is_among(node: int, nodes: Nodes) -> bool:
    """Numba's own `in` is slow to compile, and then imports SciPy each time that it is loaded."""
    found = False
    for other in nodes:
        found |= other == node
    return found


@kernel(forceinline=True)
def _between(low: int, high: int) -> int:
    return low + int(np.random.random() * (high - low))
