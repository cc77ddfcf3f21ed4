"""Missing values in staged text. Only the user can say whether a marker such as NA is one."""

import shlex
from dataclasses import dataclass

from dpsql.db.catalog import Connection
from dpsql.db.statements import literal
from dpsql.errors import FileError
from dpsql.sources.load.fields import NUMBER
from dpsql.sources.load.staging import find_staged, rewrite_staged

_MARKERS = ("na", "n/a", "nan", "null", "none", "#n/a", "<na>")


@dataclass(frozen=True)
class Marker:
    text: str
    among_numbers: bool


def clear_missing(connection: Connection, column: str, null: str | None) -> None:
    texts = ", ".join(literal(text.strip(" ")) for text in (r"\N", null) if text)
    rewrite_staged(connection, column, "NULL", f"{column} IN ({texts})")


def find_marker(connection: Connection, column: str, null: str | None) -> Marker | None:
    """A value that may stand for a missing one, and that `null` does not settle."""
    is_marker = f"(strlen({column}) <= 4 AND lower({column}) IN {_MARKERS})"
    if null == "" or (text := find_staged(connection, column, is_marker)) is None:
        return None
    is_text = f"NOT {is_marker} AND NOT regexp_full_match({column}, {literal(NUMBER)})"
    among_numbers = find_staged(connection, column, is_text) is None
    # Once NA is known to be the file's marker, Nan beside other names is a name.
    return Marker(text, among_numbers) if among_numbers or null is None else None


def unsettled_marker(column: str, marker: str) -> FileError:
    return FileError(
        f"The column {column!r} holds {marker}, which may mean that a value is missing. If so, "
        f"read the file with --null {shlex.quote(marker)}, and write all missing values that way. "
        "If it is a real value, give --null ''."
    )
