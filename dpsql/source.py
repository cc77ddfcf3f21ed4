"""Finding what SOURCE names: a table, a view or a file. No row is read here."""

from __future__ import annotations

import csv
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from dpsql import catalog
from dpsql.arguments import Location
from dpsql.catalog import Connection
from dpsql.columns import coordinate_columns
from dpsql.errors import DpsqlError, UsageError
from dpsql.files.load.column_types import not_a_coordinate
from dpsql.files.load.missing import unsettled_marker
from dpsql.files.load.origins import Origin, loaded_files, origin_of
from dpsql.privacy import ledger
from dpsql.sql_types import is_numeric
from dpsql.statements import identifier, readable, statement
from dpsql.views import files_in_views

if TYPE_CHECKING:
    from dpsql.remote.table import RemoteTable


@dataclass(frozen=True)
class Source:
    name: str  # the table's own name
    label: str  # for the ledger; `find_table` finds it again
    relation: str  # quoted and qualified
    types: dict[str, str]  # by column
    origins: tuple[Origin, ...] = ()  # of the tables that `load` made: itself, or those it reads
    hidden_columns: tuple[str, ...] = ()  # of the tables behind a view
    loaded_as: dict[str, str | None] = field(default_factory=dict)  # a view's column -> a table's
    file: Path | None = None  # that `load` read it from
    owner: Connection | None = None  # set if only that connection sees the rows
    remote: RemoteTable | None = None  # set if another engine holds the rows

    def reading(self, columns: Mapping[str, str | None], *, copied: bool = False) -> Source:
        """Ready to give these columns, by option. A remote one checks what it can without a row."""
        if self.remote is None:
            return self
        remote = self.remote.reading(columns, copied)
        return replace(self, remote=remote, types=remote.types)

    def check_ids(self, column: str) -> None:
        """Refuse a column in which one row could change how the others are told apart."""
        if re.search(r"\b(VARIANT|UNION)\b", self.types[column]):  # some values cannot be compared
            raise UsageError(
                f"The ids in {column!r} have mixed types. Cast them to text in a view."
            )
        # `load` reads coordinates as numbers unless one is text, so a row can respell the rest.
        loaded = self.loaded_as.get(column, column)
        typed_text = any(origin.typed_text for origin in self.origins)
        is_coordinate = typed_text and loaded in coordinate_columns(
            self.hidden_columns or [*self.types]
        )
        if is_coordinate and self.types[column] == "DOUBLE":
            raise UsageError(
                f"The column {column!r} was loaded as a coordinate, so 7 and 007 may have become "
                "one value. If it holds ids, give it another name in the file."
            )
        for origin in self.origins:
            if loaded in origin.unsettled:
                raise unsettled_marker(column, origin.unsettled[loaded])

    def check_numbers(self, column: str) -> None:
        kind = self.types[column]
        if not (is_numeric(kind) or kind.startswith(("VARCHAR", "ENUM"))):
            raise UsageError(f"The column {column!r} holds no numbers. Give --x and --y.")
        loaded = self.loaded_as.get(column, column)
        for origin in self.origins:
            if loaded in origin.unreadable:
                raise not_a_coordinate(column, origin.unreadable[loaded])


def find_source(connection: Connection, source: Location) -> Path | Source:
    return as_file(connection, source) or find_table(connection, str(source))


def as_file(connection: Connection, source: Location) -> Path | None:
    """The file that SOURCE names, or None if it names a table."""
    path = Path(source).expanduser()
    if not isinstance(source, str):
        return path
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on an overlong name
        return None
    with catalog.ASKING:
        if _locate(connection, source) is None:
            return path
        if path.is_dir():
            return None
        if loaded_files(connection).get(source) == path.resolve():
            return path
    raise UsageError(
        f"{source!r} names both a file and a table. "
        f"Write ./{source} for the file, or main.{source} for the table."
    )


def find_table(connection: Connection, name: str) -> Source:
    with catalog.ASKING:
        return _describe(connection, name)


def _describe(connection: Connection, name: str) -> Source:
    parts = _locate(connection, name)
    if parts is None:
        raise DpsqlError(
            f"There is no file, table or view named {name!r}. "
            'Check the path and --db; `dpsql sql "SHOW TABLES"` lists the committed tables.'
        )
    database, schema, table = parts
    relation = identifier(*parts)
    try:
        described = connection.sql(f"FROM {relation}")
    except duckdb.Error as error:
        raise DpsqlError(f"{name!r} cannot be read: {error}") from None
    hidden = database == "temp" or _in_transaction(connection)
    origin = origin_of(connection, table) if schema == "main" else None
    return Source(
        name=table,
        label=".".join(map(readable, _shortest(connection, parts))),
        relation=relation,
        types=dict(zip(described.columns, map(str, described.types), strict=True)),
        origins=(origin,) if origin else (),
        file=loaded_files(connection).get(table) if schema == "main" else None,
        owner=connection if hidden else None,
    )


def kept_files(connection: Connection) -> list[Path]:
    """What nothing may overwrite: files that tables, views or releases read, and the databases."""
    with catalog.own_cursor(connection) as cursor:
        charges = ledger.read(cursor).charges
        return [
            *loaded_files(cursor).values(),
            *files_in_views(connection),
            *(file for charge in charges for file in charge.files.values()),
            *catalog.database_files(cursor),
        ]


def _locate(connection: Connection, name: str) -> tuple[str, str, str] | None:
    """(database, schema, table) for a name as it stands, or else for its dotted parts."""
    known = connection.execute(statement("release/relations")).fetchall()
    for wanted in ([name], dotted_parts(name)):
        for database, schema, table, on_path in known:
            spellings = [[database, schema, table], [schema, table]]
            spellings += [[database, table]] * (schema == "main") + [[table]] * on_path
            if _folded(wanted) in map(_folded, spellings):
                return database, schema, table
    return None


def dotted_parts(name: str) -> list[str]:
    return next(csv.reader([name.replace("\n", " ").replace("\r", " ")[:1000]], delimiter="."))


def _shortest(connection: Connection, parts: tuple[str, ...]) -> tuple[str, ...]:
    """Without the parts that go without saying, since a database's name changes with its file's."""
    if parts[0] != catalog.scalar(connection, "SELECT current_database()"):
        return parts
    return parts[2:] if parts[1] == "main" else parts[1:]


def _folded(parts: list[str]) -> list[str]:
    return [part.lower() for part in parts]


def _in_transaction(connection: Connection) -> bool:
    first, second = (catalog.scalar(connection, "SELECT txid_current()") for _ in range(2))
    return first == second
