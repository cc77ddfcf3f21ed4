"""Mechanisms read raw rows only through a snapshot, so that all steps see the same ones."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.func import ARROW

from dpsql.arrays import Columns
from dpsql.db import catalog, memory
from dpsql.db.arrow import arrow_table, numpy_array
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier
from dpsql.errors import DpsqlError

# Grouping in an array is about three times as fast as by hash. Each thread fills its own, outside
# DuckDB's memory limit, so this keeps them all within about 600 MB.
_ARRAY_SLOTS = 2**25 - 1

_BATCH_ROWS = 2**17
_COPY_SHARE = 4  # A copy outside DuckDB may take DuckDB's memory limit divided by this.
_SIZES = ("bytes", "KiB", "MiB", "GiB", "TiB", "PiB")

_CAUSES: dict[type, str] = {
    duckdb.OutOfMemoryException: (
        "DuckDB ran out of memory. Raise its memory_limit, which DPSQL_MEMORY_LIMIT sets, or free "
        "some disk for it to spill to."
    ),
    duckdb.IOException: (
        "A file could not be read or written. Check the source's files and the free disk space."
    ),
}
_KINDS = {"Out of Memory Error": duckdb.OutOfMemoryException, "IO Error": duckdb.IOException}
_UNKNOWN_CAUSE = (
    "Reading the source failed. DuckDB's message is withheld, since it may quote a value: "
    "to see it, select from the source with `dpsql sql`."
)


class Snapshot(ABC):
    """Exact answers about a source, for `measure` modules only. Queries are in DuckDB's SQL.

    A view may give other rows each time it is read, so read `rows` once, into a `keep`, unless
    they may be read `in_place`.
    """

    rows: str  # This FROM clause gives the source's inputs, under their names and typed by role.
    beside: str  # This table has the inputs of a second private source, as text, if there is one.
    in_place = False  # If true, every scan of `rows` is quick and gives the same ones.
    in_file = False  # If true, they are in a Parquet file, which is quick but may change.
    stores_rows = True  # If false, each fetch recomputes the `keep`s that it reads.
    same_as = "="  # This operator joins exactly those ids that GROUP BY puts together.

    def prepare_to_count(self, rows: str) -> None:  # noqa: B027 - most engines need nothing
        """Tune the engine to group these rows by numbers from a small range."""

    def finish(self) -> None:  # noqa: B027 - another engine's memory is not ours
        """No step reads anything from here on, so the `keep`s may go."""

    @abstractmethod
    def offer(self, name: str, public: pa.Table) -> str:
        """Let this snapshot's SQL read a public table, and return its name there."""

    @abstractmethod
    def keep(self, name: str, query: str) -> None:
        """Hold a query's rows under a name."""

    @abstractmethod
    def fetch(self, query: str, public: dict[str, Columns] | None = None) -> Columns:
        """Return a query's exact aggregates. It may read the `public` tables under their names."""

    def fetch_figures(self, query: str) -> dict[str, int]:
        """Return a query's one row, without its NULLs."""
        row = self.fetch(query).items()
        return {name: int(value[0]) for name, value in row if not np.ma.is_masked(value)}

    def fetch_together(self, queries: dict[str, str]) -> dict[str, Columns]:
        """Return several tables of integers, in any row order, from one scan of the `keep`s."""
        return {name: self.fetch(query) for name, query in queries.items()}


class LocalSnapshot(Snapshot):
    """A snapshot in DuckDB. Its temporary tables leave no bytes in the database."""

    same_as = "IS NOT DISTINCT FROM"  # `=` can fail on a nested id with a NULL in it.

    def __init__(
        self, cursor: Connection, rows: str, in_place: bool = False, in_file: bool = False
    ) -> None:
        self.cursor, self.rows, self.in_place, self.in_file = cursor, rows, in_place, in_file

    def size_of(self, rows: str) -> int:
        """Count rows exactly. This may only choose among ways to compute the same answer."""
        with errors_withheld():
            return int(catalog.scalar(self.cursor, f"SELECT count(*) FROM {rows}"))

    @property
    def spare_bytes(self) -> float:
        """A copy of the rows may take this many bytes, on top of DuckDB's own memory."""
        limit = catalog.scalar(self.cursor, "SELECT current_setting('memory_limit')")
        number, _, unit = limit.partition(" ")
        return float(number) * 1024.0 ** _SIZES.index(unit) / _COPY_SHARE if unit in _SIZES else 0

    def batches(self, query: str) -> Iterator[Columns]:
        """Yield a query's rows in any order. They must be numbers without NULLs."""
        self.cursor.execute("SET SESSION preserve_insertion_order = false")
        self.cursor.execute("SET SESSION streaming_buffer_size = '32MB'")  # Less stalls threads.
        with errors_withheld():
            try:
                for batch in self.cursor.sql(query).to_arrow_reader(_BATCH_ROWS):
                    yield {name: numpy_array(batch[name]) for name in batch.schema.names}
            except (OSError, pa.ArrowException) as error:  # Arrow passes on only DuckDB's text.
                kinds = (kind for start, kind in _KINDS.items() if str(error).startswith(start))
                raise next(kinds, duckdb.Error)() from None
        self.cursor.execute("SET SESSION preserve_insertion_order = true")

    def prepare_to_count(self, rows: str) -> None:
        size = self.size_of(rows)
        threads = catalog.scalar(self.cursor, "SELECT current_setting('threads')")
        bits = min(size, _ARRAY_SLOTS // threads).bit_length()
        self.cursor.execute(f"SET SESSION perfect_ht_threshold = {bits}")

    def offer(self, name: str, public: pa.Table) -> str:
        self.cursor.register(name, public)
        return identifier(name)

    @contextmanager
    def function(
        self, udf: Callable[..., pa.Array], parameters: list[Any], returns: Any = "BIGINT"
    ) -> Iterator[str]:
        """Let SQL call a row-wise function of Arrow arrays, and yield its name."""
        name = f"dpsql_{udf.__name__}_{uuid4().hex}"
        self.cursor.create_function(name, udf, parameters, returns, type=ARROW)
        try:
            yield name
        finally:
            with suppress(duckdb.Error):  # A failed transaction has lost it already.
                self.cursor.remove_function(name)

    def keep(self, name: str, query: str) -> None:
        with errors_withheld():
            self.cursor.execute(f"CREATE TEMPORARY TABLE {name} AS {query}")
        if memory.holds_much(self.cursor):
            memory.return_freed()

    def finish(self) -> None:
        large = memory.holds_much(self.cursor)
        self.cursor.close()  # A later query then fails, and cannot see other rows.
        if large:
            memory.return_freed()

    def fetch(self, query: str, public: dict[str, Columns] | None = None) -> Columns:
        with errors_withheld():
            for name, columns in (public or {}).items():
                # A stored table's statistics let DuckDB join by position instead of by hash.
                offered = self.offer("offered rows", arrow_table(columns))
                self.cursor.execute(f"CREATE OR REPLACE TEMPORARY TABLE {name} AS FROM {offered}")
            return self.cursor.execute(query).fetchnumpy()

    def fetch_table(self, query: str) -> pa.Table:
        with errors_withheld():
            return self.cursor.sql(query).to_arrow_table()


@contextmanager
def errors_withheld() -> Iterator[None]:
    """Replace the engine's own error message, which may quote a value or a size."""
    try:
        yield
    except duckdb.Error as error:
        raise DpsqlError(_CAUSES.get(type(error), _UNKNOWN_CAUSE)) from None
