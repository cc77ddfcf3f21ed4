"""The commands that look at releases and the ledger, or tidy them."""

from typing import Annotated

import duckdb
from typer import Argument, Option, Typer

from dpsql.cli.options import Db, From, Json, Name, for_reading
from dpsql.cli.output import print_json, print_records, print_table
from dpsql.database import DEFAULT_PATH, connect
from dpsql.interrupts import stoppable
from dpsql.sql_functions import FUNCTIONS, register

app = Typer()


@app.command("list")
def list_releases(json: Json = False, db: Db = DEFAULT_PATH) -> None:
    """List the releases."""
    with for_reading(db) as database:
        releases = database.list()
    if json:
        print_json(releases)
    elif releases:
        print_records(releases, "name", "kind", "method", "epsilon", "created_at")
    else:
        print(f"There are no releases in {db}. Make one with `dpsql release`.")


@app.command()
def show(name: Name, json: Json = False, db: Db = DEFAULT_PATH) -> None:
    """Describe a release and where its budget went."""
    with for_reading(db) as database:
        release = database.show(name)
    if json:
        print_json(release.as_dict())
    else:
        print(release, end="\n\n")
        print_records(release.spending, "step", "epsilon", "sensitivity")


@app.command()
def evaluate(name: Name, json: Json = False, from_url: From = None, db: Db = DEFAULT_PATH) -> None:
    """Compare a release with the raw data. For the custodian only."""
    with for_reading(db) as database:
        evaluation = database.evaluate(name, from_url=from_url)
    if json:
        print_json(evaluation)
    else:
        print(f"NOT PRIVATE: {evaluation['note']}", end="\n\n")
        print_records(evaluation["metrics"], "metric", "raw", "released", "error", "error_kind")


@app.command()
def drop(name: Name, db: Db = DEFAULT_PATH) -> None:
    """Delete a release. Its epsilon stays spent."""
    with connect(db) as database:
        database.drop(name)
    print(f"Dropped {name}. Its epsilon stays spent.")


@app.command()
def budget(
    limit: Annotated[
        str | None, Option(metavar="E", help="Cap the database's total epsilon; `none` lifts it.")
    ] = None,
    json: Json = False,
    db: Db = DEFAULT_PATH,
) -> None:
    """Show the epsilon spent, or set a limit on it."""
    with for_reading(db) if limit is None else connect(db) as database:
        totals = database.budget(limit)
    if json:
        print_json(totals)
        return
    if totals["limit"] is None:
        print("Epsilon spent: {spent:g}. No limit is set.".format_map(totals))
    else:
        print("Epsilon spent: {spent:g} of {limit:g}. {remaining:g} remains.".format_map(totals))
    if totals["sources"]:
        print_records(totals["sources"], "source", "protected_unit", "spent")


@app.command()
def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="One or more SQL statements.")],
    db: Db = DEFAULT_PATH,
) -> None:
    """Run SQL. Answers from raw tables are exact, and not private."""
    kinds = {statement.type for statement in duckdb.extract_statements(query)}
    releases = any(function in query.lower() for function in FUNCTIONS)
    reads_only = kinds == {duckdb.StatementType.SELECT} and not releases
    with for_reading(db) if reads_only else connect(db) as database:
        if releases:
            register(database)
        stoppable(database.connection)
        result = database.sql(query)
        if result is not None:
            print_table(result.columns, result.select("COLUMNS(*)::VARCHAR").fetchall())
