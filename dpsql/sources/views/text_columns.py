"""One odd value makes `load` read a column as text or fractions. A view must not depend on that.

This follows such columns through DuckDB's plan, where aliases, macros and implicit casts are
resolved. An operator's expressions refer to its inputs by position.
"""

import re

from dpsql.db.catalog import Connection
from dpsql.db.statements import readable
from dpsql.errors import DpsqlError
from dpsql.sources.views.passed_on import plan_of
from dpsql.sources.views.trees import Node, children, descendants, texts
from dpsql.sources.views.walk import Key

Columns = list[str | None]  # by position: the loaded column that it holds, if any

_ORDERS = re.compile(r"COMPARE_(LESS|GREATER|BETWEEN|NOT_BETWEEN).*|least|greatest|(arg_)?m(in|ax)")
_PASSES_ON = re.compile("CASE_EXPR|OPERATOR_(COALESCE|CAST|TRY)|least|greatest|first|any_value")
# Whole numbers that became DOUBLE stay so through these, and then divide or print otherwise.
_ARITHMETIC = re.compile(r"[-+*%]|abs|round|trunc")
_NEEDS_INTEGERS = re.compile("//|divide|hash|md5.*")
_LOADED_TYPES = ("VARCHAR", "DOUBLE")
_LOCAL_DATE = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d\d")
_NUMBER = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*")


def loaded_columns(connection: Connection, relation: str, view: str, typed: set[Key]) -> Columns:
    """Check the view. For each of its columns, the loaded one whose values it passes on."""
    plan = plan_of(connection, relation)
    return _Plan(view, typed).columns(plan) if plan else []


class _Plan:
    def __init__(self, view: str, typed: set[Key]) -> None:
        self._view, self._typed = view, typed
        self._ctes: dict[int, Columns] = {}

    def columns(self, step: Node) -> Columns:
        kind = step["type"].removeprefix("LOGICAL_")
        if kind == "GET":
            return self._scanned(step)
        if kind == "CTE_REF":
            return self._ctes.get(step["cte_index"], [None] * len(step["chunk_types"]))
        if kind.endswith("_CTE"):
            self._ctes[step["table_index"]] = self.columns(step["children"][0])
            return self.columns(step["children"][1])
        sides = [self.columns(child) for child in step["children"]]
        inputs = [column for side in sides for column in side]
        for pair in step.get("conditions", ()):  # each side of a join counts from its own start
            if "comparison" in pair and "right" in pair:
                operands = [pair["left"], pair["right"]]
                self._check(pair["comparison"], operands, list(map(self._held, operands, sides)))
        self._held({**step, "children": None, "conditions": None, "return_type": None}, inputs)
        made = [
            self._held(e, inputs)
            for e in step.get("groups", []) + step.get("expressions", [])
            if isinstance(e, dict)
        ]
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
        names = dict(enumerate(step["names"])) if table in self._typed else {}
        return [names.get(column["index"]) for column in step["column_indexes"]] or [None]

    def _held(self, node: Node, inputs: Columns, tried: bool = False) -> str | None:
        """Check an expression, and give the text column whose values it passes on."""
        kind, result = str(node.get("type")), (node.get("return_type") or {}).get("id")
        if kind == "BOUND_REF":
            return dict(enumerate(inputs)).get(node["index"]) if result in _LOADED_TYPES else None
        if kind in ("BOUND_FUNCTION", "BOUND_AGGREGATE"):
            kind = node.get("name") or node["qname"]["path"][-1]
        operands = [n for n in children(node) if "expression_class" in n or "then_expr" in n]
        held = [self._held(n, inputs, tried or kind == "OPERATOR_TRY") for n in operands]
        fractions = [name for name, n in zip(held, operands, strict=True) if name and _is_double(n)]
        if fractions and (result == "VARCHAR" or _NEEDS_INTEGERS.fullmatch(kind)):
            raise DpsqlError(
                f"The column {fractions[0]!r} was loaded as fractions, which a single row can "
                f"cause, and the view {self._view} would print or divide whole numbers otherwise. "
                f"Say in the view how to read each value, as in "
                f"TRY_CAST({readable(fractions[0])} AS BIGINT)."
            )
        if fractions:
            goes_on = (
                "then_expr" in node or _PASSES_ON.fullmatch(kind) or _ARITHMETIC.fullmatch(kind)
            )
            return fractions[0] if goes_on and _is_double(node) else None
        self._check(kind, operands, held)
        column = next(filter(None, held), None)
        may_raise = not (tried or any(n.get("try_cast") for n in (node, *children(node))))
        if column and kind == "OPERATOR_CAST" and result != "VARCHAR" and may_raise:
            is_number = re.search("INT|DECIMAL|FLOAT", str(result))
            fix = f"TRY_CAST({readable(column)} AS {'DOUBLE' if is_number else result})"
            raise self._refusal(column, f"casts it to {result}, which one value can stop", fix)
        passes = "then_expr" in node or (result == "VARCHAR" and _PASSES_ON.fullmatch(kind))
        return column if passes else None

    def _check(self, kind: str, operands: list[Node], held: Columns) -> None:
        column = next(filter(None, held), None)
        if not (column and _ORDERS.fullmatch(kind)) or any(map(_is_double, operands)):
            return
        others = operands[: held.index(column)] + operands[held.index(column) + 1 :]
        numbers = [text for other in others for text in texts(other) if _NUMBER.fullmatch(text)]
        if any(_LOCAL_DATE.match(text) for other in others for text in texts(other)):
            fix = f"try_strptime({readable(column)}, '%m/%d/%Y') >= '2020-01-31'"
            raise self._refusal(column, "orders dates as text, where the year comes last", fix)
        if numbers or any(n.get("type") == "BOUND_REF" for o in others for n in descendants(o)):
            fix = f"TRY_CAST({readable(column)} AS DOUBLE) >= {numbers[0] if numbers else '...'}"
            raise self._refusal(column, "orders it as text, where '10' is less than '6'", fix)

    def _refusal(self, column: str, use: str, fix: str) -> DpsqlError:
        return DpsqlError(
            f"The column {column!r} was loaded as text, which a single row can cause, and the view "
            f"{self._view} {use}. Say in the view how to read each value, as in {fix}."
        )


def _is_double(node: Node) -> bool:
    return (node.get("then_expr", node).get("return_type") or {}).get("id") == "DOUBLE"
