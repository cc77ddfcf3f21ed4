"""Handing releases out, as new files or tables that hold nothing else."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

import duckdb

from dpsql import catalog
from dpsql.arguments import Location
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError, UsageError
from dpsql.files.export.contents import PLANAR, kind_of
from dpsql.files.export.duckdb_file import DuckdbFile
from dpsql.files.export.edge_list import EdgeList
from dpsql.files.export.folder import Folder
from dpsql.files.export.geojson import GeoJson
from dpsql.files.export.graphml import GraphMl
from dpsql.files.export.parquet import Parquet
from dpsql.files.export.spreadsheet import Csv
from dpsql.files.export.urls import is_url, shown
from dpsql.release import Release

__all__ = ["PLANAR", "check_target", "export", "shown"]


class Destination(Protocol):
    def check(self, kinds: dict[str, str], replace: bool, kept: list[Path]) -> None: ...

    def check_ids(self, ids: list[str]) -> None: ...

    def write(self, cursor: Connection, releases: list[Release]) -> None: ...


_FORMATS: dict[str, Callable[[Path], Destination]] = {
    **dict.fromkeys((".duckdb", ".ddb", ".db"), DuckdbFile),
    ".parquet": Parquet,
    ".csv": Csv,
    ".geojson": GeoJson,
    ".graphml": GraphMl,
    **dict.fromkeys((".txt", ".edges", ".edgelist", ".el"), EdgeList),
}


def check_target(
    kinds: dict[str, str], to: Location, replace: bool, kept: list[Path], ids: Iterable[object] = ()
) -> None:
    """Refuse an export that could not succeed, or would overwrite one of the `kept` files.

    `kinds` gives each release's kind, or PLANAR, by name, and `ids` are a public list's values,
    so that `--out` is checked before it is paid for.
    """
    try:
        destination = _destination(os.fspath(to))
        destination.check(kinds, replace, kept)
        if texts := [value for value in ids if isinstance(value, str)]:
            destination.check_ids(texts)
    except OSError as error:
        raise DpsqlError(f"Cannot write {shown(to)}: {error.strerror or error}.") from None


def export(releases: list[Release], to: Location, replace: bool, kept: list[Path]) -> None:
    if not releases:
        raise UsageError("Name a release to export.")
    releases = list({release.name: release for release in releases}.values())
    check_target({release.name: kind_of(release) for release in releases}, to, replace, kept)
    try:
        # One transaction, so that all tables come from the same moment.
        with catalog.own_cursor(releases[0].connection) as cursor, catalog.transaction(cursor):
            _destination(os.fspath(to)).write(cursor, releases)
    except (OSError, duckdb.Error) as error:
        raise DpsqlError(f"Cannot write {shown(to)}: {str(error).rstrip('.')}.") from None


def _destination(to: str) -> Destination:
    if is_url(to):
        from dpsql.files.export.server import Server  # SQLAlchemy is slow to import

        return Server(to)
    path = Path(to).expanduser()
    if to.endswith(("/", os.sep)):
        return Folder(path)
    if path.suffix.lower() in _FORMATS:
        return _FORMATS[path.suffix.lower()](path)
    if to and path.is_dir():
        return Folder(path)
    raise UsageError(
        f"The target's ending names no format. Give a file ending in {', '.join(_FORMATS)}, "
        "a folder ending in /, or a database URL."
    )
