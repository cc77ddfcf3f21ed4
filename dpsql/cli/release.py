"""The commands that spend budget. Their flags are the keywords of the Python API."""

from collections.abc import Callable
from typing import Any

from click import argument, group, option

from dpsql.cli.options import db_option, existing, exists, from_option
from dpsql.database import Database, connect

Command = Callable[..., None]

_source = argument("source")
_epsilon = option(
    "--epsilon", metavar="E", required=True, help="The budget to spend. Smaller is more private."
)


def _common_options(command: Command) -> Command:
    options = [
        option("--null", metavar="TEXT", help="What means missing in a text file, such as NA."),
        option("--trust-view", is_flag=True, help="Vouch for a view that is not row-wise."),
        option("--name", metavar="NAME", help="The release's schema. Default: SOURCE_dp."),
        option("--out", metavar="PATH", help="Export the release here as well."),
        option(
            "--replace", is_flag=True, help="Pay again; replace the release and the --out file."
        ),
        option(
            "--dry-run", is_flag=True, help="Show the budget split and exact data checks, free."
        ),
        from_option,
        db_option,
    ]
    for add in reversed(options):
        command = add(command)
    return command


def _release(method: Callable[..., object], /, db: str, **keywords: Any) -> None:
    dry_run = keywords["dry_run"]  # it leaves no file behind
    with existing(db if exists(db) else ":memory:") if dry_run else connect(db) as database:
        print(method(database, **keywords))


@group()
def release() -> None:
    """Spend epsilon on a private release."""


@release.command()
@_source
@_epsilon
@option("--src", metavar="COL", help="One end of each edge.")
@option("--dst", metavar="COL", help="The other end.")
@option("--public-nodes", metavar="SOURCE", help="Keep these ids, which must not come from edges.")
@option("--node-id", metavar="COL", help="The ids in --public-nodes.")
@option("--method", default="smooth-dk", help="smooth-dk (the default), dk-grouped or dk-pa.")
@_common_options
def graph(**keywords: Any) -> None:
    """Release a synthetic graph that hides each relationship.

    SOURCE is a table, a view or a file.
    """
    _release(Database.release_graph, **keywords)


@release.command()
@_source
@_epsilon
@option("--person", metavar="COL", help="Hide each person with all their rows.")
@option(
    "--max-points",
    metavar="K",
    type=int,
    help="Rows that a person counts for. Default: chosen privately.",
)
@option("--one-row-per-person", is_flag=True, help="Hide single rows: nobody has two.")
@option("--protect", metavar="row", help="Hide single rows, even if a person has several.")
@option("--x", metavar="COL", help="The x coordinate or longitude.")
@option("--y", metavar="COL", help="The y coordinate or latitude.")
@option(
    "--bounds",
    metavar="XMIN,YMIN,XMAX,YMAX",
    help="From public knowledge, never from the data. Default: found privately.",
)
@option("--coordinates", metavar="lonlat|planar", help="Default: told from the columns' names.")
@option("--method", default="refine", help="refine (the default), logical-grid or adaptive-grid.")
@option("--sse-threshold", type=float, help="logical-grid: merge cells within this squared error.")
@option(
    "--density-threshold", type=float, help="logical-grid: merge within this many rows per area."
)
@_common_options
def points(**keywords: Any) -> None:
    """Release counts over a map that hide each person.

    SOURCE is a table, a view or a file.
    """
    _release(Database.release_points, **keywords)
