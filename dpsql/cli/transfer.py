"""The commands that move data in and out."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from dpsql.cli.options import Db, Name, for_reading
from dpsql.cli.output import print_table
from dpsql.database import DEFAULT_PATH, connect
from dpsql.statements import readable

app = Typer()


@app.command()
def load(
    file: Annotated[Path, Argument(metavar="FILE", help="The file to read.")],
    table: Annotated[str | None, Option(metavar="NAME", help="Default: the file's name.")] = None,
    format: Annotated[str | None, Option(metavar="F", help="Default: told from the file.")] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a table loaded before.")] = False,
    db: Db = DEFAULT_PATH,
) -> None:
    """Read a file into a table. Prints exact figures."""
    with connect(db) as database:
        loaded = database.load(file, table, format=format, replace=replace)
    columns = ", ".join(f"{name} {kind}" for name, kind in loaded.columns.items())
    print(f"Loaded {loaded.rows:,} rows into {loaded.table} ({columns}).", *loaded.notes, sep="\n")


@app.command()
def export(
    names: Annotated[list[str], Argument(metavar="NAME...", help="The releases to export.")],
    to: Annotated[str, Option(metavar="PATH_OR_URL", help="Its ending chooses the format.")],
    replace: Annotated[bool, Option("--replace", help="Replace an earlier export.")] = False,
    db: Db = DEFAULT_PATH,
) -> None:
    """Write releases, and nothing else, for analysts."""
    from dpsql.files.export import shown

    with for_reading(db) as database:
        database.export(names, to=to, replace=replace)
    print(f"Wrote {shown(to)}.")


@app.command()
def aggregate(
    name: Name,
    regions: Annotated[Path, Option(metavar="FILE", help="Polygons, as GeoJSON.")],
    key: Annotated[str, Option(metavar="COL", help="The property that names each polygon.")],
    db: Db = DEFAULT_PATH,
) -> None:
    """Count a point release by polygon. Costs no budget."""
    with connect(db) as database:
        largest = database.aggregate(name, regions, key).order("2 DESC").limit(10)
        print(f"Wrote {readable(name)}.regions. Its largest counts:")
        print_table(largest.columns, [(key, round(count)) for key, count in largest.fetchall()])


@app.command()
def report(
    name: Name,
    to: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    replace: Annotated[bool, Option("--replace", help="Replace an earlier report.")] = False,
    db: Db = DEFAULT_PATH,
) -> None:
    """Write an HTML page about a release. Safe to hand out."""
    with for_reading(db) as database:
        database.report(name, to, replace=replace)
    print(f"Wrote {to}.")


@app.command()
def demo(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where to work.")] = Path("dpsql-demo"),
    db: Annotated[str | None, Option(metavar="FILE", help="Default: demo.duckdb in DIR.")] = None,
) -> None:
    """Make sample data, release it and query the releases."""
    from dpsql.cli.demo import run_demo

    run_demo(folder, db)
