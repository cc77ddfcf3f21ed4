"""Which joins keep a view row-wise, judged from DuckDB's plan, where every comparison is explicit.

| Join | Why one unit changes only its own rows |
|---|---|
| to a public table, on a key that is unique in it | A private row meets one public row at most. |
| of private tables, on the person | Both rows belong to one person, and so does the joined row. |

The private side must be the one that a LEFT, SEMI or ANTI join keeps. Otherwise a public row would
be there or not according to everybody's rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from dpsql.db.catalog import Connection, scalar
from dpsql.db.sql_types import is_integer
from dpsql.db.statements import folded, identifier
from dpsql.sources.views.trees import Node, children, plan_of

Key = tuple[str, str, str]

_PASSING = ("LOGICAL_FILTER", "LOGICAL_ORDER_BY")  # Their columns are those of their input.
_ONE_INPUT = (*_PASSING, "LOGICAL_PROJECTION")
_LEAVES = ("LOGICAL_GET", "LOGICAL_DUMMY_SCAN", "LOGICAL_EXPRESSION_GET")
_KEEP_THE_LEFT = ("INNER", "LEFT", "SEMI", "ANTI")
# A comparison under a collation has these around its operands.
_NORMALISING = ("lower", "upper", "trim", "strip_accents", "nfc_normalize")
_PLAIN_TYPES = ("DOUBLE", "FLOAT", "VARCHAR", "DATE", "TIMESTAMP")
_EQUALITIES = "Write JOIN or LEFT JOIN, with USING or ON and only comparisons of the two sides"


@dataclass(frozen=True)
class Joining:
    """The joins that a view may have."""

    public: frozenset[Key]  # These stored tables owe nothing to the private ones.
    person: int | None = None  # Private tables may be joined on the view's column in this position.
    has_period: bool = False  # Only one period's rows may be read, which a private join exceeds.


class Stored(NamedTuple):
    """A value that follows from one column of a stored table."""

    table: Key
    column: str
    sql: str  # This computes it from that table.


class _RefusedError(Exception):
    """It describes a join, and says how to rewrite it."""


def join_doubt(connection: Connection, relation: str, joining: Joining) -> str | None:
    """Say why the joins beneath a view may not be row-wise."""
    if (plan := plan_of(connection, relation)) is None:
        return "a join that cannot be examined, as of a DataFrame or a CSV file. `load` that first"
    try:
        _Joins(connection, joining).check(_without_ctes(plan, {}))
    except _RefusedError as refusal:
        return str(refusal)
    return None


def stored_behind(connection: Connection, relation: str, position: int) -> Stored | None:
    """Find the stored column that a view's column is, if it is one unchanged."""
    plan = plan_of(connection, relation)
    found = _columns(_without_ctes(plan, {}))[position:][:1] if plan else []
    return next((each for each in found if each and each.sql == identifier(each.column)), None)


