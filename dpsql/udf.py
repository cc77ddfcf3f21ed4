"""Running NumPy functions as DuckDB UDFs, on a connection of their own."""

import threading
from collections.abc import Callable
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.func import ARROW
from numpy.typing import NDArray

from dpsql.arrays import Columns, Floats
from dpsql.statements import identifier, statement

_PER_THREAD = threading.local()


def workbench() -> duckdb.DuckDBPyConnection:
    """A cursor on a private database that never writes to disk. Closing it discards everything.

    Opening a database takes longer than a small draw, so each thread keeps its own.
    """
    if not hasattr(_PER_THREAD, "database"):
        # One thread keeps rows in their order.
        config: dict[str, Any] = {"threads": 1, "temp_directory": ""}
        _PER_THREAD.database = duckdb.connect(":memory:", config=config)
    cursor = _PER_THREAD.database.cursor()
    cursor.execute("SET enable_progress_bar = false")
    return cursor.begin()  # never committed, so its functions go too


def post_process(function: Callable[..., NDArray[Any]], /, **columns: NDArray[Any]) -> Floats:
    """`function(**columns)`, called from SQL as a UDF over whole number columns of one length."""
    if not len(next(iter(columns.values()))):
        return np.asarray(function(**columns), np.float64)  # SQL has no list of no rows

    def udf(*lists: pa.ChunkedArray) -> pa.Array:
        arrays = (numpy_array(column[0].values).copy() for column in lists)
        result = np.asarray(function(**dict(zip(columns, arrays, strict=True))), np.float64)
        ends = arrow_array(np.array([0, len(result)], np.int32))
        return pa.ListArray.from_arrays(ends, arrow_array(result))

    with workbench() as connection:
        connection.create_function("post_process", udf, None, "DOUBLE[]", type=ARROW)
        connection.register("cells", arrow_table(columns))
        lists = ", ".join(f"list({identifier(name)})" for name in columns)
        query = statement("noise/post_process", lists=lists)
        return connection.execute(query).fetchnumpy()["value"]


def arrow_table(columns: Columns) -> pa.Table:
    arrays = [
        arrow_array(values) if values.dtype.kind in "iuf" else pa.array(values)
        for values in columns.values()
    ]
    return pa.Table.from_arrays(arrays, list(columns))


# Arrow's own conversions import pandas, which takes longer than a small release.
def arrow_array(numbers: NDArray[Any]) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(numbers))
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), [None, buffer])


def numpy_array(numbers: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """A read-only view of numbers without NULLs."""
    chunks = numbers.chunks if isinstance(numbers, pa.ChunkedArray) else [numbers]
    return np.from_dlpack(chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks))
