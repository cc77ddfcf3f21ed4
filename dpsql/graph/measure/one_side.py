"""The mechanisms that hide a person: one node of one side of a bipartite graph, with all its rows.

The other side's nodes are called items, and may appear or vanish with a person. No edge joins two
people, so a person changes nobody else's degree, and raises each item's by at most 1.
"""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from dpsql.arrays import Columns, Ints
from dpsql.db.arrow import numbered
from dpsql.db.statements import statement
from dpsql.graph.measure.raw import RawGraph, row_amount, ties_of
from dpsql.graph.measure.smooth import Statistic
from dpsql.graph.primitives.knots import UNIT
from dpsql.graph.traits import Traits
from dpsql.privacy import randomness
from dpsql.privacy.noisy import NoisyCounts
from dpsql.privacy.people import size_histogram
from dpsql.privacy.sealed import Raw
from dpsql.privacy.snapshot import Snapshot

_PAIRS = "raw_pairs"


@dataclass(frozen=True)
class RawPeople(Raw):
    person: str  # These name the columns src and dst, in either order.
    item: str

    def degree_counts(self, end: str) -> Columns:
        return self.snapshot.fetch(statement("graph/end_degrees", ties=_PAIRS, end=end))

    def listed_degrees(self, size: int, cap: int | None = None) -> Ints:
        """Count each listed item's pairs: all of them, or those among a person's first `cap`."""
        kept = "" if cap is None else f"WHERE turn <= {cap}"
        found = self.snapshot.fetch(f"SELECT place, count(*) AS n FROM {_PAIRS} {kept} GROUP BY 1")
        return np.bincount(found["place"], found["n"], size).astype(np.int64)


@dataclass(frozen=True, kw_only=True)
class KeptGraph(RawGraph):
    """This holds each person's first `cap` pairs. Only statistics of its ties can be read."""

    cap: int

    @property
    def tables(self) -> dict[str, str]:
        edges = f"SELECT *, 0 AS src_group, 0 AS dst_group FROM {_PAIRS} WHERE turn <= {self.cap}"
        nodes = statement("graph/nodes", edges=f"({edges})")
        return {"ties": f"({ties_of(edges)})", "nodes": f"({nodes})"}


def catalogued_rows(snapshot: Snapshot, traits: Traits) -> str:
    """Return a FROM clause. With a public list, it has only listed items, as their places."""
    if traits.catalogue is None:
        return snapshot.rows
    listed, item = snapshot.offer("listed items", numbered(traits.catalogue)), traits.other_end
    return f"({statement('graph/catalogued', source=snapshot.rows, listed=listed, item=item)})"


def read_people(rows: Raw, traits: Traits) -> RawPeople:
    """Read the pairs, and put each person's in a random order.

    Neighbours: One person is added, with all their rows.
    Stability: No other person's pairs, weights or order change.
    Proof: Each is computed from that person's own rows, any public list of items, and the key
        (see pairs_in_turn.sql).
    """
    person, item = traits.protect, traits.other_end
    own_key = statement("graph/mark", key=randomness.secret_key(), id=person)
    pairs = statement(
        "graph/pairs_in_turn",
        source=catalogued_rows(rows.snapshot, traits),
        place="NULL" if traits.catalogue is None else item,
        person=person,
        item=item,
        amount=row_amount(traits),
        mark=statement("graph/mark", key=own_key, id=item),
    )
    rows.snapshot.keep(_PAIRS, statement("graph/two_sides", source=f"({pairs})"))
    return RawPeople(rows.snapshot, rows.accountant, person, item)


def kept_graph(raw: RawPeople, cap: int, epsilon: Fraction) -> RawGraph:
    """Bound each person's contribution, for edge-DP mechanisms that spend `epsilon` between them.

    Neighbours: One person is added, with all their rows.
    Stability: At most `cap` pairs are added, so by group privacy a pair gets epsilon / cap.
    Proof: The person keeps their first `cap` pairs, and changes nobody else's order.
    """
    accountant = raw.accountant.part(epsilon).per_row(cap)
    accountant.readings = raw.accountant.readings
    return KeptGraph(raw.snapshot, accountant, cap=cap)


