"""What every reader hands to `load`, and the little they share."""

import glob
from dataclasses import dataclass, field
from pathlib import Path

from dpsql.db.catalog import Connection
from dpsql.db.statements import literal
from dpsql.errors import FileError
from dpsql.sources.load.origins import Origin

# Temporary, so that text which is later converted or refused never reaches the database file.
STAGED = "temp.main.dpsql_staged_text"
STACKED = "temp.main.dpsql_stacked_files"
REGISTERED = "dpsql_registered_object"


@dataclass(frozen=True)
class Rows:
    """A query that gives the table's content."""

    query: str
    notes: tuple[str, ...] = ()
    origin: Origin = field(default_factory=lambda: Origin(None, False))  # `load` adds path and rows
    spoiled: tuple[str, ...] = ()  # its unsettled columns that would be numbers without the marker
    viewable: bool = False  # the query reads one file, and would do so in any later session


def discard_staged(connection: Connection) -> None:
    connection.execute(f"DROP TABLE IF EXISTS {STAGED}")
    connection.execute(f"DROP TABLE IF EXISTS {STACKED}")
    connection.unregister(REGISTERED)


def one_file(path: Path) -> str:
    """The path as an SQL string that DuckDB, which expands wildcards, takes for this file only."""
    name = path.as_posix()
    pattern = glob.escape(name)
    if "\\" in name and pattern != name:  # In a pattern, DuckDB takes a backslash for a slash.
        raise FileError(f"{path} has both a backslash and one of * ? [ in its name. Rename it.")
    return literal(pattern)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
