"""The connections whose queries Ctrl-C stops."""

import threading
from weakref import WeakSet

import duckdb

STOPPABLE: WeakSet[duckdb.DuckDBPyConnection] = WeakSet()


def stoppable(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    """Have Ctrl-C stop its query. DuckDB's own threads would run on, and closing waits for them."""
    if on_main_thread():  # Other threads' work is not interrupted.
        STOPPABLE.add(connection)
    return connection


def on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
