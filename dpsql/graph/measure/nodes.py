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


def earlier_edges(raw: RawGraph, order: Ints, epsilon: Fraction) -> Callable[..., NoisyCounts]:
    """One pass over the nodes in a public `order`, a batch at a time, for one epsilon.

    Sensitivity 1 for the whole pass. Given the earlier readings, batches and labels are public.
    An edge is then counted only in the row of its later end, under the one label of its earlier
    end, and not at all if both are in one batch. The accountant lets each row be read only once.
    """
    read_rows = raw.accountant.laplace_by_rows("edges to communities", len(order), epsilon)
    turns = np.argsort(order)[raw.listed_edges.T]
    keys = np.sort(packed(np.maximum(*turns), np.minimum(*turns)))

    def read(labels: Ints, size: int, columns: int) -> NoisyCounts:
        """Edges from the next `size` nodes to each label. `labels` are those of all before them."""
        start = len(labels)
        first, last = np.searchsorted(keys, [start << 32, (start + size) << 32])
        later, earlier = unpacked(keys[first:last]).T
        labelled = earlier < start
        cells = (later[labelled] - start) * columns + labels[earlier[labelled]]
        exact = np.bincount(cells, minlength=size * columns).reshape(size, columns)
        return read_rows(order[start : start + size], exact)

    return read
