"""What a graph release keeps beside its shape. All of this is public."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from dpsql.arrays import Ints
from dpsql.db.arrow import arrow_array, numpy_array


@dataclass(frozen=True)
class Traits:
    """A listed id's node is its place in the list. A second side's nodes follow the first's."""

    nodes: pa.ChunkedArray | None = None  # This is the public list of ids.
    labels: pa.ChunkedArray | None = None  # These are their groups.
    group: str | None = None  # This is the name of the labels' column.
    directed: bool = False
    bipartite: bool = False
    weighted: bool = False
    counts_rows: bool = False  # Each row weighs 1, in place of a `weight` of its own.
    drops_columns: bool = False  # The list has other columns too.
    protect: str = "pair"  # It may also be "node", "src" or "dst".
    group_values: pa.Array | None = None  # If groups are private, only this list of them is public.
    catalogue: pa.ChunkedArray | None = None  # These public ids name the side that is not hidden.

    @property
    def is_plain(self) -> bool:
        """Tell whether a pair is nothing more than an edge."""
        return not (self.group or self.directed or self.bipartite or self.weighted)

    @property
    def sides(self) -> int:
        return 1 + self.bipartite

    @property
    def other_end(self) -> str:
        """Name the side that is not hidden, where one is."""
        return "dst" if self.protect == "src" else "src"

    @property
    def settings(self) -> Ints:
        """List the settings that a pair can have: 2 if it is between groups, plus 1 if mutual."""
        return np.flatnonzero(np.outer([True, bool(self.group)], [True, self.directed]))

    @property
    def group_pairs(self) -> tuple[Ints, Ints]:
        """List the pairs of groups: ordered on two sides, and otherwise with the lower first."""
        size = len(self.groups[1])
        first, second = np.triu_indices(size, -size if self.bipartite else 0)
        return first, second

    @cached_property
    def groups(self) -> tuple[Ints, pa.Array]:
        """Return each id's group, from 0 for the largest, and their labels. NULL is a group too."""
        assert self.labels is not None
        coded = self.labels.combine_chunks().dictionary_encode(null_encoding="encode")
        codes = numpy_array(coded.indices)
        order = np.argsort(-np.bincount(codes), kind="stable")
        return np.argsort(order)[codes], coded.dictionary.take(arrow_array(order))

    @cached_property
    def node_groups(self) -> Ints:
        """Return each node's group. An id has the same one on both sides."""
        return np.tile(self.groups[0], self.sides)


PLAIN = Traits()
