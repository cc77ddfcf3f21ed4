"""Part the nodes that only send, and those that only receive, by swaps that keep every degree.

An edge v–u between two senders has no right direction. So v trades u for a neighbour x of a node y,
where neither x nor y is a sender. Since y is of v's group and of like degree, and mostly a friend
of a friend, the mixing of groups stays, and that of degrees and communities hardly changes.
"""

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.graph.primitives.pairs import both_ways
from dpsql.graph.scores.shape import triangles_and_mean_clustering
from dpsql.graph.synthesise.swaps import Nodes, closed_by_swap, edges_of_lists, is_among
from dpsql.graph.tuning import traits as tuning
from dpsql.runtime.kernels import kernel

_WORK_PER_TRY = 40  # Picking the nodes takes as long as reading this many neighbours.
_LOOKS = 32  # A try looks at this many nodes for a partner.
_LIKE_DEGREE = 1.5  # Partners' degrees are within this ratio. A wider one distorts the mixing.
_FAR_SHARE = 0.1  # This share of tries looks past friends of friends, which a leaf must do.


def parted(edges: Ints, roles: Ints, groups: Ints, generator: np.random.Generator) -> Ints:
    """Remove edges between two nodes of one role. A node of role 0 both sends and receives."""
    first, second = roles[edges.T]
    clashes = generator.permutation(edges[(first == second) & (first != 0)])
    if len(clashes) < tuning.FEW_CLASHES * len(edges):
        return edges
    starts, near = both_ways(edges.T, len(roles))
    degrees = np.diff(starts)
    triangles, clustering = triangles_and_mean_clustering(edges, degrees)
    slack = tuning.TRADE_SLACK * np.array([triangles + 1e3, (clustering + 0.1) * len(degrees)])
    worth = 2 / np.maximum(degrees * (degrees - 1), 1)
    by_degree = np.lexsort((generator.random(len(roles)), degrees, groups)).astype(np.int32)
    nodes = roles, groups, by_degree, np.argsort(by_degree)
    work = min(tuning.TRADE_WORK_PER_EDGE * len(edges), tuning.MOST_TRADE_WORK)
    _trade(starts, near, *nodes, clashes, worth, slack, work, int(generator.integers(2**32)))
    return edges_of_lists(near, degrees)


@kernel()
def _trade(
    starts: Ints,
    near: Nodes,
    roles: Ints,
    groups: Ints,
    by_degree: Nodes,
    places: Ints,
    clashes: Ints,
    worth: Floats,
    slack: Floats,
    work: float,
    seed: int,
) -> None:
    """Trade until the `work` is done. The triangles and the clustering move by under `slack`."""

    def neighbours(node: int | np.integer) -> Nodes:
        return near[starts[node] : starts[node + 1]]

    def partner(v: int) -> int:
        """Look among friends of a friend or, now and then, among all nodes of like degree."""
        own = neighbours(v)
        others = neighbours(own[np.random.randint(len(own))])
        if np.random.random() < _FAR_SHARE:
            reach = _LOOKS + len(roles) // 8
            others = by_degree[max(places[v] - reach, 0) : places[v] + reach]
        offset = np.random.randint(len(others))
        for step in range(min(len(others), _LOOKS)):
            y = others[offset - step]
            is_like = 1 / _LIKE_DEGREE <= len(neighbours(y)) / len(own) <= _LIKE_DEGREE
            if is_like and roles[y] != roles[v] and groups[y] == groups[v]:
                return np.int64(y)  # type: ignore[return-value]
        return -1

    np.random.seed(seed)
    marks, triangles, clustering = np.zeros(len(roles), np.uint8), 0, 0.0
    while work > 0 and len(clashes):
        remains = np.ones(len(clashes), np.bool_)
        for clash in range(len(clashes)):
            work -= _WORK_PER_TRY
            end = np.random.randint(2)
            v, u = clashes[clash, end], clashes[clash, 1 - end]
            y = partner(v)
            if y < 0 or not is_among(u, neighbours(v)):
                remains[clash] = y < 0
                continue
            x = np.int64(neighbours(y)[np.random.randint(len(neighbours(y)))])
            if roles[x] == roles[v] or is_among(x, neighbours(v)):
                continue
            is_free, closed, gain = closed_by_swap((v, u, x, y), starts, near, worth, marks)
            for node in (v, u, x, y):
                work -= len(neighbours(node))
            if is_free and abs(triangles + closed) < slack[0] and abs(clustering + gain) < slack[1]:
                triangles, clustering, remains[clash] = triangles + closed, clustering + gain, False
                for node, old, new in ((v, u, x), (u, v, y), (y, x, u), (x, y, v)):
                    slot = starts[node]
                    while near[slot] != old:
                        slot += 1
                    near[slot] = new
        clashes = clashes[remains]
