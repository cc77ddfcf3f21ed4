"""Count triangles in a graph whose nodes are numbered by descending degree.

Each edge points to its earlier end. No node then has more than √(2m) edges leaving it, so a hub
does not make the search quadratic.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count

import numpy as np
from numpy.typing import NDArray

from dpsql.arrays import Columns, Ints
from dpsql.graph.pairs import in_order, packed
from dpsql.runtime.kernels import kernel

EDGES_PER_THREAD = 50_000  # fewer take less time than a thread does to start
MOST_THREADS = 8  # each has a byte for every node, and they share the memory's bandwidth


def triangles_by_degrees(low: Ints, high: Ints) -> Columns:
    """What graph/triangles.sql gives, from arcs between nodes numbered by ascending degree.

    The SQL joins up every wedge before it tests one, which is many times slower on a dense graph.
    """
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


def triangles_at_edges(later: Ints, earlier: Ints, searched: Ints, nodes: int) -> NDArray[np.int32]:
    """For each edge from a `searched` node, the neighbours that its ends share before both.

    The edges must be sorted by `later`, then by `earlier`. Other edges get 0.
    """
    first = np.append(0, np.cumsum(np.bincount(later, minlength=nodes)))
    found = np.zeros(len(earlier), dtype=np.int32)
    search = partial(_search, first.astype(np.uint64), earlier.astype(np.uint32), found, nodes)
    threads = min(len(earlier) // EDGES_PER_THREAD, cpu_count() or 1, MOST_THREADS)
    if threads < 2:
        search(searched)
        return found
    with ThreadPoolExecutor(threads) as pool:  # no two parts write to the same edge
        list(pool.map(search, np.array_split(searched, 8 * threads)))
    return found


@kernel(nogil=True)
def _search(
    first: NDArray[np.uint64],
    earlier: NDArray[np.uint32],
    found: NDArray[np.int32],
    nodes: int,
    searched: Ints,
) -> None:
    """Indices are unsigned, which spares the inner loop the test for a negative one."""
    marked = np.zeros(nodes, dtype=np.uint8)
    for node in searched:
        for edge in range(first[node], first[node + 1]):
            middle, shared = earlier[edge], 0
            if edge > first[node]:
                for onward in range(first[middle], first[middle + 1]):
                    shared += marked[earlier[onward]]
            marked[middle] = 1
            found[edge] = shared
        for edge in range(first[node], first[node + 1]):
            marked[earlier[edge]] = 0
