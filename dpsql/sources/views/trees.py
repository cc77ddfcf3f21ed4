"""DuckDB's own parse trees and plans, as JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dpsql.db.catalog import Connection, scalar
from dpsql.db.statements import literal
from dpsql.errors import DpsqlError

Node = dict[str, Any]

_NAME = r'(?:"[^"]*"|[^"])*?'  # with any column names; quotes may hide an AS


def parse(connection: Connection, sql: str) -> Node | None:
    """The query in a SELECT or a CREATE VIEW."""
    query = literal(re.sub(rf"^CREATE {_NAME} AS ", "", sql))
    found = json.loads(scalar(connection, f"SELECT system.json_serialize_sql({query})"))
    return found["statements"][0]["node"] if found.get("statements") else None


def sql_of(connection: Connection, query: Node) -> str:
    tree = literal(json.dumps({"statements": [{"node": query}]}))
    return scalar(connection, f"SELECT system.json_deserialize_sql({tree})")


def plan_of(connection: Connection, relation: str) -> Node | None:
    """A join to a CSV file or a DataFrame has none, and needs --trust-view anyway."""
    query = f"SELECT system.json_serialize_plan({literal(f'FROM {relation}')}, optimize := false)"
    with suppress(json.JSONDecodeError):  # DuckDB writes a BIGNUM constant's bytes unescaped.
        return next(iter(json.loads(scalar(connection, query)).get("plans") or ()), None)
    return None


def collation_of(connection: Connection, relation: str, column: str) -> str:
    """Only a plan shows a collation. That of an empty result exists even for a DataFrame."""
    query = literal(f"SELECT {column} FROM {relation} LIMIT 0")
    found = scalar(connection, f"SELECT system.json_serialize_plan({query}, optimize := true)")
    match json.loads(found):
        case {"plans": [{"return_types": [kind]}]}:
            own = (kind.get("type_info") or {}).get("collation", "")
            if not own and any(part.get("collation") for part in descendants(kind)):
                raise DpsqlError(
                    f"A part of the ids in {column} has a collation, which a copy would lose. "
                    "Give that part as plain text, as in decode(encode(lower(x)))."
                )
            return own
    raise DpsqlError(
        f"Cannot tell which spellings in {column} are one id without DuckDB's optimiser. "
        "Run: PRAGMA enable_optimizer; RESET disabled_optimizers"
    )


def evaluate(connection: Connection, constant: Node) -> Any:
    query = {**(parse(connection, "SELECT 1") or {}), "select_list": [constant]}
    return scalar(connection, sql_of(connection, query))


def children(tree: Any) -> list[Node]:
    values = tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ()
    return [
        n for value in values for n in ([value] if isinstance(value, dict) else children(value))
    ]


def descendants(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from descendants(child)


def replaced(tree: Any, changes: dict[int, Node]) -> Any:
    """Copy a tree, with other nodes in place of those whose `id` is in `changes`."""
    if isinstance(tree, dict):
        return changes.get(id(tree)) or {key: replaced(tree[key], changes) for key in tree}
    return [replaced(each, changes) for each in tree] if isinstance(tree, list) else tree


def arguments(call: Node, gives_rows: bool = False) -> list[tuple[str, Node]]:
    """A parsed call's arguments, each with its name or ''. DuckDB 2 wraps them."""
    found = []
    for argument in call.get("arguments") or call.get("children") or ():
        value = argument.get("expression", argument)
        name = argument.get("name") or value["alias"]
        if gives_rows and value["type"] == "COMPARE_EQUAL" and "column_names" in value["left"]:
            name, value = value["left"]["column_names"][-1], value["right"]
        found.append((name.lower(), value))
    return found


def cast_type(cast: Node) -> Node:
    """Give the type of a parsed cast. DuckDB 1.5 keeps it under the second key."""
    return cast.get("type_expr") or cast["cast_type"]


def cast_type_name(cast: Node) -> str:
    target = cast_type(cast)
    return str(target.get("type_name") or target.get("id", "")).upper()


def names_in(node: Node) -> list[str]:
    """In `rowid.mod(2)`, the column is parsed as the function's schema."""
    return [*node.get("column_names", ()), node.get("catalog", ""), node.get("schema", "")]


def named_by(node: Node) -> set[str]:
    """Give the column that this node itself refers to, even as `x` in `x.upper()`, if any."""
    is_dot_call = node.get("schema", "") not in ("", "main")
    names = [node["schema"]] if is_dot_call else node.get("column_names", [])[-1:]
    return set(map(str.lower, names))


def referenced_names(node: Node) -> set[str]:
    """List the last part of every column reference in a tree, in lower case."""
    return {parts[-1].lower() for each in descendants(node) if (parts := each.get("column_names"))}


def texts(node: Node) -> list[str]:
    """The constants in a tree that are held as text."""
    held = (inner.get("text", inner.get("value")) for inner in descendants(node))
    return [text for text in held if isinstance(text, str)]
