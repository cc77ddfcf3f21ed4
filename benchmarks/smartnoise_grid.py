"""Prints smartnoise-sql's seconds for a 256×256 grid over the table `points` of a DuckDB file.

It pins older libraries than dpsql's, so `point_speed` runs this script in its own environment.
"""

import sys
import time
from collections.abc import Iterator

import duckdb
import snsql

SIDE = 256
COLUMNS = {"i": {"type": "int"}, "j": {"type": "int"}}
METADATA = {"": {"": {"placed": {"row_privacy": True, "censor_dims": False, **COLUMNS}}}}


class Adapter:
    """A connection and its cursor in one, as smartnoise's PostgreSQL reader uses them."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    def __getattr__(self, name: str) -> object:
        return getattr(self._connection, name)

    def __iter__(self) -> Iterator[tuple[object, ...]]:
        return iter(self._connection.fetchall())

    def cursor(self) -> "Adapter":
        return self

    def commit(self) -> None:
        """Nothing is written, and DuckDB's own commit would discard the pending rows."""


def main() -> None:
    connection = duckdb.connect(sys.argv[1], read_only=True)
    connection.execute(
        f"CREATE TEMPORARY VIEW placed AS SELECT floor(x * {SIDE})::INT AS i, "
        f"floor(y * {SIDE})::INT AS j FROM points"
    )
    privacy = snsql.Privacy(epsilon=1.0, delta=0.0)
    reader = snsql.from_connection(
        Adapter(connection), engine="postgres", privacy=privacy, metadata=METADATA
    )
    started = time.perf_counter()
    rows = reader.execute("SELECT i, j, COUNT(*) AS n FROM placed GROUP BY i, j")
    assert len(rows) > SIDE
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main()
