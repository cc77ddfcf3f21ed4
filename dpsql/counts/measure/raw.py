"""Rows placed in the cells of a table, and the people behind them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from uuid import uuid4

import numpy as np
import pyarrow as pa

from dpsql.arrays import Ints
from dpsql.counts.layout import FOUND_PLACE, Key, Layout
from dpsql.db.arrow import arrow_array, numbered, numpy_array
from dpsql.db.statements import statement
from dpsql.privacy.matching import Matcher
from dpsql.privacy.noisy import SIZES_STEP, NoisyCounts
from dpsql.privacy.sealed import Raw
from dpsql.privacy.snapshot import LocalSnapshot, Snapshot


@dataclass(frozen=True)
class RawPlaced(Raw):
    """People's rows, each in one cell of a public table or in none."""

    shape: tuple[int, ...]
    copies: str  # This SQL gives the number of rows that one of `visits` stands for.
    visits: str = "raw_visits"  # This table has a person and a cell for each row.


@contextmanager
def placed_rows(
    snapshot: Snapshot, layout: Layout, people: bool, also: Sequence[str] = ()
) -> Iterator[str]:
    """Yield a query for each row's person and cell. The cell is -1 outside the public keys.

    Neighbours: One row, or all rows of one person, added or removed.
    Stability: Each row gives one placed row, and changes no other.
    Proof: A row's position in a key is a function of that row and of the public key: see
        `Key.place`, `Layout.locate` and `Matcher`. A list has each value once, so the join with it
        repeats no row.
    """
    assert isinstance(snapshot, LocalSnapshot)
    locate = layout.locate

    def region_of(x: pa.ChunkedArray, y: pa.ChunkedArray) -> pa.Array:
        assert locate is not None
        return arrow_array(locate(numpy_array(x), numpy_array(y)))

    with ExitStack() as held:
        region = locate and held.enter_context(snapshot.function(region_of, ["DOUBLE", "DOUBLE"]))
        places, cell, joins = [], "0", list[str]()
        for index, key in enumerate(layout.keys):
            place = key.place.format(region=region)
            if key.name in layout.listed:
                place, join = held.enter_context(_looked_up(snapshot, key, f"by_{len(joins)}"))
                joins.append(join)
            elif place == FOUND_PLACE:
                joins.append(_join_found(snapshot, key, layout.unlisted_slots))
            elif "time" in place:  # An infinite time has no position.
                place = f"CASE WHEN {layout.condition} THEN {place} END"
            places.append(f"{place} AS place_{index}")
            cell = f"({cell}) * {len(key)} + place_{index}"
        yield statement(
            "counts/placed",
            source=snapshot.rows,
            person="person" if people else "0",
            condition=layout.condition,
            columns=", ".join([*places, *layout.carried, *also]),
            copies=layout.copies,
            joins="\n".join(joins),
            cell=cell,
        )


@contextmanager
def _looked_up(snapshot: LocalSnapshot, key: Key, slot: str) -> Iterator[tuple[str, str]]:
    """Yield SQL for the place of the column `slot` in a list, and the join that it needs."""
    matcher = Matcher(key.values)
    listed = snapshot.offer(f"{slot} values", numbered(key.values))
    outlines = snapshot.offer(f"{slot} outlines", matcher.outlines())
    join = f"LEFT JOIN {listed} AS {slot}_list ON encode({slot}_list.id::VARCHAR) = encode({slot})"
    with snapshot.function(matcher.places, ["BLOB"]) as match:
        parts = {"text": slot, "place": f"{slot}_list.place", "outlines": outlines, "match": match}
        yield statement("counts/list_place", **parts), join


def _join_found(snapshot: LocalSnapshot, key: Key, slots: list[str]) -> str:
    """Match rows to the found keys by their exact text, as they were when the keys were found."""
    columns = [*key.columns.values(), arrow_array(np.arange(len(key)))]
    found = snapshot.offer("found keys", pa.table(columns, [*(f"{s}_is" for s in slots), "place"]))
    same = " AND ".join(f"encode({slot}_is::VARCHAR) = encode({slot})" for slot in slots)
    return f"LEFT JOIN {found} AS found_keys ON {same}"


def place_people(raw: Raw, layout: Layout) -> RawPlaced:
    """Keep the placed rows that have a person, so that all later steps see the same rows.

    Neighbours: All rows of one person, added or removed.
    Stability: Only that person's placed rows change.
    Proof: This is a filter on `placed_rows` that looks at one row at a time.
    """
    with placed_rows(raw.snapshot, layout, people=True) as rows:
        columns = ", ".join(["person", "cell", *layout.carried])
        raw.snapshot.keep("raw_visits", f"SELECT {columns} FROM ({rows}) WHERE person IS NOT NULL")
    return RawPlaced(raw.snapshot, raw.accountant, layout.shape, layout.copies)


def group_by_person(
    raw: RawPlaced, keys: Sequence[int], distinct: bool, parts: Ints | None = None
) -> RawPlaced:
    """Count each person's rows in the table by these `keys`, which are all unless `distinct`.

    If `distinct`, a person keeps one row in each cell that they have any in, and one outside them.
    The public `parts` may then merge the first key's values, as in `noisy_marginal`.

    Neighbours: All rows of one person, added or removed.
    Stability: Only that person's rows and that person's counts change.
    Proof: A row's new cell follows from its old one and from public values. Both statements group
        by person, and so never compare the rows of two people.
    """
    sizes = raw.shape if parts is None else (int(parts.max()) + 1, *raw.shape[1:])
    shape = tuple(size if axis in keys else 1 for axis, size in enumerate(sizes))
    visits, copies = "raw_visits", raw.copies
    if distinct:
        visits, copies, cell = f"raw_visits_{uuid4().hex}", "1", "0"
        for axis in keys:
            place = f"cell // {math.prod(raw.shape[axis + 1 :])} % {raw.shape[axis]}"
            if axis == 0 and parts is not None:
                place = f"{parts.tolist()}[1 + {place}]"
            cell = f"({cell}) * {shape[axis]} + {place}"
        query = statement("counts/distinct_visits", visits=raw.visits, cell=cell)
        raw.snapshot.keep(visits, query)
    raw.snapshot.keep(f"{visits}_people", statement("counts/people", visits=visits, copies=copies))
    return replace(raw, shape=shape, visits=visits, copies=copies)


def people_by_rows(raw: RawPlaced, sizes: Ints, epsilon: Fraction, units: str) -> NoisyCounts:
    """Release a histogram of people by their number of rows, for choosing contribution bounds.

    Neighbours: All rows of one person, added or removed.
    Statistic: For each of the public `sizes`, the people who have at most that many rows in cells,
        and more than the size before. The last bin also holds everyone with more.
    Sensitivity: 1 in L1.
    Proof: A person's own rows put them in one bin, or in none if no row of theirs is in a cell.
    Source: The Laplace mechanism (Dwork, McSherry, Nissim and Smith 2006).
    """
    found = raw.snapshot.fetch(statement("counts/people_by_rows", visits=raw.visits))
    exact = np.zeros(len(sizes), np.int64)
    np.add.at(exact, np.searchsorted(sizes[:-1], found["usable_rows"]), found["people"])
    return raw.accountant.laplace(SIZES_STEP.format(units), exact, epsilon, 1, keys=(sizes,))
