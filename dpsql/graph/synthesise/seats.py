"""Where a community comes out in several clusters, keep its surest members in the largest."""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.louvain import louvain
from dpsql.graph.tuning import public_nodes as tuning


def surest_together(edges: Ints, labels: Ints, sureness: Floats) -> Ints:
    """The same shape, with nodes of one community and of like degree exchanged."""
    nodes = len(labels)
    clusters, _ = louvain(edges, nodes)
    _, parts, sizes = np.unique(labels * nodes + clusters, return_inverse=True, return_counts=True)
    degrees = np.bincount(edges.ravel(), minlength=nodes)
    bands = np.log2(degrees + tuning.SEAT_OFFSET).astype(np.int64)
    names = np.empty(nodes, dtype=np.int64)
    seats = np.lexsort((-degrees, parts, -sizes[parts], bands, labels))
    names[seats] = np.lexsort((-sureness, bands, labels))
    return names[edges]