class _Joins:
    def __init__(self, connection: Connection, joining: Joining) -> None:
        self._connection, self._joining = connection, joining
        self._owners: dict[Key, str] = {}  # Each private table has its people in this column.

    def check(self, plan: Node) -> None:
        joins = list(self._joins_in(plan))
        private = [join for join in joins if not any(map(self._is_public, join["children"]))]
        for join in joins:
            if not any(join is each for each in private):
                self._check_lookup(join)
        if not private:
            return
        if self._joining.person is None:
            raise _RefusedError(
                "a join of two private tables. Give --public for one that holds nothing private, "
                "or join on the column that --person names in a released query"
            )
        if self._joining.has_period:
            raise _RefusedError(
                "a join of private tables, which would read rows outside --period too. Leave out "
                "--time and --period, and choose the period in WHERE"
            )
        self._people(plan, self._joining.person, None)

    def _joins_in(self, step: Node) -> Iterator[Node]:
        kind = step["type"]
        if kind == "LOGICAL_COMPARISON_JOIN":
            if not all("comparison" in each and "right" in each for each in step["conditions"]):
                raise _RefusedError(f"a join with another condition. {_EQUALITIES}")
            if step["join_type"] not in _KEEP_THE_LEFT:
                raise _RefusedError("a RIGHT or FULL join. Write LEFT JOIN, private table first")
            yield step
        elif kind not in (*_ONE_INPUT, *_LEAVES):
            raise _RefusedError(f"a join that is not on equal keys. {_EQUALITIES}")
        for child in step["children"]:
            yield from self._joins_in(child)

    def _is_public(self, step: Node) -> bool:
        if step["type"] in _LEAVES:
            return _table(step) in self._joining.public
        return all(map(self._is_public, step["children"]))

    def _check_lookup(self, join: Node) -> None:
        """Require that each private row meets one row of the public side at most."""
        side = "right" if self._is_public(join["children"][1]) else "left"
        public = join["children"][side == "right"]
        if side == "left" and join["join_type"] != "INNER":
            raise _RefusedError(
                "a join that keeps a public table's rows. Put the private one first"
            )
        if join["join_type"] in ("SEMI", "ANTI"):
            return
        if any(self._joins_in(public)):
            raise _RefusedError("a join of two public tables. Put the private one first")
        columns = _columns(public)
        keys = [key for pair in _equalities(join) if (key := _traced(pair[side], columns))]
        if not keys:
            raise _RefusedError(
                "a join to a public table on no column of it. Set its key, as it is stored, equal "
                "to a value of the private row"
            )
        listed = ", ".join(key.sql for key in keys)
        present = " AND ".join(f"{key.sql} IS NOT NULL" for key in keys)
        repeated = (
            f"SELECT 1 FROM {identifier(*keys[0].table)} WHERE {present} "
            f"GROUP BY {listed} HAVING count(*) > 1"
        )
        if scalar(self._connection, f"SELECT EXISTS ({repeated})"):
            raise _RefusedError(
                f"a join to {keys[0].table[2]} on {' and '.join(key.column for key in keys)}, "
                "which several of its rows share as the join compares it. Keep one row for each"
            )

    def _people(self, step: Node, position: int, name: str | None) -> set[int]:
        """Follow the person's column down, and return those that have the row's person or NULL.

        `name` is what the first private table calls its people.
        """
        if step["type"] in _PASSING:
            return self._people(step["children"][0], position, name)
        if step["type"] == "LOGICAL_PROJECTION":
            sources = [_unchanged(each) for each in step["expressions"]]
            if (source := sources[position]) is None:
                raise _not_on_the_person()
            below = self._people(step["children"][0], source, name)
            return {index for index, each in enumerate(sources) if each in below}
        if step["type"] == "LOGICAL_COMPARISON_JOIN":
            return self._people_of_join(step, position, name)
        stored = _columns(step)[position]
        if stored is None or stored.table in self._joining.public:
            raise _not_on_the_person()
        # A table's own column of that name is presumably its people. Every table has its own id.
        rival = name not in (None, "id", folded(stored.column)) and name in map(
            folded, step["names"]
        )
        if rival or self._owners.setdefault(stored.table, stored.column) != stored.column:
            raise _not_on_the_person()
        return {position}

    def _people_of_join(self, join: Node, position: int, name: str | None) -> set[int]:
        width = len(_columns(join["children"][0]))
        own = int(position >= width)
        if own and join["join_type"] != "INNER":
            raise _RefusedError(
                "a join that may leave a row without its person. Give --person the column of the "
                "table before LEFT JOIN"
            )
        offsets, sides = (0, width), ("left", "right")
        found = self._people(join["children"][own], position - offsets[own], name)
        people = {index + offsets[own] for index in found}
        other = join["children"][1 - own]
        if self._is_public(other):
            return people
        stored = _columns(join)[position]
        name = name or (folded(stored.column) if stored else None)
        for pair in _equalities(join):
            partner = _unchanged(pair[sides[1 - own]])
            if _unchanged(pair[sides[own]]) in found and partner is not None:
                partners = self._people(other, partner, name)
                is_shown = join["join_type"] not in ("SEMI", "ANTI")
                return people | {index + offsets[1 - own] for index in partners if is_shown}
        raise _not_on_the_person()


