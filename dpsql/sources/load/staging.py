"""A text file's values into a temporary table of text columns c0, c1..., read by DuckDB.

Where DuckDB's strict reader stops or cannot be trusted, Python checks the lines one by one, which
is slow. It either names the faulty line or writes a copy which that reader takes. DuckDB's lenient
mode is no way out: it drops extra values, and the character after a stray carriage return.
"""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from dpsql.db.statements import literal
from dpsql.errors import FileError
from dpsql.sources.load.fields import BLANKS, Pattern, filled, records, split
from dpsql.sources.load.layout import Layout, note_comments
from dpsql.sources.load.reading import Reading, counted, one_file
from dpsql.sources.load.text_file import MAX_LINE_BYTES, TextFile, is_comment


def stage(reading: Reading, layout: Layout) -> None:
    """Fill the staging table from the file itself if DuckDB reads it right, or else from a copy."""
    file, quoting = layout.file, layout.separator != BLANKS
    # DuckDB silently loses rows if the lines that it skips have an open quote.
    skips_quotes = quoting and any('"' in line for line in file.head[: layout.start])
    if not (skips_quotes or file.needs_tidying(quoting=quoting)):
        with suppress(duckdb.InvalidInputException, duckdb.NotImplementedException):
            return _read(reading, layout, file, layout.skipped)
    with TemporaryDirectory(prefix="dpsql-") as private_folder:
        copy = Path(private_folder, "rows")
        lines = _delimited_lines(layout) if quoting else _edge_lines(layout)
        with copy.open("w", encoding="utf-8", newline="") as stream:
            stream.write("skipped\n")  # DuckDB takes the line ending from the first line.
            stream.writelines(f"{line}\n" for line in lines)
        return _read(reading, layout, TextFile(copy), 1)


def _read(reading: Reading, layout: Layout, file: TextFile, skip: int) -> None:
    """Stage the file's rows, without the blank lines and comments among them."""
    columns = layout.staged_columns
    source = {"file": one_file(file.path), "skip": skip, "max_line_size": MAX_LINE_BYTES}
    source["compression"] = literal("gzip" if file.gzipped else "none")
    if layout.separator == BLANKS:
        regexes = {k.lower(): literal(text) for k, text in vars(Pattern).items() if k.isupper()}
        values = ", ".join(f"fields[{n}] AS {column}" for n, column in enumerate(columns, 1))
        reading.run("load/stage_edge_list", width=len(columns), columns=values, **source, **regexes)
        comments = reading.delete("is_comment")
        reading.delete("c0 IS NULL")
    else:
        types = ", ".join(f"{column}: 'VARCHAR'" for column in columns)
        separator = literal(layout.separator)
        source["buffer_size"] = _buffer_size(file)
        reading.run("load/stage_delimited", separator=separator, columns=types, **source)
        # Each comparison with `<` spares nearly every value the slower function after it.
        blank = [f"({c} IS NULL OR ({c} < '!' AND trim({c}, e' \\t') = ''))" for c in columns]
        reading.delete(" AND ".join(blank))
        comment = f"c0 < '&' AND regexp_matches(c0, {literal(Pattern.SURE_COMMENT)})"
        comments = reading.delete(" AND ".join([comment, *blank[1:]])) if not layout.is_list else 0
    note_comments(reading, comments, "among the rows")


def _buffer_size(file: TextFile) -> int:
    """Each piece of a buffer ends a row group early, and a checkpoint rewrites a table of those.

    A large file gets a larger buffer than DuckDB's own, but keeps enough pieces for every thread.
    """
    usual = 16 * MAX_LINE_BYTES
    # DuckDB cannot split a buffer of just any size, so this is a multiple of its own.
    return usual * min(max(file.path.stat().st_size // (2 * usual), 1), 8)


def _edge_lines(layout: Layout) -> Iterator[str]:
    """Give an edge list's data as written, without line endings."""
    for number, written in islice(enumerate(layout.file.lines(), 1), layout.skipped, None):
        line = written.rstrip("\r\n")
        width = len(split(line, BLANKS))
        if width not in (0, layout.width):
            fix = "Mend it, or put '# ' in front. For empty values, use `dpsql load --format tsv`."
            raise _ragged(number, width, layout, fix)
        yield line


def _delimited_lines(layout: Layout) -> Iterator[str]:
    """Give a CSV or TSV file's records, without line endings, each at the table's width."""
    # Rows need not reach the unnamed columns that a header's trailing separators make.
    named = [position for position, name in enumerate(layout.header or [], 1) if name]
    required = max(named, default=layout.width)
    for number, text, values in islice(_records(layout), layout.header is not None, None):
        if not filled(values):
            continue
        if len(values) == 1 and is_comment(values[0]):
            text = text if layout.is_list else "#"
        elif len(values) < required or filled(values[layout.width :]):
            fix = f"Mend the line; a value that holds {layout.separator!r} needs quotes."
            raise _ragged(number, len(values), layout, fix)
        if len(values) > layout.width:
            text = text.rsplit(layout.separator, len(values) - layout.width)[0]
        yield text + layout.separator * (layout.width - len(values))


def _records(layout: Layout) -> Iterator[tuple[int, str, list[str]]]:
    """Give each record's first line number, its text and its values."""
    number = layout.start + 1
    pending: list[str] = []

    def lines() -> Iterator[str]:
        for line in islice(layout.file.lines(), layout.start, None):
            pending.append(line)
            yield line

    try:
        for values in records(lines(), layout.separator, strict=True):
            yield number, "".join(pending).rstrip("\r\n"), values
            number += len(pending)
            pending.clear()
    except csv.Error as error:
        raise layout.file.error(
            number,
            f"a quoted value does not end properly within {MAX_LINE_BYTES:,} bytes. "
            'Close the quote, and write a quote inside a value as "".',
        ) from error


def _ragged(number: int, width: int, layout: Layout, fix: str) -> FileError:
    found, expected = counted(width, "value"), counted(layout.width, "column")
    problem = f"{found}, but the table has {expected} (see line {layout.start + 1})."
    return layout.file.error(number, f"{problem} {fix}")
