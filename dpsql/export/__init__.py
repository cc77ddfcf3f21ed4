"""Handing releases out, as new files or tables that hold nothing else."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import duckdb

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.urls import shown
from dpsql.errors import DpsqlError, UsageError
from dpsql.export.contents import Handout, Outline
from dpsql.export.duckdb_file import DuckdbFile
from dpsql.export.table_files import Csv, Folder, Parquet
from dpsql.releases.kinds import KINDS, part_of
from dpsql.releases.release import Release
from dpsql.runtime.arguments import Location


class Destination(Protocol):
    """A file, folder or server. `check` refuses beforehand what `write` could not do."""

    def check(self, outlines: list[Outline], replace: bool, kept: list[Path]) -> None: ...

    def holds(self, outline: Outline, release_ids: list[str]) -> bool:
        """Tell whether it is an export of this release, as it was under one of these ids."""

    def write(self, cursor: Connection, handouts: list[Handout]) -> None: ...


def _map_file(path: Path) -> Destination:
    from dpsql.export.map_files import MapFile  # It is slow to import.

    return MapFile(path)


_FORMATS: dict[str, Callable[[Path], Destination]] = {
    **dict.fromkeys((".duckdb", ".ddb", ".db"), DuckdbFile),
    ".parquet": Parquet,
    ".csv": Csv,
    **dict.fromkeys((".geojson", ".gpkg"), _map_file),
}


def check_target(outlines: list[Outline], to: Location, replace: bool, kept: list[Path]) -> None:
    """Refuse an export that could not succeed, or would overwrite one of the `kept` files.

    A series replaces its own earlier export unasked, since it has all of that export's figures.
    """
    try:
        target = _destination(os.fspath(to), outlines[0])
        replace = replace or all(_holds_series(target, outline) for outline in outlines)
        target.check(outlines, replace, kept)
    except OSError as error:
        raise DpsqlError(f"Cannot write {shown(to)}: {error.strerror or error}.") from None


def _holds_series(target: Destination, outline: Outline) -> bool:
    ids = [each["release_id"] for each in outline.parameters.get("series", ())]
    return bool(ids) and target.holds(outline, ids)


def export(
    releases: list[Release],
    to: Location,
    replace: bool,
    kept: list[Path],
    table: str | None = None,
    whole: bool = False,
) -> list[str]:
    """Write the releases, with whole counts if `whole`. Return notes on the result for the user."""
    if not releases:
        raise UsageError("Name a release to export.")
    releases = list({release.name: release for release in releases}.values())
    try:
        # One transaction makes all tables come from the same moment.
        with catalog.own_cursor(releases[0].connection) as cursor, catalog.transaction(cursor):
            handouts = [Handout(cursor, release, table) for release in releases]
            outlines = [handout.outline for handout in handouts]
            check_target(outlines, to, replace, kept)
            if whole:
                _round(cursor, handouts)
            _destination(os.fspath(to), outlines[0]).write(cursor, handouts)
    except (OSError, duckdb.Error) as error:
        raise DpsqlError(f"Cannot write {shown(to)}: {str(error).rstrip('.')}.") from None
    return list(dict.fromkeys(note for handout in handouts for note in handout.notes))


def _round(cursor: Connection, handouts: list[Handout]) -> None:
    for handout in handouts:
        if note := handout.release.round_counts(cursor, handout):
            handout.mark_rounded(note)
    if not any(handout.notes for handout in handouts):
        raise UsageError("--round is for releases of counts or points. Leave it out.")


def _destination(to: str, first: Outline) -> Destination:
    if "://" in to:
        from dpsql.export.server import Server  # SQLAlchemy is slow to import.

        return Server(to)
    path = Path(to).expanduser()
    suffix, formats = path.suffix.lower(), _FORMATS | part_of(first.kind, "Release").formats()
    if to.endswith(("/", os.sep)) or (to and suffix not in formats and path.is_dir()):
        return Folder(path)
    if suffix in formats:
        return formats[suffix](path)
    problem = "The target's ending names no format"
    if any(suffix in part_of(kind, "Release").formats() for kind in KINDS):
        problem = f"A {suffix} file cannot hold {first.name!r}, which is a {first.kind} release"
    raise UsageError(
        f"{problem}. Give a file ending in {', '.join(formats)}, a folder ending in /, "
        "or a database URL."
    )
