"""DuckDB keeps the memory that it has freed, and NumPy cannot use that."""

import duckdb

from dpsql.db.catalog import Connection, scalar

_WORTH_RETURNING = 32 * 2**20  # bytes in use; less is not worth some 20 ms


def holds_much(cursor: Connection) -> bool:
    held = scalar(cursor, "SELECT sum(memory_usage_bytes) FROM duckdb_memory()")
    return bool(held > _WORTH_RETURNING)


def return_freed() -> None:
    """Closing any database empties the allocator that all share, and changes no one's settings."""
    duckdb.connect(":memory:", config={"threads": 1}).close()
