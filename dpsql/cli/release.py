"""The commands that spend budget."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from dpsql.cli.options import Db, From, for_reading
from dpsql.database import DEFAULT_PATH, Database, connect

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
DryRun = Annotated[
    bool, Option("--dry-run", help="Show the budget split and exact data checks. Spends nothing.")
]


def _column(help: str) -> Any:
    return Option(metavar="COL", help=help)


def _release(method: Callable[..., object], context: Context) -> None:
    """The flags are the method's keywords."""
    keywords = dict(context.params)
    opened = for_reading if keywords["dry_run"] else connect
    with opened(keywords.pop("db")) as database:
        print(method(database, **keywords))


@app.command()
def graph(
    context: Context,
    source: Source,
    epsilon: Epsilon,
    src: Annotated[str | None, _column("One end of each edge.")] = None,
    dst: Annotated[str | None, _column("The other end.")] = None,
    public_nodes: Annotated[
        str | None,
        Option(metavar="SOURCE", help="Keep these ids. The list must not come from the edges."),
    ] = None,
    node_id: Annotated[str | None, _column("The ids in --public-nodes.")] = None,
    method: Annotated[str, Option(help="smooth-dk, dk-grouped or dk-pa.")] = "smooth-dk",
    name: NewName = None,
    out: Out = None,
    replace: Replace = False,
    dry_run: DryRun = False,
    from_url: From = None,
    db: Db = DEFAULT_PATH,
) -> None:
    """Release a synthetic graph that hides each relationship."""
    _release(Database.release_graph, context)


@app.command()
def points(
    context: Context,
    source: Source,
    epsilon: Epsilon,
    person: Annotated[str | None, _column("Hide each person with all their rows.")] = None,
    max_points: Annotated[
        int | None, Option(metavar="K", help="Rows kept per person. Default: chosen privately.")
    ] = None,
    one_row_per_person: Annotated[
        bool, Option("--one-row-per-person", help="Hide single rows: nobody has two.")
    ] = False,
    x: Annotated[str | None, _column("The x coordinate or longitude.")] = None,
    y: Annotated[str | None, _column("The y coordinate or latitude.")] = None,
    bounds: Annotated[
        str | None,
        Option(
            metavar="XMIN,YMIN,XMAX,YMAX",
            help="From public knowledge, never from the data. Default: found privately.",
        ),
    ] = None,
    coordinates: Annotated[
        str | None, Option(metavar="lonlat|planar", help="Default: told from the columns' names.")
    ] = None,
    method: Annotated[str, Option(help="refine, logical-grid or adaptive-grid.")] = "refine",
    sse_threshold: Annotated[
        float | None, Option(help="logical-grid: merge cells within this squared error.")
    ] = None,
    density_threshold: Annotated[
        float | None, Option(help="logical-grid: merge regions within this many rows per area.")
    ] = None,
    name: NewName = None,
    out: Out = None,
    replace: Replace = False,
    dry_run: DryRun = False,
    from_url: From = None,
    db: Db = DEFAULT_PATH,
) -> None:
    """Release counts over a map that hide each person."""
    _release(Database.release_points, context)
