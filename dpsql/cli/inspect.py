"""The commands that look at releases and the ledger, or tidy them."""

import duckdb
from click import argument, command, option

from dpsql.cli.options import db_option, existing, exists, from_option, json_option, name_argument
from dpsql.cli.output import print_json, print_records, print_table
from dpsql.database import DEFAULT_PATH, connect
from dpsql.db.catalog import Connection
from dpsql.privacy.periods import CALENDAR_UNITS
from dpsql.privacy.units import Person
from dpsql.releases.records import Budget
from dpsql.runtime.stoppable import stoppable
from dpsql.sql_functions import offering_functions


@command("list")
@json_option
@db_option
def list_releases(json: bool, db: str) -> None:
    """List the releases."""
    with existing(db) as database:
        releases = database.list()
    if json:
        print_json(releases)
    elif releases:
        cost = ["epsilon", "delta"] if any(each["delta"] for each in releases) else ["epsilon"]
        print_records(releases, "name", "kind", "method", *cost, "created_at")
    else:
        print(f"There are no releases in {db}. Make one with `dpsql release`.")


@command()
@name_argument
@json_option
@db_option
def show(name: str, json: bool, db: str) -> None:
    """Describe a release and where its budget went."""
    with existing(db) as database:
        release = database.show(name)
    if json:
        print_json(release.as_dict())
    else:
        print(release.details, end="\n\n")
        print_records(release.spending, "step", "epsilon", "sensitivity")


@command()
@name_argument
@json_option
@from_option
@db_option
def evaluate(name: str, json: bool, from_url: str | None, db: str) -> None:
    """Compare a release with the raw data. For the custodian only."""
    with existing(db) as database:
        evaluation = database.evaluate(name, from_url=from_url)
    if json:
        print_json(evaluation)
    else:
        print(f"NOT PRIVATE: {evaluation['note']}", end="\n\n")
        print_records(evaluation["metrics"], "metric", "raw", "released", "error", "error_kind")


@command()
@name_argument
@db_option
def drop(name: str, db: str) -> None:
    """Delete a release. Its epsilon stays spent."""
    with existing(db, read_only=False) as database:
        database.drop(name)
    print(f"Dropped {name}. Its epsilon stays spent.")


@command()
@option("--limit", metavar="E", help="Cap the database's total epsilon; `none` lifts it.")
@option("--delta", metavar="D", help="With --limit, cap delta too. Default: none is allowed.")
@option("--per", metavar="UNIT", help=f"Cap each period's instead: {', '.join(CALENDAR_UNITS)}.")
@option("--time", metavar="COL", help="The column that says which period a row is in.")
@json_option
@db_option
def budget(
    limit: str | None, delta: str | None, per: str | None, time: str | None, json: bool, db: str
) -> None:
    """Show the epsilon and delta spent, or set a limit on them."""
    with existing(db) if limit is None else connect(db) as database:
        totals = database.budget(limit, delta=delta, per=per, time=time)
    if json:
        print_json(totals)
        return
    deltas = ["delta"] if totals["delta"] or totals["delta_limit"] else []
    if totals["limit"] is None:
        print("Epsilon spent: {spent:g}. No limit is set.".format_map(totals))
    elif totals["per"]:
        print("The limit is {limit:g} per {per} of the column {time!r}.".format_map(totals))
        total = "A person with rows in every {per} has paid {spent:g} in total."
        if any(each["protected_unit"] != Person.description for each in totals["sources"]):
            total = "Over all {per}s, {spent:g} has been spent on the units below."
        print(total.format_map(totals))
    else:
        print("Epsilon spent: {spent:g} of {limit:g}. {remaining:g} remains.".format_map(totals))
    if deltas:
        print(_delta_line(totals).format_map(totals))
    if totals["periods"]:
        print_records(totals["periods"], "period", "spent", "remaining", *deltas)
        print()
    if totals["sources"]:
        print_records(totals["sources"], "source", "protected_unit", "spent", *deltas)


def _delta_line(totals: Budget) -> str:
    if totals["limit"] is None:
        return "Delta spent: {delta:g}."
    if totals["per"]:
        return "Delta spent: {delta:g} in total. Its limit is {delta_limit:g} per {per}."
    return "Delta spent: {delta:g} of {delta_limit:g}. {delta_remaining:g} remains."


@command()
@argument("query")
@db_option
def sql(query: str, db: str) -> None:
    """Run SQL. Answers from raw tables are exact, and not private."""
    kinds = {statement.type for statement in duckdb.extract_statements(query)}
    releases = bool(kinds) and "dp_release_" in query.lower()
    reads_only = kinds == {duckdb.StatementType.SELECT} and not releases
    if reads_only and db == DEFAULT_PATH and not exists(db):  # A query may need no table.
        db = ":memory:"
    with existing(db) if reads_only else connect(db) as database:
        stoppable(database.connection)
        if releases:
            _run_releases(database.connection, query)
        elif (result := database.sql(query)) is not None:
            print_table(result.columns, result.select("COLUMNS(*)::VARCHAR").fetchall())


def _run_releases(connection: Connection, query: str) -> None:
    """Print each release's summary once, even if a later call fails, and then any other columns."""
    with offering_functions(connection) as summaries:
        try:
            for statement in connection.extract_statements(query):
                rows = connection.execute(statement).fetchall()
        finally:
            for summary in summaries:
                print(summary)
    columns = zip(connection.description or (), zip(*rows, strict=True), strict=False)
    others = [(about[0], *values) for about, values in columns if values[0] not in summaries]
    if others:
        header, *rows = zip(*others, strict=True)
        print_table(header, rows)
