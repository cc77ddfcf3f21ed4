"""Public keys: the values that a release is about, whatever the rows are, such as a node list.

They are read from a table, a file or a Python list before anything is charged.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.opening import database_files, scratch_database
from dpsql.db.sql_types import is_numeric
from dpsql.db.statements import statement
from dpsql.errors import DpsqlError, FileError, UsageError
from dpsql.public.python_lists import as_column, distinct_ids, is_networkx
from dpsql.runtime.arguments import check_location
from dpsql.sources.columns import as_numbers, find_column
from dpsql.sources.finding import as_file
from dpsql.sources.inputs import Input, Role
from dpsql.sources.load import load
from dpsql.sources.load.column_types import respell_whole_numbers
from dpsql.sources.load.files import stem_and_suffix
from dpsql.sources.load.formats import is_text
from dpsql.sources.load.header import has_usual_names, may_be_heading
from dpsql.sources.load.reading import STAGED, Reading
from dpsql.sources.load.text_file import EncodingError, as_utf8
from dpsql.sources.local import LocalSource, find_table
from dpsql.sources.remote.table import RemoteTable
from dpsql.sources.source import Source
from dpsql.sources.views.readers import files_named

_ID_COLUMNS = ("id", "node_id", "node")
_SPREADSHEETS = {".csv": "csv", ".tsv": "tsv", ".xlsx": "xlsx", ".xlsm": "xlsx"}
_AS_UTF8 = "Save the list as UTF-8, which Excel calls CSV UTF-8."
_ONE_ENCODING = (
    "--encoding applies to the data and its lists alike. If it is for the data alone, give it to "
    "`dpsql load --replace`, and release that table without it."
)
_GIVE_A_PUBLIC_LIST = (
    "so it could give away what occurs in the data. Give a list that is public whatever the data "
    "is, such as a directory in a table or file of its own, or range(n) in Python. The data needs "
    "no join with it: rows with unlisted values are left out."
)


@dataclass(frozen=True)
class Keys:
    """A public list. Rows with other values are left out. Mechanisms know a key by its index."""

    values: pa.Array | pa.ChunkedArray  # distinct
    file: Path | None = None
    labels: pa.ChunkedArray | None = None  # one for each value, if they were asked for
    has_other_columns: bool = False

    def __len__(self) -> int:
        return len(self.values)


class Listing(NamedTuple):
    """Where an option says that its keys are."""

    flag: str
    given: Any  # a table, a file or a list
    column: str | None = None
    null: str | None = None
    heading: str | None = None  # a name that the column may have, besides the usual ones
    label: str | None = None  # the column that puts each key in a group
    encoding: str | None = None
    ends: tuple[str, ...] = ()  # the source's columns that hold these ids, if not all


def read_keys(connection: Connection, listing: Listing, source: Source) -> Keys:
    """Read the keys in ascending order, as BIGINT or VARCHAR. None may come from the `source`.

    Values under a `heading` stay as they were listed. Ids are matched exactly, so they are
    spelled as the source spells its own: 2.0 is 2, unless the source declares its ids as text.
    """
    if listing.heading is not None:
        return _read(connection, listing, source, verbatim=True)
    types = (source.types[column] for column in listing.ends or source.types)
    verbatim = not (is_from_text(source) or any(map(is_numeric, types)))
    keys = _read(connection, listing, source, verbatim)
    if verbatim or keys.values.type == pa.int64():
        return keys
    ids = as_loaded(keys.values)
    if ids.to_pylist() == keys.values.to_pylist():
        return keys
    found = _keys_of(ids, keys.labels)
    return replace(keys, values=found.values, labels=found.labels)


def _read(connection: Connection, listing: Listing, source: Source, verbatim: bool) -> Keys:
    """Files pass through a scratch database, so they replace no table."""
    flag, given, column, null, heading, label, encoding, _ = listing
    if not isinstance(given, str | Path) and isinstance(given, Iterable):
        if is_networkx(given):
            raise DpsqlError(f"{flag} comes from a networkx graph, {_GIVE_A_PUBLIC_LIST}")
        if column is not None:
            raise UsageError("node_id names a column, and a list of ids has none. Leave it out.")
        if label is None:
            return Keys(distinct_ids(given, flag))
        if isinstance(given, Mapping):
            return _keys_of(as_column(given, flag), as_column(given.values(), flag))
        raise UsageError(f"--group needs each id's group. Give {flag} a table, a file or a dict.")
    check_location(flag, given)
    file = as_file(connection, given)
    if file is None:
        engine = source.engine if isinstance(source, RemoteTable) else None
        table = engine.find(str(given)) if engine else find_table(connection, str(given))
        _check_apart(flag, origins_of(table), source)
        return _keys_in(table, column, label)
    with catalog.own_cursor(connection) as cursor:
        if files_named(file).intersection(database_files(cursor)):
            raise FileError(f"{file} is an open database. Name one of its tables as {flag}.")
    _check_apart(flag, _with_inodes({file.resolve(), *files_named(file)}), source)
    with scratch_database() as scratch:
        load_list = partial(_table, scratch, file, null=null, encoding=encoding, verbatim=verbatim)
        try:
            if heading is not None:
                return Keys(_values_in(load_list, file, listing), file)
            is_bare = label is None and column is None
            listed = _load_ids(load_list, file) if is_bare else load_list()
        except EncodingError as error:
            raise FileError(f"{error.args[0]} {_ONE_ENCODING if encoding else _AS_UTF8}") from None
        return replace(_keys_in(listed, column, label), file=file)


def _table(scratch: Connection, data: object, **options: Any) -> LocalSource:
    return find_table(scratch, load(scratch, data, table="keys", replace=True, **options).table)


def _keys_in(source: Source, column: str | None, label: str | None = None) -> Keys:
    names = list(source.types)
    read = {} if label is None else {"label": find_column(names, label, "--group")}
    read["id"] = id_column([name for name in names if name not in read.values()], column)
    inputs = {name: Input(column, Role.KEY) for name, column in read.items()}
    with source.reading(inputs, copied=True).local_snapshot() as snapshot:
        cursor = snapshot.cursor
        cursor.execute(statement("sources/key_list", source=snapshot.rows))
        typed = []
        for name, column in read.items():
            changed = f"TRY_CAST({name} AS BIGINT)::VARCHAR IS DISTINCT FROM {name}"
            whole = catalog.scalar(cursor, f"SELECT count(*) = 0 FROM key_list WHERE {changed}")
            kind = "BIGINT" if is_numeric(source.types[column]) and whole else "VARCHAR"
            typed.append(f"{name}::{kind} AS {name}")
        repeated = "SELECT id FROM key_list GROUP BY id HAVING count(*) > 1 LIMIT 1"
        if label is not None and (found := cursor.execute(repeated).fetchall()):
            raise FileError(f"The id {found[0][0]!r} is listed in two groups. Give each id one.")
        query = f"FROM (SELECT {', '.join(typed)} FROM key_list) ORDER BY id"
        rows = cursor.sql(query).arrow().read_all()
    labels = None if label is None else rows["label"]
    return Keys(rows["id"], labels=labels, has_other_columns=len(names) > len(read))


def _keys_of(ids: Any, labels: Any) -> Keys:
    columns = {"id": ids} if labels is None else {"id": ids, "label": labels}
    with scratch_database() as scratch:
        return _keys_in(_table(scratch, pa.table(columns)), *columns)


def _values_in(load_list: Callable[..., Source], path: Path, listing: Listing) -> pa.ChunkedArray:
    """A table's column of that name, or else a text file's lines, commas and all."""
    flag, heading = listing.flag, str(listing.heading)
    if not path.exists():
        raise FileError(f"There is no file {path}. Check the path after the @ in {flag}.")
    suffix = stem_and_suffix(path)[1]
    has_lines = is_text(path)
    with suppress(FileError) if has_lines else nullcontext():
        table = load_list(null="")
        is_table = suffix in _SPREADSHEETS or len(table.types) > 1 or not has_lines
        if is_table and heading.lower() in map(str.lower, table.types):
            return _keys_in(table, find_column(list(table.types), heading, flag)).values
        if not has_lines:
            raise _no_column(path, heading)
    with as_utf8(path, listing.encoding) as file:
        lines = [line.strip() for line in file.lines() if line.strip(' \t\r\n",;')]
    if suffix in _SPREADSHEETS and any(re.match('("[^"]*"|[^"])*[,;\t|]', line) for line in lines):
        raise _no_column(path, heading)
    values = [re.sub('^"(.*)"$', r"\1", line).replace('""', '"') for line in lines]
    if values and values[0].lower() == heading.lower():
        del values[0]
    elif values and may_be_heading(values, heading, spreadsheet=suffix in _SPREADSHEETS):
        raise FileError(
            f"The first line of {path.name}, {values[0]!r}, could be a heading or a value. If it "
            f"is a heading, write :{values[0]} after the file's path, or change it to {heading}. "
            f"If not, put a line {heading} above it."
        )
    return distinct_ids(as_numbers(values), flag)


def _no_column(path: Path, heading: str) -> FileError:
    return FileError(
        f"Of the columns in {path.name}, none is called {heading!r}. Choose one, as in "
        f"@{path.name}:COLUMN, or put one value a line in a .txt file."
    )


def is_from_text(source: Source) -> bool:
    """Whether `load` has read its values from text, and so has made 2 of any 2.0."""
    return any(origin.typed_text for origin in source.lineage().origins.values())


def as_loaded(values: pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """What `load` makes of these texts, in the same order."""
    with scratch_database() as scratch:
        scratch.register("listed", pa.table({"id": values}))
        scratch.execute(f"CREATE TEMPORARY TABLE {STAGED} AS SELECT id::VARCHAR AS id FROM listed")
        respell_whole_numbers(Reading(scratch), "id")
        return scratch.table(STAGED).to_arrow_table()["id"]


def id_column(columns: list[str], named: str | None) -> str:
    if named is not None:
        return find_column(columns, named, "--node-id")
    usual = [column for column in columns if column.lower() in _ID_COLUMNS or len(columns) == 1]
    if len(usual) != 1:
        raise UsageError(
            f"Cannot tell which column holds the ids. Give --node-id one of: {', '.join(columns)}."
        )
    return usual[0]


def _load_ids(load_list: Callable[..., LocalSource], path: Path) -> Source:
    """`load` takes a spreadsheet's first text for a name. In a lone column it may well be an id."""
    rows: list[tuple[Any, ...]] = []
    if family := _SPREADSHEETS.get(stem_and_suffix(path)[1]):
        with suppress(FileError):  # It is raised again below, unless the header was its cause.
            table = load_list(format=f"{family}-no-header")
            rows = table.connection.sql(f"FROM {table.relation} LIMIT 10").fetchall()
    ids = [str(row[0]) for row in rows if len(row) == 1] or ["id"]
    if has_usual_names(ids[:1]):
        return load_list()
    if may_be_heading(ids, "node", spreadsheet=False):
        raise UsageError(
            f"The first line of {path.name}, {ids[0]!r}, could be a column's name or an id. If it "
            "is a name, give it as --node-id. If it is an id, add a line above it that says id."
        )
    return table


def _check_apart(flag: str, origins: set[object], source: Source) -> None:
    if origins & origins_of(source):
        raise DpsqlError(f"{flag} reads the data's own source, {_GIVE_A_PUBLIC_LIST}")


def origins_of(source: Source) -> set[object]:
    found = source.lineage()
    return {source.label, *found.tables, *_with_inodes(found.files)}


def _with_inodes(files: Iterable[Path]) -> set[object]:
    """Add each file's inode, which its hard links share."""
    stats = (file.stat() for file in files if file.is_file())
    return {*files, *((stat.st_dev, stat.st_ino) for stat in stats if stat.st_ino)}
