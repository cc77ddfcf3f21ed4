"""Private partition selection: finding the values of unlisted columns that enough units share.

All unlisted columns together are one key, so a published combination is one that a row has. Only
rows that are in a cell of the other keys, and have a value in each of these columns, take part.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

import numpy as np

from dpsql.arrays import Ints
from dpsql.counts.layout import Layout
from dpsql.counts.measure.raw import placed_rows
from dpsql.db.arrow import numpy_array
from dpsql.db.statements import statement
from dpsql.privacy import randomness
from dpsql.privacy.noisy import FoundKeys
from dpsql.privacy.sealed import Raw
from dpsql.privacy.snapshot import LocalSnapshot, Snapshot
from dpsql.runtime.kernels import kernel


def hold_rows(raw: Raw, layout: Layout) -> Raw:
    """Read the rows once, so that all steps that place them see the same ones.

    Arrow data may hold text that is not UTF-8. Storing it would fail, so such a key becomes NULL.
    """
    assert isinstance(raw.snapshot, LocalSnapshot)
    if raw.snapshot.in_place:
        return raw
    slots = (f"by_{index}" for index in range(len(layout.listed + layout.unlisted)))
    texts = ", ".join(f"try(decode(encode({slot}))) AS {slot}" for slot in slots)
    columns = f"* REPLACE ({texts})" if texts else "*"
    raw.snapshot.keep("raw_rows", f"SELECT {columns} FROM {raw.snapshot.rows}")
    return Raw(LocalSnapshot(raw.snapshot.cursor, "raw_rows", in_place=True), raw.accountant)


@contextmanager
def keyed_rows(snapshot: Snapshot, layout: Layout, people: bool) -> Iterator[dict[str, str]]:
    """Yield the parts of a statement. Keys are bytes, since a collation would merge spellings."""
    slots = layout.unlisted_slots
    with placed_rows(snapshot, layout, people, slots) as rows:
        columns = ", ".join(f"encode({slot}) AS {slot}" for slot in slots)
        query = statement("counts/keyed_rows", rows=rows, columns=columns, copies=layout.copies)
        yield {"rows": query, "key": ", ".join(slots)}


def keys_of_rows(raw: Raw, layout: Layout, epsilon: Fraction) -> FoundKeys:
    """Release the keys that enough rows have, with their noisy counts.

    Neighbours: One row, or one of the events that a row counts, added or removed.
    Statistic: The number of rows with each key.
    Sensitivity: One count changes by 1 at most.
    Proof: By `placed_rows`, a row has one key or none, which depends on that row alone.
    Source: See `dpsql.privacy.threshold`.
    """
    assert isinstance(raw.snapshot, LocalSnapshot)
    with keyed_rows(raw.snapshot, layout, people=False) as parts:
        found = raw.snapshot.fetch_table(statement("counts/key_counts", **parts))
    exact = numpy_array(found["weight"].combine_chunks())
    return raw.accountant.select_keys("keys", found.drop_columns("weight"), exact, epsilon)


def keys_of_people(raw: Raw, layout: Layout, full: int, epsilon: Fraction) -> FoundKeys:
    """Release the keys that enough people vote for. Each person has one vote.

    People vote in turn, for the first of their keys that has fewer than `full` votes, or else for
    the first of those with the fewest. `full` must not depend on exact figures.

    Neighbours: All rows of one person, added or removed.
    Statistic: The votes for each key.
    Sensitivity: One count changes by 1 at most.
    Proof: The order of a person's keys, and which of two people votes first, depend on their own
        rows and the hash's key alone (key_choices.sql). People who tie vote alike. So until the
        added person's turn both inputs have the same votes, and after it one key k has one more.
        That stays true at each later turn. A vote goes to the first key with the least
        max(votes, full − 1), and the extra vote can only raise that for k. So a person who would
        not have chosen k chooses as before. One who would have chooses some key j, perhaps k, and
        then j alone has one more.
    Source: A contractive update policy (Gopi et al. 2020). With whole votes, one key is at risk.
    """
    assert isinstance(raw.snapshot, LocalSnapshot)
    with keyed_rows(raw.snapshot, layout, people=True) as parts:
        raw.snapshot.keep("raw_key_rows", statement("counts/key_people", **parts))
    key = parts["key"]
    raw.snapshot.keep("raw_keys", statement("counts/keys", key=key, salt=randomness.secret_key()))
    keys = raw.snapshot.fetch_table(f"SELECT {key} FROM raw_keys ORDER BY number")
    people = raw.snapshot.fetch_table(statement("counts/key_choices", key=key))
    choices, votes = people["choices"].combine_chunks(), np.zeros(len(keys), np.int64)
    _vote(votes, numpy_array(choices.values), numpy_array(choices.offsets).astype(np.int64), full)
    return raw.accountant.select_keys("keys", keys, votes, epsilon)


@kernel()
def _vote(votes: Ints, choices: Ints, starts: Ints, full: int) -> None:
    for person in range(len(starts) - 1):
        best = choices[starts[person]]
        for key in choices[starts[person] : starts[person + 1]]:
            if max(votes[key], full - 1) < max(votes[best], full - 1):
                best = key
        votes[best] += 1
