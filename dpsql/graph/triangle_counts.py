"""What graph/triangles.sql gives, for rows that are in this process anyway.

The SQL joins up every wedge before it tests one, which takes many times as long on a dense graph.
"""

import numpy as np

from dpsql.arrays import Columns, Ints
from dpsql.graph.pairs import in_order, packed
from dpsql.graph.triangles import triangles_at_edges


def triangles_by_degrees(low: Ints, high: Ints) -> Columns:
    """From arcs between nodes that are numbered by ascending degree."""
    last = int(high.max(initial=0))
    later, earlier = in_order(packed(last - low, last - high)).T
    degrees = np.bincount(later, minlength=last + 1) + np.bincount(earlier, minlength=last + 1)
    found = triangles_at_edges(later, earlier, np.arange(last + 1), last + 1)

    # Distinct degrees sum to at most 2m, so a table of their pairs has O(m) cells.
    distinct, rank = np.unique(degrees, return_inverse=True)
    closing = np.flatnonzero(found)
    table = np.zeros(len(distinct) ** 2, dtype=np.int64)
    cells = rank[earlier[closing]] * len(distinct) + rank[later[closing]]
    np.add.at(table, cells, found[closing].astype(np.int64))
    occupied = np.flatnonzero(table)
    middle, lowest = np.divmod(occupied, len(distinct))
    return {
        "degree_min": distinct[lowest],
        "degree_mid": distinct[middle],
        "triangles": table[occupied],
    }
