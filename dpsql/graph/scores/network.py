"""A graph with its traits as arrays, which is how it is scored and drawn."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dpsql.arrays import Floats, Ints
from dpsql.db import catalog
from dpsql.db.arrow import numbered
from dpsql.db.catalog import Connection
from dpsql.db.statements import statement
from dpsql.graph.primitives.pairs import unpacked
from dpsql.graph.primitives.undirected import unordered
from dpsql.graph.stored import stored_traits
from dpsql.graph.traits import Traits
from dpsql.releases.release import Release

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class Network:
    """It has a row for each edge or arc. Nodes are numbered from 0, listed ones by their place."""

    traits: Traits
    src: Ints
    dst: Ints
    weights: Floats

    @cached_property
    def size(self) -> int:
        if self.traits.nodes is not None:
            return len(self.traits.nodes) * self.traits.sides
        return int(max(self.src.max(initial=-1), self.dst.max(initial=-1))) + 1

    @cached_property
    def skeleton(self) -> Ints:
        """List each linked pair once, as ascending rows of two."""
        keys = np.sort(unordered(self.src, self.dst))
        return unpacked(keys[np.diff(keys, prepend=-1) > 0])

    @property
    def undirected(self) -> "Network":
        """Return the skeleton as a network without direction or weights."""
        src, dst = self.skeleton.T
        return Network(replace(self.traits, directed=False), src, dst, np.ones(len(src)))

    @property
    def adjacency(self) -> "csr_array":
        """Return the upper triangle of the skeleton's adjacency matrix."""
        from scipy.sparse import csr_array  # It is slow to import.

        pairs = self.skeleton
        return csr_array((np.ones(len(pairs), bool), tuple(pairs.T)), (self.size,) * 2)

    @cached_property
    def degrees(self) -> Ints:
        return self.count(self.skeleton.ravel("K"))

    def count(self, ends: Ints) -> Ints:
        """Count how often each node is among these ends."""
        return np.bincount(ends, minlength=self.size)


def read_network(cursor: Connection, rows: str, traits: Traits) -> Network:
    """Read a query that gives src and dst as numbers, and weight."""
    found = cursor.execute(rows).fetchnumpy()
    src, dst = (np.asarray(found[end], np.int64) for end in ("src", "dst"))
    return Network(traits, src, dst, np.asarray(found["weight"], np.float64))


def released_network(release: Release) -> Network:
    traits = stored_traits(release)
    weight = "weight" if traits.weighted else "1 AS weight"
    rows = f"SELECT src, dst, {weight} FROM {release.schema}.edges"
    with catalog.own_cursor(release.connection) as cursor:
        if (ids := traits.nodes) is not None:
            cursor.register("listed_places", numbered(ids))
            rows = statement(
                "graph/numbered_edges",
                edges=f"({rows})",
                places="listed_places",
                second_side=len(ids) * traits.bipartite,
            )
        elif traits.catalogue is not None:  # Listed ids come first, and then the fresh ones.
            is_fresh = f"side = {int(traits.protect == 'dst')}"
            place = f"row_number() OVER (ORDER BY {is_fresh} ASC, id ASC) - 1"
            places = f"(SELECT id, {place} AS place FROM {release.schema}.nodes)"
            rows = statement(
                "graph/numbered_edges", edges=f"({rows})", places=places, second_side=0
            )
        return read_network(cursor, rows, traits)
