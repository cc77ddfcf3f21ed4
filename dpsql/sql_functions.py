"""`dp_release_graph` and `dp_release_points`: the Python API, called from SQL."""

import inspect
import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import uuid4

from duckdb.func import SPECIAL

from dpsql import catalog
from dpsql.catalog import Connection
from dpsql.database import Database
from dpsql.errors import DpsqlError, UsageError
from dpsql.source import find_table
from dpsql.statements import statement

FUNCTIONS: dict[str, Callable[..., object]] = {
    "dp_release_graph": Database.release_graph,
    "dp_release_points": Database.release_points,
}


def register(target: Any) -> None:
    """Offer the functions on a DuckDB connection, or on every connection of a SQLAlchemy engine.

    They run on a cursor of their own: they read committed rows, and no rollback undoes them.
    """
    if isinstance(target, Database):
        _register_on(target.connection)
    elif isinstance(target, Connection):
        _register_on(target)
    elif getattr(getattr(target, "dialect", None), "name", None) == "duckdb":
        _register_on_engine(target)
    else:
        raise UsageError("register takes a DuckDB connection, or a SQLAlchemy engine for DuckDB.")


def _register_on_engine(target: Any) -> None:
    from sqlalchemy import event

    def register_once(connection: Any, record: Any, *_: object) -> None:
        if not record.info.get("dpsql"):
            # The dialect wraps the connection, and passes on the methods that it does not know.
            _register_on(connection.create_function.__self__)
            record.info["dpsql"] = True

    # At checkout, not at connect, so that connections already in the pool get them too.
    event.listen(target.engine, "checkout", register_once)
    if target is not target.engine:
        register_once(target.connection.dbapi_connection, target.connection)


def _register_on(connection: Connection) -> None:
    # Made now: while a function runs, its connection is busy with the query that called it.
    database = Database(catalog.own_cursor(connection), borrowed=True)
    for function, method in FUNCTIONS.items():
        udf = f"{function}_{uuid4().hex}"
        connection.create_function(
            udf, _udf(method, database), None, "VARCHAR", null_handling=SPECIAL, side_effects=True
        )
        connection.execute(statement("release/sql_function", function=function, udf=udf))


def _udf(method: Callable[..., object], database: Database) -> Callable[..., str]:
    def release(source: Any, epsilon: Any, name: Any = None, options: Any = None) -> str:
        keywords = _keywords(method, options)
        if not catalog.scalar(
            database.connection, "SELECT current_setting('enable_external_access')"
        ):
            find_table(database.connection, source)  # SQL that may touch no file names no file
            if isinstance(keywords.get("public_nodes"), str):
                find_table(database.connection, keywords["public_nodes"])
            if keywords.keys() & {"out", "from_url"}:
                raise DpsqlError("External access is turned off in this database.")
            keywords["from_url"] = ""  # whatever DPSQL_FROM says
        return str(method(database, source, epsilon, name=name, **keywords))

    return lambda *arguments: release(*arguments)


def _keywords(method: Callable[..., object], options: object) -> dict[str, Any]:
    """Options come as a struct, a map or JSON text, with the Python API's keywords."""
    try:
        given = json.loads(options) if isinstance(options, str) else options or {}
    except ValueError:
        given = None
    parameters = inspect.signature(method).parameters
    known = parameters.keys() - {"self", "source", "epsilon", "name"}
    if not isinstance(given, dict) or not given.keys() <= known:
        raise UsageError(
            "The last argument is a struct or JSON object, such as {'replace': true}, "
            f"with any of: {', '.join(sorted(known))}."
        )
    for key, value in given.items():
        # The text 'false' would count as true, and could claim that nobody has two rows.
        if isinstance(parameters[key].default, bool) and not isinstance(value, bool):
            raise UsageError(f"The option {key} must be true or false, without quotes.")
    return {
        key: float(value) if isinstance(value, Decimal) else value for key, value in given.items()
    }
