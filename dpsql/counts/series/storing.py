"""Storing an append. The series gains all of it in one transaction, or stays as it was."""

from dataclasses import replace
from typing import Any

from dpsql.counts.options import Options
from dpsql.counts.series import described, totals
from dpsql.counts.series.history import Append, append_of, period_text
from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.opening import scratch_database
from dpsql.db.statements import literal, statement
from dpsql.privacy import ledger
from dpsql.privacy.noisy import Spending
from dpsql.releases import store
from dpsql.releases.release import parsed_about
from dpsql.releases.store import Contents

_STAGED = "new_periods"


def store_append(
    cursor: Connection, plan: Any, spending: list[Spending], contents: Contents
) -> None:
    """Write the new periods as a release of their own, and then copy them into the series."""
    name, options = plan.charge.release, plan.options
    with catalog.transaction(cursor):
        earlier: dict[str, Any] = {}
        if store.stored_name(cursor, name) is None:
            store.create(cursor, name, plan.about(contents), spending, contents)
            appends, _ = _as_series(cursor, name)
            totals.put_spanning_rows_first(cursor, name)
        else:
            appends, earlier = _as_series(cursor, name)
            with scratch_database() as scratch, catalog.own_cursor(scratch) as staged:
                store.create(staged, _STAGED, plan.about(contents), spending, contents)
                appends = appends + _as_series(staged, _STAGED)[0]
                _copy(staged, cursor, name, appends, options)
        whole = described.of_series(contents, earlier, appends, options)
        about = _whole_plan(cursor, plan, options, appends, earlier).about(whole)
        cursor.execute(f"DELETE FROM {catalog.qualified(cursor, name)}.about")
        store.write_about(cursor, name, about)


def _as_series(cursor: Connection, name: str) -> tuple[list[Append], dict[str, Any]]:
    """Return a release's appends and parameters. One that is no series yet is made one."""
    schema = catalog.qualified(cursor, name)
    about = parsed_about(catalog.records(cursor, f"FROM {schema}.about")[0])
    parameters = about["parameters"]
    if "series" in parameters:
        return parameters["series"], parameters
    query = f"SELECT max(count), bool_or(reliable) FROM {schema}.totals"
    append = append_of(about, *cursor.execute(query).fetchall()[0])
    label = literal(f"{period_text(append['period'])}: ")
    cursor.execute(statement("counts/series_steps", schema=schema, label=label))
    return [append], parameters


def _copy(
    staged: Connection, cursor: Connection, name: str, appends: list[Append], options: Options
) -> None:
    source, target = catalog.qualified(staged, _STAGED), catalog.qualified(cursor, name)
    lacking = [
        each for each in ((staged, source), (cursor, target)) if not _marks_part_periods(*each)
    ]
    if len(lacking) == 1:
        _mark_as_whole_periods(*lacking[0])
    for table in ("counts", "spending", "measurements"):
        store.insert(
            cursor, f"{target}.{table}", staged.sql(f"FROM {source}.{table}").to_arrow_table()
        )
    adds, doubtful = described.counts_add_up(appends, options), described.is_doubtful(appends)
    more = totals.read_totals(staged, _STAGED)
    totals.add_totals(cursor, name, more, options, adds=adds, doubtful=doubtful)


def _mark_as_whole_periods(cursor: Connection, schema: str) -> None:
    for table in (f"{schema}.counts", f"{schema}.totals"):
        cursor.execute(statement("counts/part_period", table=table))
        cursor.execute(f"UPDATE {table} SET part_period = false WHERE period IS NOT NULL")


def _marks_part_periods(cursor: Connection, schema: str) -> bool:
    return "part_period" in cursor.sql(f"FROM {schema}.counts").columns


def _whole_plan(
    cursor: Connection, plan: Any, options: Options, appends: list[Append], earlier: dict[str, Any]
) -> Any:
    """Return the plan of a release of the whole series, which then describes it."""
    book, period = ledger.read(cursor), described.whole_period(appends)
    charges = [book.charge_for(each["release_id"]) for each in appends]
    return replace(
        plan,
        charge=replace(plan.charge, epsilon=described.series_epsilon(charges, options)),
        source=plan.source.during(period),
        options=replace(
            options,
            period=period,
            time_format=appends[0]["time_format"],
            trust_view=options.trust_view or earlier.get("trust_view", False),
        ),
    )
