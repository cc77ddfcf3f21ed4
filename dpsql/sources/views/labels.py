"""Keeping a view from depending on an ENUM's labels, which may come from the rows.

One new label changes the others' codes and order, and which texts can be cast to the type. So a
view may only do with an ENUM what DuckDB does by reading it as text.
"""

import re
from collections.abc import Iterator
from typing import Any

from dpsql.db.names import readable
from dpsql.db.statements import identifier, statement
from dpsql.sources.views.guarded_columns import (
    Guard,
    advice_on_names,
    has_unlisted_use,
    is_comparison_with,
    operands,
)
from dpsql.sources.views.trees import Node, arguments, cast_type, descendants, texts
from dpsql.sources.views.walk import Walk

_TEXT = ("VARCHAR", "TEXT", "STRING")
_OF_TEXT = re.compile(
    r"lower|upper|[lr]?trim|substr(ing)?|left|right|length|replace|split_part|(starts|ends)_with"
    r"|!?~~\*?|\|\||concat(_ws)?|regexp_(matches|replace|extract|full_match)"
)
_EQUALITY = re.compile("COMPARE_((NOT)?EQUAL|(NOT_)?DISTINCT_FROM)")
_CHOICES = ("OPERATOR_COALESCE", "CASE_EXPR")
_TYPE_NAMES = ("type_name", "name")  # DuckDB 1.5 uses the second.
_TYPING_OPTIONS = {"columns", "hive_types", "schema"}
_TYPES_JSON = re.compile(r"(from_json|json_transform)(_strict)?", re.IGNORECASE)


def label_doubts(walk: Walk) -> Iterator[str]:
    for name in map(readable, _misused_enums(walk)):
        yield (
            f"{name} other than as text, though one row may change an ENUM's labels and their "
            f"order ({advice_on_names(walk)}write {name}::VARCHAR wherever it is used)"
        )
    for name in _named_enums(walk):
        yield (
            f"a cast to the type {name}, whose labels may come from the rows (leave the value as "
            "text)"
        )


def _misused_enums(walk: Walk) -> Iterator[str]:
    for table in sorted(walk.tables) if walk.definitions else ():
        rows = walk.connection.sql(f"FROM {identifier(*table)}")
        for name, kind in zip(rows.columns, rows.types, strict=True):
            guard = (
                Guard(_TEXT, _reads_as_text, may_be_joined=True)
                if kind.id == "enum"
                else Guard(_TEXT)
            )
            if "ENUM(" in str(kind) and has_unlisted_use(walk, name, guard):
                yield name


def _reads_as_text(node: Node, constants: list[Any]) -> bool:
    function = node.get("function_name", "") if node.get("schema") in ("", "main") else ""
    if _EQUALITY.fullmatch(node["type"]) or _OF_TEXT.fullmatch(function):
        return True
    if not constants or not all(isinstance(each, str) for each in constants):
        return False
    if node["type"] in _CHOICES:  # A text as the last choice makes text of the result.
        return list(operands(node))[-1]["class"] == "CONSTANT"
    return is_comparison_with(node, constants)


def _named_enums(walk: Walk) -> Iterator[str]:
    """Name each ENUM type that the view casts to, as in TRY_CAST(x AS station) or in a reader."""
    targets = [cast_type(node) for node in walk.expressions if node["class"] == "CAST"]
    parts = (part for target in targets for part in descendants(target))
    names = {str(part.get(key)).lower() for part in parts for key in _TYPE_NAMES}
    spelled = list(_types_given_as_text(walk))
    types = statement("views/own_types")
    for own in walk.connection.execute(types).fetchall() if names or spelled else ():
        name, query = own[-1].lower(), f"SELECT NULL::{identifier(*own)}"
        word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        # Escapes and quotes give a name other spellings, so with those any text may be it.
        is_named = name in names or any(
            text is None or "\\" in text or '"' in name or word.search(text) for text in spelled
        )
        if is_named and "ENUM(" in str(walk.connection.sql(query).types):
            yield own[-1]


def _types_given_as_text(walk: Walk) -> Iterator[str | None]:
    """Give the arguments that spell types, and None for a computed one, which may spell any."""
    if walk.type_uses:  # A macro's typed parameter, for one, can name any type.
        yield None
    for reading in walk.readings:
        for types in map(reading.options.get, _TYPING_OPTIONS & reading.options.keys()):
            yield from map(str, types.values()) if isinstance(types, dict) else [None]
    for node in walk.expressions:
        if _TYPES_JSON.fullmatch(node.get("function_name", "")):
            structure = arguments(node)[-1][1]
            yield " ".join(texts(structure)) if structure["class"] == "CONSTANT" else None
