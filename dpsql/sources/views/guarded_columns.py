"""Columns whose type may follow from all the rows, and which a view may use only in listed ways.

A DataFrame's plan cannot be read, so such a column is followed by its name. That is complete
because its value reaches another name only by being selected alone: every other expression that
has it as an operand is either listed as harmless, and gives a type of its own, or is refused.
"""

import re
from collections.abc import Callable, Iterator, Set
from typing import Any, NamedTuple

from dpsql.sources.views.trees import Node, cast_type_name, children, evaluate
from dpsql.sources.views.walk import Walk

# DuckDB adds this to a name that is taken.
_REPEAT_SUFFIX = re.compile(r"([_:]|(?<=unnamed_subquery))\d+$", re.IGNORECASE)
_TESTS_FOR_NULL = ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL")


class Guard(NamedTuple):
    """The harmless uses of a column, beside selecting it and testing it for NULL."""

    casts: tuple[str, ...]  # It may be cast to these types.
    # Given an expression and the values of its constant operands, this tells if it is harmless.
    allows: Callable[[Node, list[Any]], bool] = lambda node, constants: False
    may_be_joined: bool = False  # It may be in a join's USING.


def has_unlisted_use(walk: Walk, column: str, guard: Guard) -> bool:
    """Tell whether a view uses a column, or a row that holds it, in any other way."""
    return (
        bool(walk.renamings)
        or _misuses(walk, guard, {column.lower()}, set())
        or _misuses(walk, Guard(guard.casts), set(), walk.row_names)
    )


def advice_on_names(walk: Walk) -> str:
    return f"name each column in place of {walk.renamings[0]}, and " if walk.renamings else ""


def is_comparison_with(node: Node, constants: list[Any]) -> bool:
    """Tell whether a node compares one value with these constants, and with nothing else."""
    return node["type"].startswith("COMPARE_") and len(list(operands(node))) == len(constants) + 1


def operands(node: Node) -> Iterator[Node]:
    """Arguments and the branches of CASE are wrapped in nodes that are no expressions."""
    for child in children(node):
        yield from [child] if "class" in child else operands(child)


def _misuses(walk: Walk, guard: Guard, columns: set[str], rows: set[str]) -> bool:
    names = _with_aliases(walk, columns, rows)
    if not guard.may_be_joined and any(_is_among(name, names) for name in walk.joined_on):
        return True
    for node in walk.expressions:
        if _is_among(node.get("relation_name", ""), names):
            return True  # `x.*` gives a struct's fields names that are not followed.
        if _names_one([node.get("catalog", ""), node.get("schema", "")], names, rows):
            return True  # In `x.hash()`, the column is parsed as the function's schema.
        is_cast = node["class"] == "CAST" and cast_type_name(node) in guard.casts
        if is_cast or node["type"] in _TESTS_FOR_NULL:
            continue
        parts = list(operands(node))
        if any(part["class"] == "STAR" for part in parts):
            return True
        if any(_names_one(part.get("column_names", []), names, rows) for part in parts):
            constants = [part for part in parts if part["class"] == "CONSTANT"]
            if not guard.allows(node, [evaluate(walk.connection, each) for each in constants]):
                return True
    return False


def _with_aliases(walk: Walk, names: set[str], rows: set[str]) -> set[str]:
    """Add every name that these are selected under, at any depth."""
    given = {
        (node["alias"] or node["column_names"][-1]).lower()
        for node in walk.expressions
        if _names_one(node.get("column_names", []), names, rows)
    }
    return names if given <= names else _with_aliases(walk, names | given, rows)


def _names_one(parts: list[str], columns: Set[str], rows: Set[str]) -> bool:
    """Tell whether a dotted name is one of these columns, a field of one, or a whole row."""
    is_row = bool(parts) and _is_among(parts[-1], rows)
    return is_row or any(_is_among(part, columns) for part in parts)


def _is_among(name: str, names: Set[str]) -> bool:
    shorter = _REPEAT_SUFFIX.sub("", name)
    return name.lower() in names or (shorter != name and _is_among(shorter, names))
