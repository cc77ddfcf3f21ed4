"""Which columns hold an edge's two ends, or a point's two coordinates."""

from collections.abc import Sequence

from dpsql.errors import UsageError

EDGE_PAIRS = (("src", "dst"), ("source", "target"))
LONLAT_PAIRS = (("lon", "lat"), ("lng", "lat"), ("long", "lat"), ("longitude", "latitude"))
POINT_PAIRS = (("x", "y"), *LONLAT_PAIRS)
COORDINATE_NAMES = frozenset(name for pair in POINT_PAIRS for name in pair)


def find_column(columns: list[str], name: str, flag: str) -> str:
    """The column called `name`, in any letter case, spelled as the table spells it."""
    if name in columns:
        return name
    matches = [column for column in columns if column.lower() == name.lower()]
    if len(matches) != 1:
        problem = "Several columns match" if matches else "There is no column"
        raise UsageError(f"{problem} {name!r}. Give {flag} one of: {', '.join(columns)}.")
    return matches[0]


def choose_pair(
    columns: list[str],
    first: str | None,
    second: str | None,
    known: Sequence[tuple[str, str]],
    flags: tuple[str, str],
) -> tuple[str, str]:
    """The two columns to read: those named, with the rest inferred if that is unambiguous."""
    if first is not None:
        first = find_column(columns, first, flags[0])
    if second is not None:
        second = find_column(columns, second, flags[1])
    if first is not None and first == second:
        raise UsageError(
            f"{flags[0]} and {flags[1]} both name {first!r}. "
            f"Choose two different columns of: {', '.join(columns)}."
        )
    if first is not None and second is not None:
        return first, second

    candidates = known_pairs(columns, known)
    if len(columns) == 2 and (first or second or not candidates):
        candidates = _possible_orders(columns, known, named=bool(first or second))
    fitting = [
        pair for pair in candidates if first in (None, pair[0]) and second in (None, pair[1])
    ]
    if len(fitting) != 1:
        raise UsageError(
            f"Cannot tell which two columns to use. "
            f"Give {flags[0]} and {flags[1]} one each of: {', '.join(columns)}."
        )
    return fitting[0]


def known_pairs(columns: Sequence[str], known: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each known pair that is among the columns, spelled as they spell it."""
    spelling = {column.lower(): column for column in columns}
    return [(spelling[a], spelling[b]) for a, b in known if a in spelling and b in spelling]


def _possible_orders(
    columns: list[str], known: Sequence[tuple[str, str]], *, named: bool
) -> list[tuple[str, str]]:
    """The orders in which a table's only two columns may be taken."""
    left, right = columns
    if named:
        return [(left, right), (right, left)]
    # In `lat, long` one known name is enough to show that table order would swap the two.
    swapped = any(left.lower() == b or right.lower() == a for a, b in known)
    return [(right, left) if swapped else (left, right)]
