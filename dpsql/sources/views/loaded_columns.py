"""Following the columns that `load` typed from text through a view's plan.

In DuckDB's plan, aliases, macros and implicit casts are resolved, and an operator's expressions
refer to its inputs by position. `type_rules` judges each use of such a column.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial

from dpsql.db.catalog import Connection, scalar
from dpsql.db.statements import identifier, statement
from dpsql.errors import DpsqlError
from dpsql.sources.columns import coordinate_columns
from dpsql.sources.views import type_rules
from dpsql.sources.views.added_columns import shifting_names
from dpsql.sources.views.frames import frame_doubts
from dpsql.sources.views.hidden_columns import hiding_calls
from dpsql.sources.views.labels import label_doubts
from dpsql.sources.views.readers import files_doubt
from dpsql.sources.views.trees import Node, children, plan_of
from dpsql.sources.views.tried import unlisted_beside_try
from dpsql.sources.views.type_rules import Loaded, Operand
from dpsql.sources.views.walk import Key, Walk

Columns = list[Loaded | None]  # by position; None where the type does not depend on the rows


def doubts_from_the_data(connection: Connection, walk: Walk, view: str) -> Iterator[str]:
    """Find what one row or file could change beneath a view: a type, or which columns exist."""
    uses = list(filter(None, (files_doubt(connection, each) for each in walk.readings)))
    uses += unlisted_beside_try(walk)
    # A collation adds steps to the plan, and applies to text but not to an ENUM or a number.
    if walk.definitions and scalar(connection, "SELECT current_setting('default_collation')"):
        uses.append("a default collation (run RESET default_collation, and write COLLATE)")
    if walk.definitions:
        shadowing = connection.execute(statement("views/replacing_types")).fetchall()
        uses += [
            f"a database whose type {name} has a built-in type's name" for (name,) in shadowing
        ]
    uses += frame_doubts(connection, walk)
    uses += label_doubts(walk)
    for table, origin in walk.origins.items():
        if not origin.typed_text:
            continue
        uses += [f"{use} in a way that tells a loaded column's type" for use in walk.type_uses]
        if not (uses or walk.doubts):
            uses += hiding_calls(walk)
        uses += [
            f"{use}, though a row can add a column to {table[2]}"
            for use in shifting_names(walk, table)
        ]
    return (f"the view {view} uses {use}" for use in uses)


def loaded_columns(
    connection: Connection, relation: str, view: str, typed: set[Key], trusted: bool
) -> list[tuple[str, ...]]:
    """Check the view. For each of its columns, name the loaded ones that it takes its type from."""
    try:
        with suppress(RecursionError):
            if plan := plan_of(connection, relation):
                columns = _Plan(connection, typed).columns(plan)
                return [each.columns if each else () for each in columns]
    except type_rules.UnsafeUseError as use:
        raise DpsqlError(use.message(view)) from None
    if trusted:
        return []
    raise DpsqlError(f"How {view} reads its loaded columns cannot be examined. Simplify the view.")


def marked_coordinates(connection: Connection, table: tuple[str | None, ...]) -> set[str]:
    """Find the columns that `load` read as coordinates, under the names that they have now."""
    marked = connection.execute(statement("views/coordinates"), table).fetchall()
    return {name for (name,) in marked}


class _Plan:
    def __init__(self, connection: Connection, typed: set[Key]) -> None:
        self._connection, self._typed = connection, typed
        self._ctes: dict[int, Columns] = {}

    def columns(self, step: Node) -> Columns:
        kind = step["type"].removeprefix("LOGICAL_")
        if kind == "GET" and not step["children"]:
            return self._scanned(step)
        if kind == "CTE_REF":
            return self._ctes.get(step["cte_index"], [None] * len(step["chunk_types"]))
        if kind.endswith("_CTE"):
            self._ctes[step["table_index"]] = self.columns(step["children"][0])
            return self.columns(step["children"][1])
        sides = [self.columns(child) for child in step["children"]]
        inputs = [column for side in sides for column in side]
        for pair in step.get("conditions", ()):  # each side of a join counts from its own start
            if "comparison" in pair and pair.get("right"):
                operands = map(_operand, (pair["left"], pair["right"]), sides)
                type_rules.check_comparison(pair["comparison"], list(operands))
            elif pair.get("left"):  # Any other condition is one expression, over both sides.
                _operand(pair["left"], inputs)
        expressions = [*step.get("groups", ()), *step.get("expressions", ())]
        made = [_operand(each, inputs).loaded for each in expressions if isinstance(each, dict)]
        if kind in ("PROJECTION", "AGGREGATE_AND_GROUP_BY"):
            return made
        if kind in ("UNION", "EXCEPT", "INTERSECT"):
            return [next(filter(None, column), None) for column in zip(*sides, strict=False)]
        if step.get("join_type") in ("MARK", "SEMI", "ANTI"):
            return sides[0] + [None] * (step["join_type"] == "MARK")
        if kind in ("WINDOW", "UNNEST"):
            return inputs + made
        return [None] * len(step["expr_types"]) if kind == "EXPRESSION_GET" else inputs

    def _scanned(self, step: Node) -> Columns:
        table = tuple(map((step.get("function_data") or {}).get, ("catalog", "schema", "table")))
        loaded = {}
        if table in self._typed:
            marked = marked_coordinates(self._connection, table)
            coordinates = coordinate_columns(step["names"]) | marked
            for index, name in enumerate(step["names"]):
                extent = cache(partial(self._extent, identifier(*table), identifier(name)))
                kind = step["returned_types"][index]["id"]
                if kind in ("BIGINT", "DOUBLE", "VARCHAR"):
                    loaded[index] = Loaded((name,), kind, extent, name in coordinates)
        return [loaded.get(column["index"]) for column in step["column_indexes"]] or [None]

    def _extent(self, table: str, column: str) -> tuple[float, float]:
        """Like a column's type, this tells only whether a view is refused, before any charge."""
        finite = f"FILTER (isfinite({column}))"
        query = f"SELECT min({column}) {finite}, max({column}) {finite} FROM {table}"
        ((least, most),) = self._connection.execute(query).fetchall()
        return least or 0, most or 0


def _operand(node: Node, inputs: Columns, tried: bool = False) -> Operand:
    """Check an expression from its leaves up. `tried` tells whether it is within TRY()."""
    if node["type"] == "BOUND_REF":
        return Operand(node, dict(enumerate(inputs)).get(node["index"]))
    if node["expression_class"] == "BOUND_LAMBDA":  # what it uses are operands of its function too
        return Operand(node, None)
    parts = [each for each in children(node) if "expression_class" in each]
    for branch in node.get("case_checks", ()):
        _operand(branch["when_expr"], inputs, tried)
        parts.append(branch["then_expr"])
    tried |= node["type"] == "OPERATOR_TRY"
    operands = [_operand(part, inputs, tried) for part in parts]
    return Operand(node, type_rules.result_of(node, operands, tried), tuple(operands))
