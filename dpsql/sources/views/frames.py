"""DataFrames and Arrow tables, whose types may have been chosen from all their rows."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import duckdb

from dpsql.db.catalog import Connection, scalar
from dpsql.db.names import readable
from dpsql.db.statements import identifier
from dpsql.errors import DpsqlError
from dpsql.sources.views.guarded_columns import (
    Guard,
    advice_on_names,
    has_unlisted_use,
    is_comparison_with,
)
from dpsql.sources.views.trees import Node
from dpsql.sources.views.walk import Key, Walk


def frame_doubts(connection: Connection, walk: Walk) -> Iterator[str]:
    for table, scan in walk.in_memory.items():
        if "arrow" in scan:
            _check_can_be_read_again(connection, table)
            types = str(connection.sql(f"FROM {identifier(*table)}").types)
            # DuckDB reads some DataFrames through Arrow, which fits a scale to all their Decimals.
            if "DECIMAL(" in types:
                yield "Arrow decimals, whose scale may come from the rows (`load` the data)"
            # DuckDB gives a dictionary's values in such an array as integers that others move.
            if re.search(r"INT(EGER)?(\[\d*\])*\[\d+\]", types):
                yield "Arrow arrays of integers, which may be a dictionary's (`load` the data)"
        elif _has_guessed_types(connection, table):
            yield "Python objects whose type DuckDB guesses from rows (`load` the DataFrame)"
    loaded = (key for key, origin in walk.origins.items() if not (origin.path or origin.typed_text))
    for table in (*walk.in_memory, *loaded):
        for name in map(readable, _widened_integers(connection, walk, table)):
            yield (
                f"{name}, whose integers a missing value may have turned into fractions ("
                f"{advice_on_names(walk)}write {name}::DOUBLE, or give it the dtype Int64, "
                "which ids of 16 digits or more need)"
            )


def _has_guessed_types(connection: Connection, table: Key) -> bool:
    """Without a sample, DuckDB reads each Python object as its own text."""
    query = f"FROM {identifier(*table)}"
    guessed = connection.sql(query).types
    sample = scalar(connection, "SELECT current_setting('pandas_analyze_sample')")
    connection.execute("SET SESSION pandas_analyze_sample = 0")
    try:
        return connection.sql(query).types != guessed
    finally:
        connection.execute(f"SET SESSION pandas_analyze_sample = {sample}")


def _widened_integers(connection: Connection, walk: Walk, table: Key) -> Iterator[str]:
    """One missing value makes floats of pandas' integers, and so changes x // 12 in every row."""
    rows = connection.sql(f"FROM {identifier(*table)}")
    guard = Guard(("DOUBLE",), _is_comparison_with_numbers)
    for name, kind in zip(rows.columns, rows.types, strict=True):
        if kind.id != "double":
            continue
        column = identifier(name)
        is_widened = f"bool_or({column} IS NULL) AND bool_and({column} = trunc({column}))"
        if not has_unlisted_use(walk, name, guard):
            if table not in walk.in_memory:
                continue
            # Long integers are rounded as they are read, so even selecting them is unsafe.
            is_widened += f" AND bool_or(abs({column}) BETWEEN 2 ** 53 AND 2 ** 64)"
        if scalar(connection, f"SELECT {is_widened} FROM {identifier(*table)}"):
            yield name


def _is_comparison_with_numbers(node: Node, constants: list[Any]) -> bool:
    """Beside an integer, the text '6.5' would be 7, and a number would keep all of its digits."""
    return is_comparison_with(node, constants) and all(
        isinstance(each, int | float | Decimal) and len(str(each)) <= sys.float_info.dig
        for each in constants
    )


def _check_can_be_read_again(connection: Connection, table: Key) -> None:
    """A stream of Arrow batches would be used up by the checks that come before the charge."""
    query = f"SELECT count(*) FROM {identifier(*table)}"
    with suppress(duckdb.Error):
        if scalar(connection, query) == scalar(connection, query):
            return
    raise DpsqlError(f"{table[2]} can be read only once. Make it again, and `load` it.")
