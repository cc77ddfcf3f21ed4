"""Cursors, transactions and small questions about a DuckDB database."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from dpsql.db.statements import identifier, literal, statement
from dpsql.errors import DpsqlError
from dpsql.runtime.forks import check_not_inherited
from dpsql.runtime.stoppable import stoppable

Connection = duckdb.DuckDBPyConnection

LEDGER_SCHEMA = "dpsql_ledger"

ASKING = threading.RLock()  # Threads may share a connection, which runs one query at a time.
_WRITING = threading.RLock()
_PER_THREAD = threading.local()


def own_cursor(connection: Connection) -> Connection:
    """Open a cursor with its own transactions and temporary tables, on the same database."""
    with ASKING:
        ((database,),) = connection.sql("SELECT current_database()").fetchall()
        cursor = stoppable(connection.cursor())
    cursor.execute(f"USE {identifier(database, 'main')}")  # A cursor does not inherit USE.
    cursor.execute(statement("db/settings"))
    return cursor


def udf_cursor() -> Connection:
    """Open a cursor on a private database that never writes to disk. Closing it discards all.

    Opening a database takes longer than a small draw, so each thread keeps its own.
    """
    if not hasattr(_PER_THREAD, "database"):
        # One thread keeps rows in their order.
        config: dict[str, Any] = {"threads": 1, "temp_directory": ""}
        _PER_THREAD.database = duckdb.connect(":memory:", config=config)
    cursor = _PER_THREAD.database.cursor()
    cursor.execute("SET enable_progress_bar = false")
    return cursor.begin()  # It is never committed, so its functions are discarded too.


@contextmanager
def writing(connection: Connection) -> Iterator[Connection]:
    """Give a cursor to one writer at a time, so that two threads cannot pay for the same name."""
    with _WRITING, own_cursor(connection) as cursor:
        query = "FROM duckdb_databases() WHERE database_name = current_database()"
        (database,) = records(cursor, query)
        if database["readonly"]:
            raise DpsqlError("The database is open read-only. Open it for writing.")
        if database["path"] is not None:
            check_not_inherited(Path(database["path"]))
        yield cursor


@contextmanager
def transaction(cursor: Connection) -> Iterator[None]:
    try:
        cursor.begin()
        yield
        cursor.commit()
    except BaseException:
        with suppress(duckdb.Error):  # A failed commit has rolled back already.
            cursor.rollback()
        raise


def scalar(cursor: Connection, query: str) -> Any:
    return cursor.execute(query).fetchall()[0][0]


def records(cursor: Connection, query: str) -> list[dict[str, Any]]:
    rows = cursor.execute(query).fetchall()
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in rows]


def qualified(cursor: Connection, *parts: str) -> str:
    """Qualify a name with the current database, so that no attached database can shadow it."""
    return identifier(scalar(cursor, "SELECT current_database()"), *parts)


def in_schema(name: str) -> str:
    """Return SQL that picks a schema, in any letter case, from DuckDB's catalog functions."""
    return f"database_name = current_database() AND lower(schema_name) = lower({literal(name)})"


def has_schema(cursor: Connection, name: str) -> bool:
    return scalar(cursor, f"SELECT count(*) > 0 FROM duckdb_schemas() WHERE {in_schema(name)}")


def table_names(cursor: Connection, schema: str) -> list[str]:
    query = f"SELECT table_name FROM duckdb_tables() WHERE {in_schema(schema)} ORDER BY 1"
    return [name for (name,) in cursor.execute(query).fetchall()]
