"""Which uses of a loaded column mean the same whatever the other rows are.

`load` makes a column of text BIGINT, DOUBLE or VARCHAR, and one row can change which. The claim:
if a view is accepted both with that row and without it, every other row gives the same result.
So a use is accepted under two types only if they agree on it, for each value that both can hold.

| Use | BIGINT | DOUBLE | VARCHAR |
|---|---|---|---|
| passing on, IS NULL, TRY_CAST to DOUBLE | yes | yes | yes |
| comparing with numbers; a cast to an integer or a boolean | yes | yes | no |
| comparing with text, or choosing between it and text | if that is like '7' | the same | yes |
| ordering by text like '7', or by another column | yes | yes | no |
| `+`, `-`, `*`, `%`, abs, round, and choosing among numbers | if exact | yes | no |
| a cast to DECIMAL | if exact | yes | no |
| `//` and other functions of integers | yes | no | no |
| a cast to text | yes | no | yes |
| functions of text; TRY_CAST to a date or time | no | no | yes |
| anything else | no | yes | no |

DOUBLE takes the last row, since DuckDB drops a cast of DOUBLE to DOUBLE from the plan: there, the
safe TRY_CAST(x AS DOUBLE) cannot be told from x.
"""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product, starmap
from typing import Any, NamedTuple

from dpsql.db.names import readable
from dpsql.sources.views.trees import Node

_EXACT = 2**53  # whole numbers below it are the same as BIGINT and as DOUBLE
_SHORT_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_ORDERINGS = re.compile("COMPARE_(LESS|GREATER|BETWEEN|NOT_BETWEEN).*")
_CHOICES = ("CASE_EXPR", "OPERATOR_COALESCE", "OPERATOR_TRY", "least", "greatest")
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_KEEPS_TYPE = (*_ARITHMETIC, "%", "mod", "abs", "round", "trunc")
_OF_INTEGERS = ("//", "divide", "make_date", "epoch_ms")
_OF_TEXT = re.compile(
    r"[lu]case|lower|upper|[lr]?trim|[lr]pad|substr(ing)?|left|right|len(gth)?|strlen|replace|md5"
    r"|concat(_ws)?|\|\||contains|(starts|ends)_with|\^@|prefix|suffix|instr|strpos|position"
    r"|!?~~[~*]?|regexp_\w+|split(_part)?|str(ing)?_split|strip_accents|(try_)?strptime"
    r"|array_(slice|extract)|\w*like_escape|json_extract\w*|->>?|char(acter)?_length|reverse"
    r"|sha1|sha256|translate|levenshtein"
)
_TIMES = re.compile("DATE|TIME.*")
_LOCAL_DATE = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d\d")
_NUMBER = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*")
_FIXES = {
    "BIGINT": "TRY_CAST({} AS DOUBLE) for a number, TRY_CAST({} AS DOUBLE)::BIGINT for an "
    "integer, or ({} || '') for text",
    "DOUBLE": "floor({})::BIGINT for a whole number, or printf('%.2f', {}) for text",
    "VARCHAR": "TRY_CAST({} AS DOUBLE) for a number, TRY_CAST({} AS TIMESTAMP) for a time, or "
    "({} || '') for text",
}
_TYPE_WORDS = {"BIGINT": "whole numbers", "DOUBLE": "fractions", "VARCHAR": "text"}


@dataclass(frozen=True)
class Loaded:
    """A value whose type is that of some loaded columns."""

    columns: tuple[str, ...]
    type: str
    extent: Callable[[], tuple[float, float]]  # the least and the greatest that a number can be
    is_coordinate: bool = False  # as a DOUBLE it takes any spelling, such as 007


class Operand(NamedTuple):
    node: Node
    loaded: Loaded | None
    parts: tuple["Operand", ...] = ()

    @property
    def type(self) -> str:
        described = self.node.get("return_type") or self.node.get("value", {}).get("type", {})
        return described.get("id", "BOOLEAN")  # some versions give a comparison no type

    @property
    def uncast(self) -> "Operand":
        return self.parts[0] if self.node["type"] == "OPERATOR_CAST" else self

    @property
    def constant(self) -> Any:
        """A literal's value. That of a DECIMAL lacks its point."""
        node = self.uncast.node
        return node["value"].get("value") if node["type"] == "VALUE_CONSTANT" else None


class UnsafeUseError(Exception):
    def __init__(self, loaded: Loaded | None, use: str, fix: str = "") -> None:
        self._loaded, self._use, self._fix = loaded, use, fix

    def message(self, view: str) -> str:
        if self._loaded is None:
            return f"The view {view} {self._use}."
        column, kind = self._loaded.columns[0], self._loaded.type
        return (
            f"The column {column!r} was loaded as {_TYPE_WORDS[kind]}, which a single row can "
            f"change, and the view {view} {self._use}. Say in the view how to read each value, "
            f"as in {(self._fix or _FIXES[kind]).replace('{}', readable(column))}."
        )


