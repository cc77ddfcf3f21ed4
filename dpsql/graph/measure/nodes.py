"""Readings about single nodes. They need a public node list: its places are their cells."""

from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.graph.measure.raw import RawGraph
from dpsql.graph.pairs import packed, unpacked
from dpsql.readings import Reading


def node_degrees(raw: RawGraph, nodes: int, epsilon: Fraction) -> Reading:
    """Sensitivity 2: an edge raises the degrees of its two ends by 1 each."""
    exact = np.bincount(raw.listed_edges.ravel(), minlength=nodes)
    return raw.meter.laplace("node degrees", exact, epsilon, 2, keys=(np.arange(nodes),))


def edges_within(raw: RawGraph, communities: Ints, epsilon: Fraction) -> Reading:
    """Sensitivity 1: the communities are public by now, and an edge is within one or not."""
    first, second = communities[raw.listed_edges].T
    exact = np.array([np.count_nonzero(first == second)])
    return raw.meter.laplace("edges within communities", exact, epsilon, 1)


class EarlierEdges:
    """One pass over the nodes in a public `order`, a batch at a time, for one epsilon.

    Sensitivity 1 for the whole pass. Given the earlier readings, batches and labels are public.
    An edge is then counted only in the row of its later end, under the one label of its earlier
    end, and not at all if both are in one batch. The meter lets each row be read only once.
    """

    def __init__(self, raw: RawGraph, order: Ints, epsilon: Fraction) -> None:
        self._order = order
        self._rows = raw.meter.laplace_by_rows("edges to communities", len(order), epsilon)
        turns = np.argsort(order)[raw.listed_edges.T]
        self._keys = np.sort(packed(np.maximum(*turns), np.minimum(*turns)))

    def read(self, labels: Ints, size: int, columns: int) -> Reading:
        """Edges from the next `size` nodes to each label. `labels` are those of all before them."""
        start = len(labels)
        first, last = np.searchsorted(self._keys, [start << 32, (start + size) << 32])
        later, earlier = unpacked(self._keys[first:last]).T
        labelled = earlier < start
        cells = (later[labelled] - start) * columns + labels[earlier[labelled]]
        exact = np.bincount(cells, minlength=size * columns).reshape(size, columns)
        return self._rows(self._order[start : start + size], exact)
