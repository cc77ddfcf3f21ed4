"""Views over a loaded table to which one row can add a column.

That is a new property in GeoJSON, or a value under no heading. A stored column wins over most else
that a name can mean. So a view passes only if each name that it uses is a stored column or is
defined in it, and no name is both. Then a new column either changes nothing, or has it refused.
"""

import re
from collections.abc import Iterator

from dpsql.db.statements import identifier
from dpsql.sources.views.trees import named_by, referenced_names
from dpsql.sources.views.walk import Key, Walk

# DuckDB reads these as functions unless a column has the name, even in a macro.
_FUNCTIONS = re.compile(
    "(current_|session_)?user|current_(role|catalog|schema|date|time(stamp)?)|localtime(stamp)?"
)
_UNNAMED = re.compile(r"column\d+")


def shifting_names(walk: Walk, table: Key) -> Iterator[str]:
    """Describe what would mean something else if the table gained a column, or lost its last."""
    stored, names_vary = _columns(walk, table), walk.origins[table].names_vary
    if not (names_vary or any(map(_UNNAMED.fullmatch, stored))):
        return
    for name in sorted(walk.references - stored):
        if name in walk.row_names or name.startswith("unnamed_subquery"):
            yield f"all of {name}"
    yield from walk.renamings
    if walk.has_star_over_join:
        yield "* over a join"
    defined = _defined_names(walk)
    for name in sorted(defined & stored):
        if names_vary or _UNNAMED.fullmatch(name):
            yield f"the alias {name}"
    if names_vary:
        used = set().union(*map(named_by, walk.expressions))
        yield from filter(_FUNCTIONS.fullmatch, sorted(used - stored))
        known = defined.union(*(_columns(walk, each) for each in walk.tables | walk.public))
        # DuckDB makes up a name for an expression without one, and for the second of two alike.
        has_star = any(node["class"] == "STAR" for node in walk.expressions)
        named = walk.references | (_columns(walk, walk.start) if has_star and walk.start else set())
        yield from (
            f"the name {name}, which is no column or alias" for name in sorted(named - known)
        )


def _defined_names(walk: Walk) -> set[str]:
    """List aliases and parameters. In `upper(kind) AS kind`, the name had its meaning before."""
    names = set(walk.parameters)
    for node in walk.expressions:
        if node["class"] == "LAMBDA":
            names |= referenced_names(node["lhs"])
        elif (alias := node.get("alias", "").lower()) and alias not in referenced_names(node):
            names.add(alias)
    return names


def _columns(walk: Walk, table: Key) -> set[str]:
    return {name.lower() for name in walk.connection.sql(f"FROM {identifier(*table)}").columns}