def passes_type_on(function: str) -> bool:
    """Tell whether a scalar function may give a result of its loaded operand's type."""
    return function in _CHOICES or function in _KEEPS_TYPE


def is_computed_null(node: Node) -> bool:
    """A literal NULL has no type. A computed one keeps its operands' type, but not the operands."""
    value = node["value"] if node.get("type") == "VALUE_CONSTANT" else {}
    return value.get("is_null", False) and value["type"]["id"] != "NULL"


def result_of(node: Node, operands: list[Operand], tried: bool) -> Loaded | None:
    """Check one step of an expression, and tell whether its type still depends on the rows."""
    kind, result = node["type"], Operand(node, None).type
    if is_computed_null(node):
        raise UnsafeUseError(None, "computes a value that is always NULL. Write a plain NULL")
    if kind == "BOUND_FUNCTION":
        kind = node.get("name") or node["qname"]["path"][-1]
    loaded = next((each.loaded for each in operands if each.loaded), None)
    needs_trust = node["expression_class"] in ("BOUND_AGGREGATE", "BOUND_WINDOW")
    if loaded is None or needs_trust or kind == "unpivot_list" or kind.startswith("OPERATOR_IS_"):
        return None
    if kind.startswith("COMPARE_"):
        check_comparison(kind, operands)
        return None
    if kind == "OPERATOR_CAST":
        return _cast(loaded, operands[0].type, node, tried or _is_try_cast(node))
    if loaded.type == "VARCHAR":
        return _of_text(kind, loaded, operands)
    if passes_type_on(kind):
        return _of_numbers(kind, loaded, operands, result)
    for each in filter(None, (operand.loaded for operand in operands)):
        if each.type == "BIGINT":
            accepted = kind in _OF_INTEGERS
        else:
            is_taken = kind in _OF_INTEGERS or _OF_TEXT.fullmatch(kind)
            accepted = each.type == "DOUBLE" and not is_taken
        if not accepted:
            raise _unknown_use(each, kind)
    return None


def _unknown_use(loaded: Loaded, function: str) -> UnsafeUseError:
    inside = " (for a lambda, read it first in a subquery)" if function.startswith("list_") else ""
    return UnsafeUseError(loaded, f"gives it to {function}, which may tell types apart{inside}")


def check_comparison(kind: str, operands: list[Operand]) -> None:
    for index, (_, loaded, _) in enumerate(operands):
        if loaded is None:
            continue
        others = operands[:index] + operands[index + 1 :]
        _check_same_kind(loaded, others)
        if loaded.type == "VARCHAR" and _ORDERINGS.fullmatch(kind):
            _check_order_of_text(loaded, others)
        elif loaded.type != "VARCHAR" and not all(map(_is_short_constant, others)):
            rounds = loaded.type == "DOUBLE" and not _is_small(operands[index])
            # All of an IN list takes the type of this one member.
            rounds |= index > 0 and len(others) > 1 and not all(map(_is_small, operands))
            if rounds or operands[index].type == "DECIMAL":
                raise UnsafeUseError(loaded, "compares it in more digits than a fraction has")


def _check_same_kind(loaded: Loaded, others: list[Operand]) -> None:
    """Text and a number meet through a cast that depends on the column's type."""
    if loaded.type == "VARCHAR" and loaded.is_coordinate:
        raise UnsafeUseError(loaded, "compares it as text, where '007' is not '7'")
    for other in others:
        types = {other.type, other.uncast.type}
        converted = "VARCHAR" in types and types - {"VARCHAR", "NULL"}
        if converted and not _is_try_cast(other.node) and not _is_short_constant(other):
            fix = "{} = 2.5, with no quotes around a number" if loaded.type == "DOUBLE" else ""
            raise UnsafeUseError(loaded, "mixes it with a value of another type", fix)


def _check_order_of_text(loaded: Loaded, others: list[Operand]) -> None:
    texts = [other.constant for other in others if isinstance(other.constant, str)]
    if any(map(_LOCAL_DATE.match, texts)):
        fix = "try_strptime({}, '%m/%d/%Y') >= '2020-01-31'"
        raise UnsafeUseError(loaded, "orders dates as text, where the year comes last", fix)
    if any(map(_NUMBER.fullmatch, texts)) or any(other.loaded for other in others):
        raise UnsafeUseError(loaded, "orders it as text, where '10' is less than '6'")


