"""Opening a database file that another process may hold."""

import time
from pathlib import Path

import duckdb

from dpsql.catalog import Connection
from dpsql.errors import DpsqlError

_LOCK_WAIT_SECONDS = 5


def open_database(path: str, read_only: bool) -> Connection:
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while True:
        try:
            return _open(path, read_only)
        except duckdb.Error as error:
            if "Could not set lock" not in str(error) and "already open" not in str(error):
                raise DpsqlError(f"Cannot open the database {path}: {error}") from None
            if time.monotonic() > deadline:
                raise DpsqlError(
                    f"The database {path} is locked by another program. Close it there or wait "
                    "for it to finish, then try again. Point BI tools at an export, which does "
                    f"not block this file. DuckDB says: {error}"
                ) from None
        time.sleep(0.1)


def _open(path: str, read_only: bool) -> Connection:
    connection = duckdb.connect(path, read_only=read_only)
    # DuckDB opens a CSV or Parquet file as a database in memory, which would forget the ledger.
    where = "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
    if Path(path).exists() and connection.execute(where).fetchall() == [(None,)]:
        connection.close()
        raise DpsqlError(f"{path} is not a DuckDB database. Pass it as the source, not as --db.")
    return connection
