"""Readings about single nodes. They need a public node list: its places are their cells."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.measure.raw import RawGraph
from dpsql.graph.pairs import packed, unpacked
from dpsql.privacy.noisy import NoisyCounts


def node_degrees(raw: RawGraph, nodes: int, epsilon: Fraction) -> NoisyCounts:
    """Sensitivity 2: an edge raises the degrees of its two ends by 1 each."""
    exact = np.bincount(raw.listed_edges.ravel(), minlength=nodes)
    return raw.accountant.laplace("node degrees", exact, epsilon, 2, keys=(np.arange(nodes),))


def edges_within(raw: RawGraph, communities: Ints, epsilon: Fraction) -> NoisyCounts:
    """Sensitivity 1: the communities are public by now, and an edge is within one or not."""
    first, second = communities[raw.listed_edges].T
    exact = np.array([np.count_nonzero(first == second)])
    return raw.accountant.laplace("edges within communities", exact, epsilon, 1)


def node_pairs(raw: RawGraph, nodes: int, epsilon: Fraction) -> NoisyCounts:
    """Whether each pair is an edge, in the order of `np.tril_indices(nodes, -1)`.

    Sensitivity 1: an edge is one cell. The release omits the reading, which would be as private
    as epsilon says, but would be a noisy copy of the real edges beside the synthetic ones.
    """
    lower, higher = np.sort(raw.listed_edges, axis=1).astype(np.int64).T
    exact = np.bincount(higher * (higher - 1) // 2 + lower, minlength=nodes * (nodes - 1) // 2)
    return raw.accountant.unpublished(epsilon).laplace("pairs of nodes", exact, epsilon, 1)


def earlier_edges(
    raw: RawGraph, order: Ints, hubs: int, spared: Fraction, epsilon: Fraction
) -> tuple[NoisyCounts, Callable[..., NoisyCounts]]:
    """One pass over the nodes in a public `order`, a batch at a time, for one epsilon.

    Given the earlier readings, batches and labels are public. An edge is then counted only in the
    row of its later end, under the one label of its earlier end, and not at all if both are in one
    batch. The accountant lets each row be read only once.

    The first `hubs` nodes have edges to spare, so their rows are read at 1 − `spared` of epsilon.
    Each gets one more row, of its edges to all other hubs, at `spared` / 2. An edge between hubs
    is in two of those and one of the former, which comes to 1. Any other is in no such extra row.
    Returns the extra rows, whose keys are `len(order)` above their places, and the pass.
    """
    nodes = len(order)
    read_rows = raw.accountant.laplace_by_rows("edges to communities", 2 * nodes, epsilon)
    turns = np.argsort(order)[raw.listed_edges.T]
    keys = np.sort(packed(np.maximum(*turns), np.minimum(*turns)))

    def edges_of(start: int, end: int) -> Ints:
        return unpacked(keys[slice(*np.searchsorted(keys, [start << 32, end << 32]))])

    def read(labels: Ints, size: int, columns: int) -> NoisyCounts:
        """Edges from the next `size` nodes to each label. `labels` are those of all before them."""
        start = len(labels)
        later, earlier = edges_of(start, start + size).T
        labelled = earlier < start
        cells = (later[labelled] - start) * columns + labels[earlier[labelled]]
        exact = np.bincount(cells, minlength=size * columns).reshape(size, columns)
        return read_rows(order[start : start + size], exact, 1 - spared * (start < hubs))

    among_hubs = np.bincount(edges_of(0, hubs).ravel(), minlength=hubs)
    return read_rows(nodes + order[:hubs], among_hubs[:, None], spared / 2), read
