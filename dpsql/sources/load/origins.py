"""Where a loaded table came from. The record is its comment, so it goes when the table does."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from dpsql.db.catalog import Connection
from dpsql.db.statements import literal, statement

_MARK = "Loaded by dpsql: "


@dataclass(frozen=True)
class Origin:
    path: str | None  # None for data that was in memory
    typed_text: bool  # its column types were inferred from text, and so depend on its rows
    unsettled: dict[str, str] = field(default_factory=dict)  # column -> a marker such as NA
    unreadable: dict[str, str] = field(default_factory=dict)  # column -> why it is no coordinate
    rows: int | None = None  # as loaded

    @staticmethod
    def from_comment(comment: str | None) -> "Origin | None":
        """The origin that a comment records; None if it is not a comment that `load` wrote."""
        if comment is None or not comment.startswith(_MARK):
            return None
        try:
            return Origin(**json.loads(comment.removeprefix(_MARK)))
        except (ValueError, TypeError):
            return None


def mark_loaded(
    connection: Connection, quoted_table: str, origin: Origin, kind: str = "TABLE"
) -> None:
    comment = literal(_MARK + json.dumps(asdict(origin)))
    connection.execute(f"COMMENT ON {kind} {quoted_table} IS {comment}")


def loaded_files(connection: Connection) -> dict[str, Path]:
    """Each table that was loaded from a file, with that file's absolute path."""
    return {
        table: Path(origin.path)
        for table, comment in table_comments(connection).items()
        if (origin := Origin.from_comment(comment)) and origin.path
    }


def origin_of(connection: Connection, table: str) -> Origin | None:
    return next(map(Origin.from_comment, table_comments(connection, table).values()), None)


def is_view(connection: Connection, name: str) -> bool:
    query = statement("load/views_named", name=literal(name))
    return bool(connection.execute(query).fetchall())


def table_comments(connection: Connection, name: str | None = None) -> dict[str, str | None]:
    """The current schema's tables and views, or the one called `name`, with their comments."""
    wanted = "NULL" if name is None else literal(name)
    return dict(connection.execute(statement("load/table_comments", name=wanted)).fetchall())
