"""Finding the columns that a view's plan does not show.

DuckDB binds `x + NULL` to a NULL constant of x's type, whatever computes that NULL. Other calls may
fold the constant further, as in `coalesce(x + NULL, 7) // 2`, until the plan has no trace of it.
An output column is not folded further, so each subexpression is also bound as an output of its own
SELECT, with macros expanded. What cannot be bound in that way is refused.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from dpsql.db.catalog import Connection, scalar
from dpsql.db.statements import identifier, literal
from dpsql.sources.views import trees
from dpsql.sources.views.trees import Node, arguments, children, descendants, replaced
from dpsql.sources.views.type_rules import is_computed_null
from dpsql.sources.views.walk import Relation, Walk

_TAKES_A_LAMBDA = re.compile("(list_|array_)?(transform|apply|filter|reduce)", re.IGNORECASE)
_NOT_COMPUTED = ("VALUE_CONSTANT", "COLUMN_REF", "STAR", "TYPE", "OPERATOR_UNPACK")


class _DoubtError(Exception):
    pass


def hiding_calls(walk: Walk) -> Iterator[str]:
    try:
        for home, query in walk.queries:
            with _names_as_in(walk.connection, home):
                _check_selects(walk, query, [])
    except _DoubtError as doubt:
        yield str(doubt)


@contextmanager
def _names_as_in(connection: Connection, view: Relation) -> Iterator[None]:
    """A stored view looks for names in its own schema first."""
    path = scalar(connection, "SELECT current_setting('search_path')")
    own = [identifier(view.database, each) for each in (view.schema, "main")]
    schemas = filter(None, [path] if view.database == "temp" else [*own, path])
    connection.execute(f"SET search_path = {literal(','.join(schemas))}")
    try:
        yield
    finally:  # Without the reset, a schema in `path` would be sought in the view's database.
        connection.execute(f"RESET search_path; SET search_path = {literal(path)}")


def _check_selects(walk: Walk, node: Node, ctes: list[Node]) -> None:
    for cte in node.get("cte_map", {}).get("map", ()):
        _check_selects(walk, cte["value"], ctes)
        ctes = [*ctes, cte]
    if node.get("type") == "TABLE_FUNCTION" and (body := _expanded(walk, node["function"], True)):
        _check_selects(walk, body, ctes)
    if node.get("type") == "SELECT_NODE":
        outputs = [*node["select_list"], *_parts(walk, [node["select_list"], node["where_clause"]])]
        _probe(walk, {**node, "select_list": outputs, "modifiers": []}, ctes)
    if node.get("type") == "JOIN" and (outputs := list(_parts(walk, [node["condition"]]))):
        select = trees.parse(walk.connection, "SELECT 1") or {}
        both_sides = {**node, "join_type": "INNER", "alias": ""}  # A semi join shows only one.
        _probe(walk, {**select, "select_list": outputs, "from_table": both_sides}, ctes)
    for child in children({**node, "cte_map": None}):
        _check_selects(walk, child, ctes)


def _probe(walk: Walk, select: Node, ctes: list[Node]) -> None:
    query = trees.sql_of(walk.connection, {**select, "cte_map": {"map": ctes}})
    if not (plan := trees.plan_of(walk.connection, f"({query})")):
        raise _DoubtError("an expression whose parts cannot be examined (simplify it)")
    if any(map(is_computed_null, descendants(plan))):
        raise _DoubtError("a call that is always NULL and can hide a column (write plain NULL)")


def _parts(walk: Walk, tree: Node | list[Node]) -> Iterator[Node]:
    """Give every computed expression within a tree, in a form that can be selected."""
    for node in children(tree):
        if "function_name" in node and (body := _expanded(walk, node, False)):
            yield from _parts(walk, body["select_list"])
            continue
        if "class" in node and node["type"] not in _NOT_COMPUTED:
            yield {**node, "alias": ""}
        if _TAKES_A_LAMBDA.fullmatch(node.get("function_name", "")):
            for _, argument in arguments(node):
                if argument["class"] != "LAMBDA":
                    yield from _parts(walk, [argument])
                    continue
                for part in _parts(walk, [argument["expr"]]):  # It needs the lambda's parameters.
                    yield replaced({**node, "alias": ""}, {id(argument["expr"]): part})
        else:
            yield from _parts(walk, node["replace_list"] if node.get("class") == "STAR" else node)


def _expanded(walk: Walk, call: Node, gives_rows: bool) -> Node | None:
    """Give a macro's body with the call's arguments in it, or None if the call is of no macro."""
    name = call["function_name"].lower()
    _, macros, _ = walk.functions.get((name, gives_rows), ([], [], False))
    if not macros:
        return None
    fix = "define it once, pass every argument, and put no dot after a parameter"
    doubt = _DoubtError(f"the macro {name}, which cannot be expanded ({fix})")
    parameters = [each.lower() for each in macros[0]["parameters"]]
    in_order = iter(parameters)
    given = {key or next(in_order, ""): value for key, value in arguments(call)}
    if len(macros) > 1 or given.keys() != set(parameters):  # The catalog does not show defaults.
        raise doubt
    body, uses = trees.parse(walk.connection, macros[0]["body"]) or {}, {}
    for node in descendants(body):
        names = [each.lower() for each in trees.names_in(node) if each]
        if len(node.get("column_names", ())) == 1 and names[0] in given:
            uses[id(node)] = {**given[names[0]], "alias": node["alias"]}
        elif names and names[0] in given:
            raise doubt
    return replaced(body, uses)
