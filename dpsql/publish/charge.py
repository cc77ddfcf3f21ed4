"""A release's charge in the ledger, and the paid part of the release: pay, measure, store."""

import json
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any

import duckdb

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.errors import BudgetError, DpsqlError, cause_of
from dpsql.privacy import ledger, randomness
from dpsql.privacy.accountant import pay
from dpsql.privacy.periods import Span
from dpsql.publish.options import Options
from dpsql.publish.plan import Plan
from dpsql.publish.request import Request
from dpsql.releases import store
from dpsql.runtime.interrupts import interruptible
from dpsql.runtime.progress import step
from dpsql.sources.source import Source
from dpsql.sources.times import Clock, is_temporal, is_zoned_type


def new_charge(
    name: str, epsilon: Fraction, options: Options, request: Request, source: Source
) -> ledger.Charge:
    """Describe the release for the ledger, which unlike the release may name files and columns."""
    files = {"rows": source.file} | {f"keys {n}": file for n, file in enumerate(request.key_files)}
    columns: dict[str, Any] = dict(request.columns)
    if beside := source.beside:
        files["beside"] = beside.file
        read = {name: each.column for name, each in beside.inputs.items()}
        columns["beside"] = {"source": beside.label, "columns": read}
    release_id = randomness.public_generator().bytes(16).hex()
    return ledger.Charge(
        # The time is taken before any row is read, since the running time depends on the data.
        charged_at=datetime.now(UTC).replace(tzinfo=None, microsecond=0),
        release=name,
        release_id=release_id,
        source=source.label,
        source_columns=json.dumps(columns),
        source_files=json.dumps(
            {role: str(file.resolve()) for role, file in files.items() if file}
        ),
        protected_unit=options.unit.description,
        method=options.method,
        epsilon=epsilon,
        span=_span(source, release_id),
        delta=request.delta,
    )


def _span(source: Source, release_id: str) -> Span | None:
    """Return the period that is read. A time column of unknown origin gets a clock of its own."""
    if source.period is None or source.beside:  # The rows beside the source are in no period.
        return None
    time = source.inputs["time"]
    made_by, read_by = source.clock(time.column), _reading(time.clock, source.types[time.column])
    clock = release_id if made_by is None else " ".join(filter(None, [made_by, read_by]))
    return Span(time.column, clock, *map(datetime.fromisoformat, source.period))


def _reading(clock: Clock, sql_type: str) -> str:
    """Name a way to read times. Two ways share a name only if no value gets two times from them.

    Parallel composition over periods rests on that. Ledgers hold these names, so none may change
    its meaning: the empty one is for ISO text as it is written, and for a zoned type in UTC.
    """
    if is_temporal(sql_type) and (clock.zone == "UTC" or not is_zoned_type(sql_type)):
        return ""
    if clock.zone is None and len(clock.formats) == 1:
        return "" if clock.formats == Clock.formats else clock.formats[0]
    # A lone format with %z needs a zone, so it cannot have this name.
    return f"{json.dumps(sorted(clock.formats))} %z={clock.zone or ''}"


def pay_and_store(connection: Connection, plan: Plan) -> ledger.Ledger:
    """Commit the charge, make the release and store it. Return the ledger with that charge."""
    charge = plan.charge
    try:
        with interruptible():
            accountant, paid = pay(connection, charge)
            # If a library loses an interrupt, this inner `interruptible` still stops the writing.
            with step("Measuring and building"), interruptible():
                contents = plan.measure(accountant)
            assert accountant.remaining == 0, "`spending` must sum to epsilon"
            with step("Writing the release"), catalog.own_cursor(connection) as cursor:
                plan.request.store(cursor, plan, accountant.spending, contents)
    except BudgetError:
        raise
    except KeyboardInterrupt:
        raise KeyboardInterrupt(_aftermath(connection, charge)) from None
    except (DpsqlError, duckdb.Error, OSError, MemoryError) as error:
        raise DpsqlError(f"{cause_of(error)} {_aftermath(connection, charge)}") from None
    return paid


def _aftermath(connection: Connection, charge: ledger.Charge) -> str:
    """Say what a failure left behind. That is looked up, since it can fail just after a commit."""
    stays = f"its epsilon of {float(charge.epsilon):g} stays charged"
    if charge.delta:
        stays += f", as does its delta of {float(charge.delta):g}"
    try:
        with catalog.own_cursor(connection) as cursor:
            if charge not in ledger.read(cursor).charges:
                return "Nothing was spent."
            if store.release_ids(cursor).get(charge.release) == charge.release_id:
                return f"The release was stored, and {stays}."
    except (DpsqlError, duckdb.Error, MemoryError):
        return "Its epsilon may stay charged: see `dpsql budget` and `dpsql list`."
    return f"No release was stored, and {stays}."
