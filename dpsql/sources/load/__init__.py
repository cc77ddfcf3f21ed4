"""Files and in-memory data into tables, with no row lost or changed silently."""

import dataclasses
import itertools
import os
from pathlib import Path

import duckdb

from dpsql.db import catalog
from dpsql.db.catalog import Connection, scalar
from dpsql.db.names import plain_name
from dpsql.db.opening import database_files
from dpsql.db.statements import identifier, statement
from dpsql.errors import DpsqlError, FileError, UsageError
from dpsql.runtime.arguments import check_location, check_text
from dpsql.sources.load.files import files_in, is_pattern, stem_and_suffix
from dpsql.sources.load.formats import read_files, refuse_options
from dpsql.sources.load.objects import read_object
from dpsql.sources.load.origins import Origin, is_view, mark_loaded, origin_of, table_comments
from dpsql.sources.load.reading import REGISTERED, STACKED, STAGED, Reading, Rows
from dpsql.sources.load.text_file import check_encoding

LARGEST_COPIED = 100_000_000  # bytes of Parquet; copying more would take most of a release's time


@dataclasses.dataclass(frozen=True)
class Loaded:
    """What `load` made. The figures are exact, so they are for the custodian only.

    Attributes:
        table: The table's name.
        rows: Its number of rows.
        columns: Each column's DuckDB type, by name.
        notes: Sentences on what was skipped, converted or assumed.
    """

    table: str
    rows: int
    columns: dict[str, str]
    notes: tuple[str, ...]


def load(
    connection: Connection,
    data: object,
    *,
    table: str | None = None,
    replace: bool = False,
    strict: bool = False,
    may_view: bool = False,
    verbatim: bool = False,
    **given: str | None,
) -> Loaded:
    """Copy files, a DataFrame, Arrow table or networkx graph into a table, whole or not at all.

    The options `given` are `format`, `null`, `encoding` and `layer`.
    `strict` is for a table whose use is not known yet: it refuses an NA among any numbers, and a
    needless option. A release refuses an NA only among its ids, and checks its options itself.
    With `may_view`, a large Parquet file gets a view instead, unless it has a table already.
    `verbatim` is for a public list: numbers in text keep their spelling, so 2.0 is not made 2.
    """
    path = _existing_file(data) if isinstance(data, str | os.PathLike) else None
    # Merely opening and closing a database's file would give up this process's lock on it.
    databases = [db for db in database_files(connection) if db.exists()]
    for file in files_in(path) if path else ():
        if any(map(file.samefile, databases)):
            raise FileError(f"{file} is an open database. Name one of its tables as the source.")
    options = {name: value for name, value in given.items() if value is not None}
    check_encoding(options.get("encoding", "utf-8"))
    table = _table_name(table, path)
    _check_name_is_free(connection, table, replace)
    if path is None:
        refuse_options(set(options))
    reading = Reading(connection, strict, verbatim)
    try:
        # Readers make temporary objects only, so they can run before the transaction.
        rows = read_files(reading, path, options) if path else read_object(reading, data)
        with catalog.transaction(connection):
            _check_name_is_free(connection, table, replace)  # It may have been taken meanwhile.
            return _store(reading, rows, table, path, may_view)
    except (duckdb.Error, OSError) as error:
        kind = FileError if path else DpsqlError
        cause = str(error).partition("\n")[0]
        raise kind(f"Cannot load {path or 'the data'}: {cause}") from error
    finally:
        connection.execute(f"DROP TABLE IF EXISTS {STAGED}; DROP TABLE IF EXISTS {STACKED}")
        connection.unregister(REGISTERED)


def table_for(connection: Connection, path: Path, layer: str | None = None) -> str:
    """Name the table for a release's file. It never holds another file, or was edited since."""
    name = stem = _table_name(None, path) + ("" if layer is None else f"_{plain_name(layer)}")
    for number in itertools.count(2):
        if not table_comments(connection, name):
            break
        origin = origin_of(connection, name)
        if origin and origin.path == str(path.resolve()):
            count = f"SELECT count(*) FROM {catalog.qualified(connection, 'main', name)}"
            if is_view(connection, name) or origin.rows in (None, scalar(connection, count)):
                break
        name = f"{stem}_{number}"
    return name


def _existing_file(name: str | os.PathLike[str]) -> Path:
    if "://" in str(name):
        raise FileError("dpsql reads local files only. Download the file, then load it.")
    check_location("The file's name", name)
    path = Path(name).expanduser().absolute()
    check_text("The file's path", os.path.realpath(path))
    if not (os.path.isfile(path) or os.path.isdir(path) or is_pattern(path)):  # noqa: PTH112, PTH113
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise FileError(f"{path} {problem}. Give the path of a saved file or a folder.")
    return path


def _table_name(table: str | None, path: Path | None) -> str:
    if table is None and path is not None:
        return plain_name(stem_and_suffix(path)[0])
    if table is None or not table.strip():
        raise UsageError("The table needs a name. Give one with --table (table= in Python).")
    return table


def _check_name_is_free(connection: Connection, table: str, replace: bool) -> None:
    for name, comment in table_comments(connection, table).items():
        if Origin.from_comment(comment) is None:
            raise UsageError(
                f"{name!r} is a table or view that dpsql did not load, so it is never replaced. "
                "Load the data under another name with `dpsql load --table NAME`."
            )
        if not replace:
            raise UsageError(
                f"Table {name!r} already exists. Pass --replace, or another name with --table."
            )


def _store(reading: Reading, rows: Rows, table: str, path: Path | None, may_view: bool) -> Loaded:
    connection = reading.connection
    # The name is written in full, because a temporary table of the same name would be found first.
    [(database, schema)] = connection.sql("SELECT current_database(), current_schema()").fetchall()
    target = identifier(database, schema, table)
    if is_view(connection, table):
        connection.execute(f"DROP VIEW {target}")
    is_large = path and path.is_file() and path.stat().st_size > LARGEST_COPIED
    as_view = may_view and rows.viewable and is_large
    kind = "VIEW" if as_view and not table_comments(connection, table) else "TABLE"
    if rows.uncompressed:
        _create_uncompressed(connection, target, rows)
    else:
        query = statement("load/create_table", kind=kind, table=target, query=rows.query)
        connection.execute(query)
    count = scalar(connection, f"SELECT count(*) FROM {target}")
    file = str(path.resolve()) if path else None
    mark_loaded(connection, kind, target, dataclasses.replace(rows.origin, path=file, rows=count))
    columns = dict(row[:2] for row in connection.execute(f"DESCRIBE {target}").fetchall())
    return Loaded(table, count, columns, tuple(dict.fromkeys(reading.notes)))


def _create_uncompressed(connection: Connection, table: str, rows: Rows) -> None:
    described, plain = connection.sql(rows.query), " USING COMPRESSION uncompressed"
    columns = (
        f"{identifier(name)} {kind}{plain if name in rows.uncompressed else ''}"
        for name, kind in zip(described.columns, described.types, strict=True)
    )
    connection.execute(f"CREATE OR REPLACE TABLE {table} ({', '.join(columns)})")
    connection.execute(f"INSERT INTO {table} {rows.query}")
