"""The commands that spend budget."""

from typing import Annotated

from typer import Argument, Option, Typer

from dpsql.cli.options import Db
from dpsql.database import DEFAULT_PATH, connect

app = Typer(no_args_is_help=True, help="Spend epsilon on a private release.")

Source = Annotated[str, Argument(metavar="SOURCE", help="A table, a view or a file.")]
Epsilon = Annotated[
    str, Option("--epsilon", metavar="E", help="The budget to spend. Smaller is more private.")
]
NewName = Annotated[
    str | None, Option("--name", metavar="NAME", help="The release's schema. Default: SOURCE_dp.")
]
Out = Annotated[str | None, Option(metavar="PATH", help="Export the release here as well.")]
Replace = Annotated[
    bool, Option("--replace", help="Pay again, and replace the release and the --out file.")
]


@app.command()
def graph(
    source: Source,
    epsilon: Epsilon,
    src: Annotated[str | None, Option(metavar="COL", help="One end of each edge.")] = None,
    dst: Annotated[str | None, Option(metavar="COL", help="The other end.")] = None,
    method: Annotated[str, Option(help="smooth-dk, dk-grouped or dk-pa.")] = "smooth-dk",
    name: NewName = None,
    out: Out = None,
    replace: Replace = False,
    db: Db = DEFAULT_PATH,
) -> None:
    """Release a synthetic graph that hides each relationship."""
    with connect(db) as database:
        print(
            database.release_graph(
                source,
                epsilon,
                src=src,
                dst=dst,
                method=method,
                name=name,
                out=out,
                replace=replace,
            )
        )
