"""Which calls of DuckDB's file readers take each row once, and read it by its own text alone."""

import glob
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, statement
from dpsql.errors import FileError
from dpsql.sources.load.doubts import holds_a_row
from dpsql.sources.load.files import files_in

GUESSES = (
    "which guesses from all rows how to read each one (`dpsql load` the file, or give read_csv "
    "`columns` and `auto_detect = false`)"
)
_OF_ANY_FILES = "filename|compression|hive_(partitioning|types|types_autocast)"
_OF_TEXT = "columns|auto_detect|(date|timestamp)_?format"
_OF_LINES = "compression|header|skip|delim|sep|quote|escape|new_line|encoding|max(imum)?_line_size"
# By reader. With `comment`, or a lenient option such as `ignore_errors`, one odd line can make
# DuckDB lose the next.
_HARMLESS_OPTIONS = {
    "read_parquet|parquet_scan": "binary_as_string|can_have_nan|schema|union_by_name",
    "read_csv(_auto)?": f"{_OF_TEXT}|{_OF_LINES}|nullstr|decimal_separator|thousands"
    "|force_not_null|allow_quoted_nulls",
    "read_(nd)?json(_auto)?": f"{_OF_TEXT}|format|records|maximum_object_size",
    "read_(nd)?json_objects": "format|maximum_object_size",
}


class Reading(NamedTuple):
    reader: str
    names: list[str]  # of files, folders or patterns
    options: dict[str, Any]  # None where one is no constant


def reader_doubt(name: str, options: dict[str, Any]) -> str | None:
    """Say why a table function may not be row-wise, from its options alone."""
    harmless = next((h for names, h in _HARMLESS_OPTIONS.items() if re.fullmatch(names, name)), "")
    if not harmless:
        return f"{name}()"
    # With `columns`, read_json guesses no type unless it is told to, but read_csv still does.
    guesses = options.get("auto_detect", "csv" in name or name.endswith("_auto")) is not False
    if "columns" in harmless and (guesses or "columns" not in options):
        return f"{name}(), {GUESSES}"
    for needed in ("format", "records"):
        default = "newline_delimited" if (needed, "nd") == ("format", name[5:7]) else None
        is_guessed = str(options.get(needed, default)).lower() in ("none", "auto")
        if is_guessed and needed in harmless.split("|"):
            return f"{name}(), which guesses from the rows unless it is given `{needed}`"
    unknown = (each for each in options if not re.fullmatch(f"{_OF_ANY_FILES}|{harmless}", each))
    return next((f"the option {option} of {name}()" for option in unknown), None)


def files_doubt(connection: Connection, reading: Reading) -> str | None:
    """Say why one of the files could change how others are read. DuckDB itself lists them."""
    files: list[Path] = []
    for name in reading.names:
        listed = connection.execute("FROM glob(?)", [name]).fetchall()
        files += [Path(file) for (file,) in listed] or expanded(name)
    if not files or not all(file.is_file() for file in files):
        return "files that are not found on this machine under a plain path"
    _check_read_once(files)
    if "parquet" in reading.reader and len(files) > 1:
        schemas = connection.execute(statement("views/parquet_schemas"), [reading.names])
        if len(schemas.fetchall()) > 1:
            return "Parquet files of different columns or types, where one file decides for all"
    is_typed_csv = "csv" in reading.reader and not reader_doubt(reading.reader, reading.options)
    if is_typed_csv and (doubt := _lines_doubt(connection, reading)):
        return doubt
    return _partition_doubt(files, reading.options)


def _lines_doubt(connection: Connection, reading: Reading) -> str | None:
    """Read CSV files as the view does, but as text, to find a line that another can change."""
    options = {key: value for key, value in reading.options.items() if re.fullmatch(_OF_LINES, key)}
    columns = reading.options["columns"]
    separator = options.get("delim", options.get("sep", ","))
    if None in options.values() or not (isinstance(columns, dict) and isinstance(separator, str)):
        return f"{reading.reader}() with options that are not plain constants"
    separator = separator.replace("\\t", "\t")
    names = list(map(identifier, columns))
    is_quoted_away = " OR ".join(holds_a_row(name, separator, len(names)) for name in names)
    # DuckDB drops a byte order mark from the first line alone, which a new line can displace.
    has_header = options.get("header") is True
    has_mark = "false" if has_header else f"starts_with({names[0]}, chr(65279))"
    options |= {"columns": dict.fromkeys(columns, "VARCHAR"), "auto_detect": False}
    given = ", ".join(f"{key} = ?" for key in options)
    rows = f"read_csv(?, hive_partitioning = false, {given})"
    query = f"SELECT {has_mark} FROM {rows} WHERE {has_mark} OR {is_quoted_away} LIMIT 1"
    try:
        found = connection.execute(query, [reading.names, *options.values()]).fetchall()
    except duckdb.Error:  # The view may still be read, since it decodes only its own columns.
        return (
            "a CSV file whose lines cannot all be read (give read_csv its `encoding` and every "
            "column, or `dpsql load` the file)"
        )
    if not found:
        return None
    if found[0][0]:
        return "a CSV file with a byte order mark past its start (`dpsql load` the file)"
    return (
        "a CSV file in which a quoted value could be several rows (mend its quotes, or give "
        "read_csv `quote = ''` if it quotes nothing)"
    )


def _partition_doubt(files: list[Path], options: dict[str, Any]) -> str | None:
    """A folder such as `hour=7` gives a column of numbers, until one row has `hour=unknown`."""
    if options.get("hive_partitioning") is False:
        return None
    keys, *others = {
        frozenset(part.partition("=")[0].lower() for part in file.parent.parts if "=" in part)
        for file in files
    }
    if others:
        return "files of which only some are in folders such as hour=7"
    guessed = keys - {key.lower() for key in options.get("hive_types") or ()}
    is_text = options.get("hive_types_autocast") is False and options.get("hive_partitioning")
    if not guessed or is_text:
        return None
    remedy = "`dpsql load` the folder, or give the reader `hive_types`"
    return f"folders whose names decide the type of {min(guessed)} ({remedy})"


def _check_read_once(files: list[Path]) -> None:
    """A row that is read twice would be hidden only at twice the epsilon."""
    seen: dict[object, Path] = {}
    for file in files:
        status = file.stat()
        identity = (status.st_dev, status.st_ino) if status.st_ino else file.resolve()
        if identity in seen:
            raise FileError(
                f"The view reads the rows of {seen[identity]} twice, the second time as {file}. "
                "Remove the link, or name each file once."
            )
        seen[identity] = file


def files_named(name: str | Path) -> set[Path]:
    """Find what a path, folder or pattern stands for, with links followed."""
    return {file.resolve() for file in expanded(name)}


def expanded(name: str | Path) -> set[Path]:
    """Find every file that DuckDB or `load` may take the name for, under the path that it has."""
    path = os.path.expanduser(str(name).removeprefix("file://"))  # noqa: PTH111
    patterns = (path, glob.escape(path), f"{glob.escape(path)}/**") if path else ()
    found = (
        Path(file)
        for pattern in patterns
        for file in glob.glob(pattern, recursive=True, include_hidden=True)  # noqa: PTH207
    )
    loaded = files_in(Path(path).absolute()) if path else []
    return {file.absolute() for file in (*found, *loaded) if file.is_file()}
