"""Finding what SOURCE names: a file, a local table or view, or one in another engine."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.names import readable
from dpsql.db.opening import database_files
from dpsql.errors import DpsqlError, UsageError
from dpsql.privacy import ledger
from dpsql.runtime.arguments import Location, check_text
from dpsql.sources.inputs import Input, Role
from dpsql.sources.load.files import files_in, is_pattern
from dpsql.sources.load.origins import loaded_files
from dpsql.sources.local import find_table, locate
from dpsql.sources.remote import connect_to
from dpsql.sources.source import Source
from dpsql.sources.views.walk import files_in_views

# A local table's label cannot match, since a name with such characters is quoted there.
_REMOTE_LABEL = re.compile(r"(?P<table>.+) at (?P<place>\w+://[^ \"]*)", re.DOTALL)


@contextmanager
def open_source(connection: Connection, source: Location, from_url: Any) -> Iterator[Path | Source]:
    """Open SOURCE. `from_url` defaults to `DPSQL_FROM`, and "" means the local database."""
    if (target := _target(from_url)) is None:
        yield as_file(connection, source) or find_table(connection, str(source))
    else:
        with connect_to(target) as engine:
            yield engine.find(os.fspath(source))


def find_beside(connection: Connection, given: Location, source: Source) -> Path | Source:
    """Find a local file, or else a table in the same engine as the `source`."""
    from dpsql.sources.remote.table import RemoteTable  # It needs Arrow, as `dpsql list` does not.

    if file := as_file(connection, given):
        return file
    if isinstance(source, RemoteTable):
        return source.engine.find(os.fspath(given))
    return find_table(connection, str(given))


@contextmanager
def charged_source(
    connection: Connection, charge: ledger.Charge, from_url: Any
) -> Iterator[Source]:
    """Open what a charge was for, and refuse it if it is evidently other data now."""
    with ExitStack() as opened:
        source = opened.enter_context(reopen_source(connection, charge.source, from_url))
        _check_unchanged(source, charge.columns, charge.files.get("rows"), charge.release)
        if beside := json.loads(charge.source_columns).get("beside"):
            label, columns = beside["source"], beside["columns"]
            server = from_url if _REMOTE_LABEL.fullmatch(label) else None
            table = opened.enter_context(reopen_source(connection, label, server))
            _check_unchanged(table, columns, charge.files.get("beside"), charge.release)
            inputs = {name: Input(column, Role.KEY) for name, column in columns.items()}
            source = replace(source, beside=table.reading(inputs, copied=True))
        yield source


def _check_unchanged(
    source: Source, columns: dict[str, str], file: Path | None, release: str
) -> None:
    gone = [column for column in columns.values() if column not in source.types]
    if gone or source.file != file:
        lost = f"the column {gone[0]!r}" if gone else "the data"
        raise DpsqlError(
            f"The table {source.label} no longer has {lost} that {release} was made from. Load "
            f"{file or 'that data'} into it again, as with `dpsql load`, --table and --replace."
        )


@contextmanager
def reopen_source(connection: Connection, label: str, from_url: Any) -> Iterator[Source]:
    """Open the source that the ledger names, and never a table of the same name somewhere else."""
    remote = _REMOTE_LABEL.fullmatch(label)
    if remote is None:
        if from_url:
            raise UsageError(f"This release was made from the local {label}. Leave out --from.")
        table = find_table(connection, label)
        yield table.without_statistics(table.lineage())  # Its release read it this way.
        return
    elsewhere = UsageError(
        f"This release was made from {label}. Give that server as --from: "
        "the columns that were used are then copied into memory for the comparison."
    )
    if (target := _target(from_url)) is None:
        raise elsewhere
    with connect_to(target) as engine:
        if engine.place != remote["place"]:
            raise elsewhere
        yield engine.find(remote["table"])


def _target(from_url: Any) -> Any:
    target = os.environ.get("DPSQL_FROM", "") if from_url is None else from_url
    if not isinstance(target, str):
        return target
    check_text("--from", target)
    return target or None


def as_file(connection: Connection, source: Location) -> Path | None:
    """Return the file, folder or pattern that SOURCE names, or None if it names a table."""
    path = Path(source).expanduser()
    if not isinstance(source, str):
        return path
    if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on an overlong name
        if "://" in source or not is_pattern(path):
            return None
        with catalog.ASKING:
            return None if locate(connection, source) else path
    with catalog.ASKING:
        if locate(connection, source) is None:
            return path
        if loaded_files(connection).get(source) == path.resolve():
            return path
        if path.is_dir():
            return None
    raise UsageError(
        f"{source!r} names both a file and a table. "
        f"Write {shlex.quote(f'./{source}')} for the file, or "
        f"{shlex.quote(f'main.{readable(source)}')} for the table."
    )


def kept_files(connection: Connection) -> list[Path]:
    """List what must not be overwritten: databases, and files behind tables, views or releases."""
    with catalog.own_cursor(connection) as cursor:
        charges = ledger.read(cursor).charges
        read = [
            *loaded_files(cursor).values(),
            *(file for charge in charges for file in charge.files.values()),
        ]
        return [*with_parts(read), *files_in_views(connection), *database_files(cursor)]


def with_parts(paths: list[Path]) -> list[Path]:
    """List the paths, and the files within those that are folders or patterns."""
    return [file for path in dict.fromkeys(paths) for file in (path, *files_in(path.absolute()))]
