"""Options that several commands share."""

from pathlib import Path

from click import argument, option

from dpsql.arguments import check_location
from dpsql.database import DEFAULT_PATH, Database, connect

db_option = option(
    "--db",
    metavar="FILE",
    default=DEFAULT_PATH,
    envvar="DPSQL_DB",
    help=f"The working database. Default: DPSQL_DB, or else {DEFAULT_PATH}.",
)
from_option = option(
    "--from",
    "from_url",
    metavar="URL",
    help="The PostgreSQL or Spark Connect server that has the source. Default: DPSQL_FROM.",
)
json_option = option("--json", is_flag=True, help="Print JSON.")
name_argument = argument("name")


def for_reading(path: str) -> Database:
    """Read-only, so that other readers are not locked out and no empty file is left behind."""
    path = path or DEFAULT_PATH
    check_location("--db", path)
    exists = Path(path).expanduser().exists()
    return connect(path, read_only=True) if exists else connect(":memory:")
