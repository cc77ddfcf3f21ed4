"""A text file's values into a temporary table of text columns c0, c1..., read by DuckDB."""

import csv
from collections.abc import Iterator
from itertools import islice

import duckdb
from duckdb import DuckDBPyConnection

from dpsql.errors import FileError
from dpsql.files.load import fields
from dpsql.files.load.fields import BLANKS, filled, records, split
from dpsql.files.load.layout import Layout
from dpsql.files.load.rows import STAGED, counted, one_file
from dpsql.files.load.text_file import MAX_LINE_BYTES, TextFile, is_comment
from dpsql.statements import literal, statement

_READ_ERRORS = (duckdb.InvalidInputException, duckdb.NotImplementedException)


def staged_columns(layout: Layout) -> list[str]:
    return [f"c{position}" for position in range(layout.width)]


def delete_staged(connection: DuckDBPyConnection, condition: str) -> int:
    [(count,)] = connection.execute(f"DELETE FROM {STAGED} WHERE {condition}").fetchall()
    return count


def find_staged(connection: DuckDBPyConnection, value: str, condition: str) -> str | None:
    """`value` in some row that meets the condition. The scan stops there."""
    query = f"SELECT {value} FROM {STAGED} WHERE {condition} LIMIT 1"
    return next((found for (found,) in connection.execute(query).fetchall()), None)


def stage(connection: DuckDBPyConnection, file: TextFile, layout: Layout) -> list[str]:
    """Fill the staging table, and return notes on the lines left out."""
    file.check_complete()
    source = {
        "staged": STAGED,
        "file": one_file(file.path),
        "compression": literal("gzip" if file.gzipped else "none"),
        "skip": layout.skipped,
        "max_line_size": MAX_LINE_BYTES,
    }
    stage_rows = _stage_edge_list if layout.separator == BLANKS else _stage_delimited
    comments = stage_rows(connection, file, layout, source)
    return [f"Skipped {counted(comments, 'comment line')} among the rows."] if comments else []


def _stage_edge_list(
    connection: DuckDBPyConnection, file: TextFile, layout: Layout, source: dict[str, object]
) -> int:
    patterns = ("NUMBERS_LINE", "TRAILING_COMMENT", "INNER_TAB", "TAB_FIELD", "BLANK_FIELD")
    query = statement(
        "load/stage_edge_list",
        **source,
        **{name.lower(): literal(getattr(fields, name)) for name in (*patterns, "QUOTED_FIELD")},
        columns=", ".join(f"fields[{i}] AS {c}" for i, c in enumerate(staged_columns(layout), 1)),
    )
    try:
        connection.execute(query)
    except _READ_ERRORS:
        _check_edge_list(file, layout)
        raise
    if find_staged(connection, "c0", f"width NOT IN (0, {layout.width})") is not None:
        _check_edge_list(file, layout)
        raise FileError(f"{file.path.name} has rows of different lengths. Make them all alike.")
    comments = delete_staged(connection, "width IS NULL")
    delete_staged(connection, "width = 0")
    return comments


def _check_edge_list(file: TextFile, layout: Layout) -> None:
    for number, line in islice(enumerate(file.lines(), 1), layout.skipped, None):
        width = len(split(line.rstrip("\n"), BLANKS))
        if width not in (0, layout.width):
            fix = "Mend the line, start it with # to skip it, or use --format tsv for empty values."
            raise _ragged(file, number, width, layout, fix)


def _stage_delimited(
    connection: DuckDBPyConnection, file: TextFile, layout: Layout, source: dict[str, object]
) -> int:
    def read(*, strict: bool) -> int:
        query = statement(
            "load/stage_delimited",
            **source,
            separator=literal(layout.separator),
            columns=", ".join(f"{column}: 'VARCHAR'" for column in staged_columns(layout)),
            strict=strict,
        )
        [(count,)] = connection.execute(query).fetchall()
        blank = (f"({c} IS NULL OR ({c} < '!' AND trim({c}, e' \\t') = ''))" for c in columns)
        return count - delete_staged(connection, " AND ".join(blank))

    columns = staged_columns(layout)
    _check_preamble_quotes(file, layout)
    try:
        read(strict=True)
    except _READ_ERRORS:
        # Strict reading also stops at harmless things, such as mixed line endings. Lenient
        # reading hides harmful ones, so it runs only on a file that Python has checked in full.
        expected = sum(1 for _ in _checked_records(file, layout))
        if read(strict=False) != expected:
            raise FileError(
                f"The quotes in {file.path.name} can be read in two ways. Save it again as CSV."
            ) from None
    alone = "".join(f" AND {column} IS NULL" for column in columns[1:])
    return delete_staged(connection, f"(c0 LIKE '#%' OR c0 ^@ '%'){alone}") if alone else 0


def _check_preamble_quotes(file: TextFile, layout: Layout) -> None:
    """DuckDB honours quotes in the lines that it skips, so an open one would swallow rows."""
    for number, line in enumerate(file.head[: layout.start], 1):
        if len(list(records([f"{line}\n", "next"], layout.separator, strict=False))) < 2:
            raise file.error(number, "a quote above the table is not closed. Close or remove it.")


def _checked_records(file: TextFile, layout: Layout) -> Iterator[list[str]]:
    """The records that hold a value. Raises at the first faulty one."""
    number = line_count = layout.start

    def lines() -> Iterator[str]:
        nonlocal line_count
        for line in islice(file.lines(), layout.start, None):
            line_count += 1
            yield line

    # Rows need not reach the unnamed columns that a header's trailing separators make.
    named = [position for position, name in enumerate(layout.header or [], 1) if name]
    required = max(named, default=layout.width)
    try:
        for record in records(lines(), layout.separator, strict=True):
            if filled(record) and (number > layout.start or layout.header is None):
                short = len(record) < required and not (len(record) == 1 and is_comment(record[0]))
                if short or filled(record[layout.width :]):
                    fix = f"Mend the line; a value that holds {layout.separator!r} needs quotes."
                    raise _ragged(file, number + 1, len(record), layout, fix)
                yield record
            number = line_count
    except csv.Error as error:
        raise file.error(
            number + 1,
            f"a quoted value does not end properly within {MAX_LINE_BYTES:,} bytes. "
            'Close the quote, and write a quote inside a value as "".',
        ) from error


def _ragged(file: TextFile, number: int, width: int, layout: Layout, fix: str) -> FileError:
    return file.error(
        number,
        f"{counted(width, 'value')}, but the table has {counted(layout.width, 'column')} "
        f"(see line {layout.start + 1}). {fix}",
    )
