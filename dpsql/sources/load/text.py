"""The readers of text: edge lists, CSV, TSV and Matrix Market."""

import re

from dpsql.db.catalog import scalar
from dpsql.db.statements import identifier
from dpsql.errors import FileError
from dpsql.sources.columns import EDGE_PAIRS, coordinate_columns, known_pairs
from dpsql.sources.load.column_types import find_marker, has_unclear_commas, settle_column
from dpsql.sources.load.doubts import check_rows
from dpsql.sources.load.fields import BLANKS, split
from dpsql.sources.load.files import Part
from dpsql.sources.load.header import column_names
from dpsql.sources.load.layout import Layout, find_layout
from dpsql.sources.load.origins import Origin
from dpsql.sources.load.reading import STACKED, STAGED, Reading, Rows
from dpsql.sources.load.staging import stage
from dpsql.sources.load.text_file import TextFile, as_utf8


def read_text(
    reading: Reading, parts: list[Part], family: str | None = None, header: bool | None = None
) -> Rows:
    """Several files are typed together, so that a value is read alike in all of them."""
    parts = [part for part in parts if part.path.stat().st_size] or parts[:1]
    keys, two_sided = [], None
    for part in parts:
        with as_utf8(part.path, reading.encoding) as file:
            layout = find_layout(reading, file, family, header)
            stage(reading, layout)
            check_rows(reading, layout, confirmed=header is not None)
            if family != "bipartite" and file.head and re.match(r"%\s*bip\b", file.head[0]):
                two_sided = file  # This is how KONECT marks a bipartite graph.
        if len(parts) > 1 or part.partition:
            shape = [*_names(layout), f"(separated by {layout.separator!r})"]
            keys = reading.stack(part, f"FROM {STAGED}", _names(layout), shape)
    if reading.stacked:
        reading.connection.execute(f"DROP TABLE {STAGED}")
        reading.connection.execute(f"ALTER TABLE {STACKED} RENAME TO {STAGED.rpartition('.')[2]}")
    rows = _typed_rows(reading, layout, keys, bipartite=family == "bipartite")
    if two_sided:
        _check_sides_differ(reading, two_sided, "bipartite")
    return rows


def read_matrix_market(reading: Reading, parts: list[Part], bipartite: bool = False) -> Rows:
    if len(parts) > 1:
        raise FileError("Each matrix numbers its own nodes. Load one file at a time.")
    with as_utf8(parts[0].path, reading.encoding) as file:
        rows = [(n, row) for n, line in enumerate(file.head, 1) if (row := split(line, BLANKS))]
        size_line, size = rows[0] if rows else (1, [])
        if len(size) != 3 or not all(map(str.isdecimal, size)):
            raise file.error(
                size_line,
                "expected the rows, columns and entries of a Matrix Market coordinate file. Save a "
                "dense matrix as a sparse one. For an edge list, use `dpsql load --format edges`.",
            )
        reading.note(f"Skipped the comments and the matrix's size, up to line {size_line}.")
        columns = max(2, len(rows[1][1])) if rows[1:] else 2
        layout = Layout(file, BLANKS, columns, size_line, ends_first=True)
        stage(reading, layout)
    height, width, entries = map(int, size)
    if (found := scalar(reading.connection, f"SELECT count(*) FROM {STAGED}")) != entries:
        raise file.error(
            size_line,
            f"the number of entries is given as {entries:,}, but the file has {found:,}. "
            "Copy the file again, or correct this line.",
        )
    typed = _typed_rows(reading, layout, [], bipartite=bipartite)
    if height != width and not bipartite:
        _check_sides_differ(reading, file, "mtx-bipartite")
    return typed


def _check_sides_differ(reading: Reading, file: TextFile, format: str) -> None:
    if reading.find("c0", f"c0 IN (SELECT c1 FROM {STAGED})") is not None:
        raise FileError(
            f"{file.path.name} is bipartite and its two sides share ids, so different nodes would "
            f"be merged. Use `dpsql load --format {format}`, which keeps the sides apart, and "
            "release its table with --bipartite."
        )


def _names(layout: Layout) -> list[str]:
    """Of three unnamed columns, any two could be an edge's ends, unless the format says which."""
    unnamed = [""] * layout.width
    if layout.ends_first or layout.width <= 2:
        unnamed[:2] = ["src", "dst"] if layout.width > 1 else ["id"]
    return column_names(layout.written or unnamed)


def _sides(layout: Layout) -> list[str]:
    """Return the staged columns of a bipartite graph's sides: a known pair, or the first two."""
    written = layout.written or layout.staged_columns
    ends = next(iter(known_pairs(written, EDGE_PAIRS)), None)
    named = [position for position, name in enumerate(written) if name]
    if len(named) < 2:
        raise FileError("A bipartite graph needs two columns, but the file has one.")
    return [f"c{position}" for position in (map(written.index, ends) if ends else named[:2])]


def _typed_rows(reading: Reading, layout: Layout, keys: list[str], *, bipartite: bool) -> Rows:
    """Select the staged columns with their names and types, and then the partition's `keys`."""
    names = dict(zip(layout.staged_columns, _names(layout), strict=True))
    for position, column in enumerate(layout.staged_columns):
        is_named = layout.written[position] if layout.written else position < 2
        if not is_named and reading.find(column, f"{column} IS NOT NULL") is None:
            del names[column]  # Spreadsheets pad their rows with empty columns.
    prefixes = {}
    if bipartite:  # Each side may be numbered from 1, so that the same id stands for two nodes.
        left, right = _sides(layout)
        reading.note(f"Put L before the ids in {names[left]} and R before those in {names[right]}.")
        names |= {left: "src", right: "dst"}
        prefixes = {left: "'L' || ", right: "'R' || "}
    selected, uncompressed, origin = [], [], Origin(None, typed_text=True)
    coordinates, commas = coordinate_columns(list(names.values())), layout.separator != ","
    for column, name in names.items():
        is_bare_end = column in ("c0", "c1") and not layout.written
        ids = is_bare_end or any(name.lower() in pair for pair in EDGE_PAIRS)
        is_axis = name in coordinates
        if commas and has_unclear_commas(reading, column):
            origin.unclear_commas.append(name)
        kind = settle_column(reading, column, name, ids=ids, is_coordinate=is_axis, commas=commas)
        selected.append(f"{prefixes.get(column, '')}{column}::{kind} AS {identifier(name)}")
        if kind == "VARCHAR" and (marker := find_marker(reading, column, name, is_axis)):
            origin.unsettled[name] = marker
        if kind == "VARCHAR" and _is_short_and_varied(reading, column):
            uncompressed.append(name)
    query = f"SELECT {', '.join([*selected, *keys])} FROM {STAGED}"
    return Rows(query, origin, uncompressed=tuple(uncompressed))


def _is_short_and_varied(reading: Reading, column: str) -> bool:
    """Tell whether its first values are like times, which would take a third of a load to compress.

    This decides how a column is stored, and never what it holds.
    """
    test = f"count(DISTINCT {column}) > 1000 AND max(strlen({column})) <= 32"
    return bool(scalar(reading.connection, f"SELECT {test} FROM (FROM {STAGED} LIMIT 2000)"))