def people_by_degree(raw: RawPeople, sizes: Ints, epsilon: Fraction, step: str) -> NoisyCounts:
    """Measure a histogram of people's true degrees, with no cap.

    Neighbours: One person is added, with all their rows.
    Statistic: People, each shared between the two public `sizes` around their degree.
    Sensitivity: 1 in L1.
    Proof: The person's two shares add up to 1, and no other person's degree changes.
    Source: This project.
    """
    counts = raw.degree_counts(raw.person)
    found = {"usable_rows": counts["degree"], "people": counts["nodes"]}
    return size_histogram(raw.accountant, found, sizes, epsilon, step)


def top_items(raw: RawPeople, ranks: Ints, epsilon: Fraction) -> NoisyCounts:
    """Measure the largest items' true degrees, with one draw of K-norm noise.

    Neighbours: One person is added, with all their rows.
    Statistic: The degree at each rank, from 1 for the largest. Past the last item it is 0.
    Sensitivity: Each rises by 0 to 1. Counting in 1/UNIT only makes the noise's steps finer.
    Proof: Every item's degree rises by 0 or 1, so the r-th largest does too.
    Source: Hardt and Talwar 2010 for the noise, and this project for the statistic.
    """
    counts = raw.degree_counts(raw.item)
    order = np.argsort(-counts["degree"])
    places = np.searchsorted(np.cumsum(counts["nodes"][order]), ranks)
    exact = np.append(counts["degree"][order], 0)[places] * UNIT
    return raw.accountant.k_norm(
        "largest degrees of the other side", exact, epsilon, UNIT, (ranks,)
    )


def capped_items(raw: RawPeople, size: int, cap: int, epsilon: Fraction) -> NoisyCounts:
    """Measure each of the `size` items in the public list, after contribution bounding.

    Neighbours: One person is added, with all their rows.
    Statistic: The number of people who have the item among their first `cap`.
    Sensitivity: cap in L1.
    Proof: The person adds 1 to `cap` items at most, and changes nobody else's order.
    """
    exact, keys = raw.listed_degrees(size, cap), (np.arange(size),)
    return raw.accountant.laplace("capped degrees of listed ids", exact, epsilon, cap, keys=keys)


def chosen_items(raw: RawPeople, places: Ints, epsilon: Fraction) -> NoisyCounts:
    """Measure some listed items' true degrees, with one draw of K-norm noise.

    Neighbours: One person is added, with all their rows.
    Statistic: The degree of the item at each of the `places`, which earlier noisy values chose.
    Sensitivity: Each rises by 0 to 1.
    Proof: The person has at most one pair with each item.
    Source: Hardt and Talwar 2010.
    """
    exact = raw.listed_degrees(places.max() + 1)[places] * UNIT
    return raw.accountant.k_norm("degrees of the leading ids", exact, epsilon, UNIT, (places,))


def degree_bands(raw: RawGraph, end: str, limits: Ints, epsilon: Fraction) -> NoisyCounts:
    """Measure one side's cumulative degree histogram, in bands that end at `limits`.

    Neighbours: One pair is added. `kept_graph` extends that to a person.
    Statistic: The number of nodes of degree j or more, summed over the j in each band.
    Sensitivity: 1 in L1.
    Proof: The pair raises one degree on this side to some j, which lies in one band at most.
    Source: This project.
    """
    counts = raw.of_ties("end_degrees", end=end)
    below = np.minimum(counts["degree"], limits[:, None]) @ counts["nodes"]
    bands = Statistic(np.diff(below, prepend=0), 1, (limits,))
    return bands.measure(raw, "degree curve of the other side", epsilon)