def _not_on_the_person() -> _RefusedError:
    return _RefusedError(
        "a join of private tables that is not on the person. Set the stored column that --person "
        "names equal to the other table's, in one type and with no collation. Or give --public "
        "for a table that holds nothing private"
    )


def _equalities(join: Node) -> list[Node]:
    """DuckDB 2 lists any further condition too, with no right side. That only filters pairs."""
    compared = (each for each in join["conditions"] if each["right"])
    return [each for each in compared if each["comparison"] == "COMPARE_EQUAL"]


def _without_ctes(step: Node, ctes: dict[int, Node]) -> Node:
    if step["type"] == "LOGICAL_CTE_REF":
        return ctes.get(step["cte_index"], step)
    if step["type"] == "LOGICAL_MATERIALIZED_CTE":
        defined, rest = step["children"]
        return _without_ctes(rest, ctes | {step["table_index"]: _without_ctes(defined, ctes)})
    return step | {"children": [_without_ctes(child, ctes) for child in step["children"]]}


def _table(scan: Node) -> Key | None:
    found = tuple(map((scan.get("function_data") or {}).get, ("catalog", "schema", "table")))
    return (found[0], found[1], found[2]) if all(found) else None  # type: ignore[return-value]


def _columns(step: Node) -> list[Stored | None]:
    """Trace each of a step's columns to a stored one. Other steps than these give no columns."""
    kind, inputs = step["type"], list(map(_columns, step["children"]))
    if kind == "LOGICAL_GET":
        table = _table(step)
        names = [dict(enumerate(step["names"])).get(e["index"]) for e in step["column_indexes"]]
        return [Stored(table, n, identifier(n)) if table and n else None for n in names] or [None]
    if kind == "LOGICAL_PROJECTION":
        return [_traced(each, inputs[0]) for each in step["expressions"]]
    if kind in _PASSING or step.get("join_type") in ("SEMI", "ANTI"):
        return inputs[0]
    if kind == "LOGICAL_COMPARISON_JOIN":
        return inputs[0] + inputs[1]
    return [None] * len(step.get("expr_types") or [None])


def _traced(expression: Node, inputs: list[Stored | None]) -> Stored | None:
    if expression["type"] == "BOUND_REF":
        return dict(enumerate(inputs)).get(expression["index"])
    parts = _operands(expression)
    if len(parts) != 1 or (stored := _traced(parts[0], inputs)) is None:
        return None
    if expression["type"] == "OPERATOR_CAST":
        target = expression["return_type"]["id"]
        is_plain = is_integer(target) or target in _PLAIN_TYPES
        return stored._replace(sql=f"TRY_CAST({stored.sql} AS {target})") if is_plain else None
    name = expression.get("name") or expression.get("qname", {}).get("path", [""])[-1]
    if expression["type"] == "BOUND_FUNCTION" and name in _NORMALISING:
        return stored._replace(sql=f"system.main.{name}({stored.sql})")
    return None


def _unchanged(expression: Node) -> int | None:
    """Find the input that an expression passes on. A cast between integers keeps ids apart."""
    if expression["type"] == "BOUND_REF":
        return int(expression["index"])
    if expression["type"] != "OPERATOR_CAST":
        return None
    (inner,) = _operands(expression)
    types = (each.get("return_type", {}).get("id", "") for each in (expression, inner))
    return _unchanged(inner) if all(map(is_integer, types)) else None


def _operands(expression: Node) -> list[Node]:
    return [each for each in children(expression) if "expression_class" in each]
