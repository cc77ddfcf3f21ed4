"""The table `group_mixing`, which counts the edges between each pair of groups."""

import numpy as np
import pyarrow as pa

from dpsql.arrays import Ints
from dpsql.db.arrow import arrow_array
from dpsql.graph.estimate.tables import cross_counts
from dpsql.graph.traits import Traits


def group_mixing(ends: Ints, traits: Traits) -> pa.Table:
    labels = traits.groups[1]
    first, second = traits.node_groups[ends.T]
    if not (traits.directed or traits.bipartite):
        first, second = np.minimum(first, second), np.maximum(first, second)
    edges = cross_counts(first, second, len(labels))
    pairs = (labels.take(arrow_array(each)) for each in np.nonzero(edges))
    return pa.table([*pairs, arrow_array(edges[edges > 0])], ["group_a", "group_b", "edges"])
