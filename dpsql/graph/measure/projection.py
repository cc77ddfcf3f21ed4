"""The projection behind node-DP: a subgraph in which no node has more than `cap` edges.

Edges are taken in turn, and one is kept if neither end is full, that is, has `cap` kept edges yet
(Day, Li and Lyu 2016). Every sensitivity in whole_nodes.py rests on the lemma below, which
also holds where each node has a cap of its own.

Neighbours: G and G + v, where the node v has any edges. The edges of G are in one order in both.
Stability: v keeps k ≤ cap edges. The projection of G becomes that of G + v in k steps, each of
    which changes one path from v. The path's edges are gained and lost alternately, the first
    gained. Its inner nodes are full before and after. Its far end's kept degree changes by 1.
Proof: A rejected edge affects no later one, so ignore those of v. Step i adds v's i-th kept edge,
    vu. The runs with and without it agree up to its turn, and then u has one more edge in one of
    them. While they differ only so at one node x, they decide an edge differently only if it is xy,
    x is full in just one run, and y has room. The other run keeps xy. That leaves x full in both,
    so it is never visited again, and y is now the one node that differs, in the other direction.
    The path cannot return to v, which has no later edge in either run.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dpsql.arrays import Ints
from dpsql.db.statements import statement
from dpsql.graph.primitives.pairs import adjacency, both_ways
from dpsql.privacy import randomness
from dpsql.privacy.matching import UNLISTED, Matcher
from dpsql.privacy.sealed import Raw
from dpsql.privacy.snapshot import LocalSnapshot, Snapshot
from dpsql.runtime.kernels import kernel

Ends = NDArray[np.int32]  # There are two rows of node numbers, and a column for each edge.
_EDGES, _LISTED, _NODES = "raw_marked_edges", "raw_listed_rows", "raw_grouped_nodes"


@dataclass(frozen=True)
class OrderedGraph(Raw):
    """A simple graph with its edges in turn. No statistic depends on how nodes are numbered."""

    ends: Ends
    labels: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # Nodes may have groups.

    @cached_property
    def degrees(self) -> Ints:
        return np.bincount(self.ends.ravel())

    def project(self, cap: int) -> tuple[Ints, NDArray[np.bool_]]:
        """Return each node's kept degree, and whether each edge is kept."""
        degrees, kept = project(self.ends, np.full(len(self.degrees), cap))
        return degrees.astype(np.int64), kept

    def links_among_kept(self, cap: int) -> tuple[Ints, Ints]:
        """Return each node's kept degree and, unless it is full, the links among its kept
        neighbours. Those are links in the whole graph, kept or not.
        """
        degrees, kept = self.project(cap)
        neighbours = both_ways(self.ends[:, kept], len(degrees))
        return degrees, _links_among(*neighbours, *self._upward, cap)

    @cached_property
    def _upward(self) -> tuple[Ints, Ends]:
        """List each edge at its end of lower degree only, so that hubs have short lists."""
        first, second = self.ends
        is_lower = self.degrees[first] <= self.degrees[second]
        lower, higher = np.where(is_lower, self.ends, self.ends[::-1])
        return adjacency(lower, higher, len(self.degrees))


def read_in_turn(rows: Raw, groups: pa.Array | None = None) -> OrderedGraph:
    """Read the edges in the order of a keyed hash. Given `groups`, only nodes in one are read.

    Neighbours: One node is added, with all its rows.
    Stability: The other edges keep their order, as the lemma requires. Other nodes keep their
        groups, since each has the first listed one among its own rows of the node table.
    Proof: An edge is sorted by a hash of its own rows' ids, and then by those ids as text. That
        holds for every key. The key is fresh only so that ids cannot bias which edges are kept.
        One case is not covered: if two 64-bit hashes tie and a collation joins several spellings
        of an id, the spelling that breaks the tie may come from the new node's rows.
    """
    snapshot, key = rows.snapshot, randomness.secret_key()
    marks = {f"{end}_mark": statement("graph/mark", key=key, id=end) for end in ("src", "dst")}
    snapshot.keep(_EDGES, statement("graph/marked_edges", source=snapshot.rows, **marks))
    nodes, labels = statement("graph/nodes", edges=_EDGES), np.zeros(0, np.int64)
    if groups is not None:
        listed = keep_listed_rows(snapshot, groups)
        snapshot.keep(_NODES, statement("graph/node_groups", nodes=nodes, listed=listed))
        nodes = f"FROM {_NODES}"
        labels = snapshot.fetch(f"{nodes} SELECT label ORDER BY CAST(id AS VARCHAR)")["label"]
    found = snapshot.fetch(statement("graph/edges_in_turn", edges=_EDGES, nodes=nodes))
    snapshot.finish()
    ends = np.array([found["first"], found["second"]])
    return OrderedGraph(snapshot, rows.accountant, ends, labels)


def keep_listed_rows(snapshot: Snapshot, groups: pa.Array) -> str:
    """Keep the node table with each row's place among the public `groups`, and return its name."""
    assert isinstance(snapshot, LocalSnapshot)
    with snapshot.function(Matcher(groups).places, ["BLOB"]) as match:
        label = f"coalesce({match}(encode(label)), {UNLISTED})"
        snapshot.keep(_LISTED, f"SELECT id, {label} AS label FROM {snapshot.beside}")
    return _LISTED


@kernel()
def project(ends: Ends | Ints, caps: Ints) -> tuple[Ends, NDArray[np.bool_]]:
    degrees, kept = np.zeros(len(caps), np.int32), np.zeros(ends.shape[1], np.bool_)
    for edge in range(len(kept)):
        first, second = ends[0, edge], ends[1, edge]
        kept[edge] = (degrees[first] < caps[first]) & (degrees[second] < caps[second])
        degrees[first] += kept[edge]
        degrees[second] += kept[edge]
    return degrees, kept


@kernel()
def _links_among(starts: Ints, neighbours: Ends, up_starts: Ints, upward: Ends, cap: int) -> Ints:
    links, marked = np.zeros(len(starts) - 1, np.int64), np.zeros(len(starts) - 1, np.uint8)
    for node in range(len(links)):
        near, found = neighbours[starts[node] : starts[node + 1]], 0
        if 1 < len(near) < cap:
            for one in near:
                marked[one] = 1
            for one in near:
                for other in upward[up_starts[one] : up_starts[one + 1]]:
                    found += marked[other]
            for one in near:
                marked[one] = 0
        links[node] = found
    return links
