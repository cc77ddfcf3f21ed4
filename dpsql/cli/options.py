"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dpsql.arguments import check_location
from dpsql.database import DEFAULT_PATH, Database, connect

Db = Annotated[str, Option("--db", metavar="FILE", envvar="DPSQL_DB", help="The working database.")]
From = Annotated[
    str | None,
    Option(
        "--from",
        metavar="URL",
        help="The PostgreSQL or Spark Connect server that has the source. Default: DPSQL_FROM.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Name = Annotated[str, Argument(metavar="NAME", help="A release, as `dpsql list` names it.")]


def for_reading(path: str) -> Database:
    """Read-only, so that other readers are not locked out and no empty file is left behind."""
    path = path or DEFAULT_PATH
    check_location("--db", path)
    exists = Path(path).expanduser().exists()
    return connect(path, read_only=True) if exists else connect(":memory:")