def _cast(loaded: Loaded, source: str, node: Node, tried: bool) -> Loaded | None:
    target = Operand(node, None).type
    is_exact = "INT" in target and target != "INTERVAL"
    if target == "DECIMAL" and loaded.type == "BIGINT":  # From DOUBLE, the scaled value is rounded.
        scale = 10 ** node["return_type"]["type_info"]["scale"]
        is_exact = max(map(abs, loaded.extent())) * scale < _EXACT
    if loaded.type == "VARCHAR":
        if tried and (target == "DOUBLE" or _TIMES.fullmatch(target)):
            return None
        fix = f"TRY_CAST({{}} AS {target})" if _TIMES.fullmatch(target) else ""
        raise UnsafeUseError(loaded, f"casts it to {target}, which may fail or round", fix)
    if loaded.type == "DOUBLE":
        # Any other column stays text rather than round a long integer.
        if is_exact and loaded.is_coordinate and not max(map(abs, loaded.extent())) < _EXACT:
            raise UnsafeUseError(loaded, f"casts it to {target}, though it may have been rounded")
        if target != "VARCHAR" and not _TIMES.fullmatch(target):
            return None
    elif source != "DECIMAL" and is_exact:
        return loaded  # the cast may be implicit, and then DOUBLE would not have it
    elif source != "DECIMAL" and target in ("DOUBLE", "VARCHAR", "BOOLEAN"):
        return None
    raise UnsafeUseError(loaded, f"casts it to {target}, which treats types differently")


def _of_text(kind: str, loaded: Loaded, operands: list[Operand]) -> Loaded | None:
    if kind in _CHOICES and kind not in ("least", "greatest"):
        _check_same_kind(loaded, [each for each in operands if not each.loaded])
        return _merged(operands)
    if not _OF_TEXT.fullmatch(kind) or any(e.loaded and e.type != "VARCHAR" for e in operands):
        raise _unknown_use(loaded, kind)
    return None


def _of_numbers(kind: str, loaded: Loaded, operands: list[Operand], result: str) -> Loaded:
    """BIGINT agrees with DOUBLE while every value is a whole number that both hold, and not −0."""
    _check_same_kind(loaded, [each for each in operands if not each.loaded])
    if loaded.type == "DOUBLE":
        # If one row made both columns text, the choice would no longer round the whole numbers.
        for each in (e.uncast for e in operands if kind in _CHOICES and not _is_try_cast(e.node)):
            if each.loaded and each.loaded.type == "BIGINT" and not _is_small(each):
                raise UnsafeUseError(each.loaded, "mixes it with fractions, which rounds it")
        return _merged(operands)
    least, most = _extent(kind, operands)
    if result == "DECIMAL" or not -_EXACT < least <= most < _EXACT:
        raise UnsafeUseError(loaded, f"gives it to {kind}, whose result may round as a fraction")
    return replace(_merged(operands), extent=lambda: (least, most))


def _extent(kind: str, operands: list[Operand]) -> tuple[float, float]:
    """Bound a step's result by interval arithmetic. What may give −0 or NaN is unbounded."""
    unbounded, ranges = (-math.inf, math.inf), []
    for each in operands:
        if each.loaded:
            ranges.append(each.loaded.extent())
        elif _is_short_constant(each) and each.uncast.type != "DECIMAL":
            ranges.append((float(each.constant),) * 2)
        elif each.uncast.type != "NULL":
            return unbounded
    lows, highs = zip(*ranges, strict=True)
    if kind in _CHOICES or (kind in ("round", "trunc") and len(ranges) == 1):
        return min(lows), max(highs)
    if kind == "abs":
        return 0, max(-lows[0], highs[0])
    if len(ranges) != 2 or (kind == "*" and min(lows) < 0 and max(lows) <= 0):
        return unbounded
    if kind in _ARITHMETIC:
        corners = list(starmap(_ARITHMETIC[kind], product(*ranges)))
        largest = max(map(abs, lows + highs))
        return (min(corners), max(corners)) if largest < _EXACT else unbounded
    is_remainder = kind in ("%", "mod") and lows[0] >= 0 and lows[1] > 0 and max(highs) < _EXACT
    return (0, highs[1]) if is_remainder else unbounded


def _merged(operands: list[Operand]) -> Loaded:
    found = [each.loaded for each in operands if each.loaded]
    columns = tuple(column for each in found for column in each.columns)
    return replace(found[0], columns=columns, is_coordinate=any(e.is_coordinate for e in found))


def _is_small(operand: Operand) -> bool:
    if operand.loaded:
        return max(map(abs, operand.loaded.extent())) < _EXACT
    return operand.type == "DOUBLE" or _is_short_constant(operand)


def _is_short_constant(operand: Operand) -> bool:
    """Whether it is a literal that every type reads alike: text must spell a whole number."""
    if operand.uncast.type == "DOUBLE":
        return isinstance(operand.constant, float)
    return bool(_SHORT_WHOLE_NUMBER.fullmatch(str(operand.constant)))


def _is_try_cast(node: Node) -> bool:
    return bool((node.get("function_data") or node).get("try_cast"))
