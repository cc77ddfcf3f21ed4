"""Which stored column a view's column is, if it is one unchanged."""

import json

from dpsql.db.catalog import Connection, scalar
from dpsql.db.statements import literal
from dpsql.sources.views.trees import Node


def plan_of(connection: Connection, relation: str) -> Node | None:
    """A join to a CSV file or a DataFrame has none, and needs --trust-view anyway."""
    query = f"SELECT system.json_serialize_plan({literal(f'FROM {relation}')}, optimize := false)"
    return next(iter(json.loads(scalar(connection, query)).get("plans") or ()), None)


def stored_column(connection: Connection, relation: str, position: int) -> str | None:
    step = plan_of(connection, relation)
    while step and step["type"] in ("LOGICAL_PROJECTION", "LOGICAL_FILTER"):
        if step["type"] == "LOGICAL_PROJECTION":
            expression = step["expressions"][position]
            if expression["type"] != "BOUND_REF":
                return None
            position = expression["index"]
        step = step["children"][0]
    if not step or step["type"] != "LOGICAL_GET":
        return None
    return step["names"][step["column_indexes"][position]["index"]]
