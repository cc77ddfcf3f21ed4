"""The readers of text: edge lists, CSV, TSV and Matrix Market."""

import re
from pathlib import Path

from duckdb import DuckDBPyConnection

from dpsql.columns import EDGE_PAIRS, known_pairs
from dpsql.errors import FileError
from dpsql.files.load.column_types import settle_column
from dpsql.files.load.fields import BLANKS, split
from dpsql.files.load.header import column_names, default_names, has_known_pair
from dpsql.files.load.layout import Layout, find_layout
from dpsql.files.load.rows import PRESUMED_HEADER, STAGED, Rows, counted
from dpsql.files.load.staging import count_staged, delete_staged, find_staged, stage, staged_columns
from dpsql.files.load.text_file import TextFile
from dpsql.statements import identifier, literal, statement


def read_text(
    connection: DuckDBPyConnection,
    path: Path,
    *,
    family: str | None = None,
    header: bool | None = None,
    bipartite: bool = False,
) -> Rows:
    file = TextFile(path)
    layout = find_layout(file, family, header)
    notes = stage(connection, file, layout)
    if header is None:
        _check_no_row_is_quoted_away(connection, file, layout)
        notes += _confirm_header(connection, file, layout)
    if bipartite:
        notes += _separate_sides(connection, layout)
    elif file.head and re.match(r"%\s*bip\b", file.head[0]):  # KONECT's declaration
        _check_sides_differ(connection, file, "bipartite")
    return _typed_rows(connection, layout, notes)


def read_matrix_market(
    connection: DuckDBPyConnection, path: Path, *, bipartite: bool = False
) -> Rows:
    file = TextFile(path)
    rows = [(i, values) for i, line in enumerate(file.head, 1) if (values := split(line, BLANKS))]
    size_line, size = rows[0] if rows else (1, [])
    if len(size) != 3 or not all(map(str.isdecimal, size)):
        raise file.error(
            size_line,
            "expected the rows, columns and entries of a Matrix Market coordinate file. "
            "Save a dense matrix as a sparse one; load a plain edge list with --format edges.",
        )
    height, width, entries = map(int, size)
    skipped = (f"Skipped the comments and the matrix's size, up to line {size_line}.",)
    layout = Layout(BLANKS, max(2, len(rows[1][1])) if rows[1:] else 2, size_line, notes=skipped)
    notes = stage(connection, file, layout)
    found = count_staged(connection)
    if found != entries:
        raise file.error(
            size_line,
            f"the number of entries is given as {entries:,}, but the file has {found:,}. "
            "Copy the file again, or correct this line.",
        )
    if bipartite:
        notes += _separate_sides(connection, layout)
    elif height != width:
        _check_sides_differ(connection, file, "mtx-bipartite")
    return _typed_rows(connection, layout, notes)


def _check_no_row_is_quoted_away(
    connection: DuckDBPyConnection, file: TextFile, layout: Layout
) -> None:
    """Two stray quotes make one valid value of the rows between them.

    If those rows are whole, that value holds a line break and a full row's separators.
    """
    for column in staged_columns(layout) if layout.separator != BLANKS else []:
        spans_lines = f"(contains({column}, chr(10)) OR contains({column}, chr(13)))"
        pieces = f"len(string_split({column}, {literal(layout.separator)}))"
        holds_a_row = f"CASE WHEN {spans_lines} THEN {pieces} >= {layout.width} END"
        if value := find_staged(connection, f"left({column}, 40)", holds_a_row):
            ending = "header" if layout.header else "no-header"
            raise FileError(
                f"In {file.path.name}, the quoted value that starts {value!r} could be several "
                f"rows. Mend its quotes, or confirm it with --format {layout.family}-{ending}."
            )


def _confirm_header(connection: DuckDBPyConnection, file: TextFile, layout: Layout) -> list[str]:
    """Refuse a presumed header that the rows contradict, and say what was presumed."""
    header, columns = layout.header, staged_columns(layout)
    if header is None:
        _check_no_row_is_quoted_away(connection, file, layout)
        return []
    notes = []
    if has_known_pair(header):  # Files joined end to end repeat their header.
        same = (f"{c} = {literal(name)}" for c, name in zip(columns, header, strict=True) if name)
        if repeats := delete_staged(connection, " AND ".join(same)):
            notes.append(f"Skipped {counted(repeats, 'repeat')} of the header.")
    if known_pairs(header, EDGE_PAIRS):  # A flow network may well have a node called source.
        return notes
    names = ", ".join(map(literal, header[:2]))
    for column in columns[:2]:
        if name := find_staged(connection, f"trim({column})", f"ltrim({column}) IN ({names})"):
            raise layout.unclear_first_row(file, f"{name!r} is also a value further down")
    if not has_known_pair(header) or layout.separator == BLANKS:
        notes.append(
            f"Took line {layout.start + 1} {PRESUMED_HEADER}. "
            f"If it is data, load the file with --format {layout.family}-no-header."
        )
    return notes


def _check_sides_differ(connection: DuckDBPyConnection, file: TextFile, format: str) -> None:
    if find_staged(connection, "c0", f"c0 IN (SELECT c1 FROM {STAGED})") is not None:
        raise FileError(
            f"{file.path.name} is bipartite and its two sides share ids, so different nodes would "
            f"be merged. Load it with --format {format}, which keeps the sides apart."
        )


def _separate_sides(connection: DuckDBPyConnection, layout: Layout) -> list[str]:
    if layout.width < 2:
        raise FileError("A bipartite graph needs two columns, but the file has one.")
    connection.execute(statement("load/separate_sides", staged=STAGED))
    return ["Put L before the first column's ids and R before the second's."]


def _typed_rows(connection: DuckDBPyConnection, layout: Layout, notes: list[str]) -> Rows:
    written = layout.header or layout.comment_names
    names = column_names(written) if written else default_names(layout.width)
    selected = []
    for position, (column, name) in enumerate(zip(staged_columns(layout), names, strict=True)):
        unnamed = not written[position] if written else position >= 2
        if unnamed and find_staged(connection, column, f"{column} IS NOT NULL") is None:
            continue  # Spreadsheets pad their rows with empty cells.
        ids = position < 2 or any(name.lower() in pair for pair in EDGE_PAIRS)
        kind, changes = settle_column(
            connection, column, name, decimal_commas=layout.separator != ",", ids=ids
        )
        notes += changes
        selected.append(f"{column}::{kind} AS {identifier(name)}")
    query = f"SELECT {', '.join(selected)} FROM {STAGED}"
    return Rows(query, (*layout.notes, *notes), typed_text=True)
