"""The persistent record of every epsilon and delta spent in a database."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from fractions import Fraction
from itertools import starmap
from pathlib import Path

from dpsql.db import catalog
from dpsql.db.catalog import LEDGER_SCHEMA, Connection
from dpsql.db.statements import statement
from dpsql.errors import BudgetError, DpsqlError
from dpsql.privacy.periods import Calendar, Span
from dpsql.version import check_format


@dataclass(frozen=True)
class Charge:
    charged_at: datetime
    release: str
    release_id: str
    source: str
    source_columns: str  # This JSON maps options to columns, as in {"src": "caller"}.
    source_files: str  # This JSON maps roles to paths, as in {"rows": "/data/calls.csv"}.
    protected_unit: str
    method: str
    epsilon: Fraction
    span: Span | None = None
    delta: Fraction = Fraction(0)

    @property
    def columns(self) -> dict[str, str]:
        stored = json.loads(self.source_columns).items()  # "beside" describes a second source.
        return {name: column for name, column in stored if column and name != "beside"}

    @property
    def files(self) -> dict[str, Path]:
        return {role: Path(path) for role, path in json.loads(self.source_files).items()}


@dataclass(frozen=True)
class Ledger:
    """The ledger as it stood when it was read."""

    limit: Fraction | None = None
    charges: tuple[Charge, ...] = ()
    calendar: Calendar | None = None  # If there is one, the limit applies to each of its periods.
    delta_limit: Fraction = Fraction(0)  # It applies wherever `limit` does.

    @property
    def spent(self) -> Fraction:
        """Sequential composition gives this epsilon for a person who is in every release."""
        return sum((charge.epsilon for charge in self.charges), Fraction(0))

    @property
    def deltas(self) -> "Ledger":
        """Deltas compose as epsilons do, so this ledger has them in the epsilons' place."""
        charges = tuple(replace(each, epsilon=each.delta) for each in self.charges if each.delta)
        return Ledger(None if self.limit is None else self.delta_limit, charges, self.calendar)

    def by_period(self, clock: str) -> tuple[Fraction, list[tuple[range, Fraction]]]:
        """Return the epsilon that all periods on this clock have paid, and what some paid beyond.

        Periods of one clock compose in parallel. On another clock the same row could be in any
        period, so that clock's fullest period counts against all of them.
        """
        everywhere, spans = Fraction(0), defaultdict(list)
        for charge in self.charges:
            if self.calendar and charge.span and self.calendar.divides(charge.span):
                spans[charge.span.clock].append((charge.span, charge.epsilon))
            else:
                everywhere += charge.epsilon
        runs = {each: self.calendar.runs(spans[each]) for each in spans} if self.calendar else {}
        own = runs.pop(clock, [])
        return everywhere + sum(max(spent for _, spent in other) for other in runs.values()), own

    def remaining(self, span: Span | None = None) -> Fraction | None:
        """Return the epsilon left for a release of this span, or of all rows if there is none."""
        if self.limit is None:
            return None
        spent, runs = self.by_period(span.clock if span else "")
        if self.calendar and span and self.calendar.divides(span):
            asked = self.calendar.touched(span)
            runs = [run for run in runs if run[0].start < asked.stop and asked.start < run[0].stop]
        return max(self.limit - spent - max((more for _, more in runs), default=0), Fraction(0))

    def affords(self, epsilon: Fraction, span: Span | None) -> bool:
        return (left := self.remaining(span)) is None or epsilon <= left

    def charge_for(self, release_id: str) -> Charge:
        for charge in self.charges:
            if charge.release_id == release_id:
                return charge
        raise DpsqlError("This release was made in another database. Give that one as --db.")


def read(cursor: Connection) -> Ledger:
    if not catalog.has_schema(cursor, LEDGER_SCHEMA):
        return Ledger()
    ledger = catalog.qualified(cursor, LEDGER_SCHEMA)
    check_format(catalog.scalar(cursor, f"SELECT format_version FROM {ledger}.settings"), "ledger")
    (settings,) = catalog.records(cursor, f"FROM {ledger}.settings")
    rows = catalog.records(cursor, f"SELECT * EXCLUDE (id) FROM {ledger}.charges ORDER BY id")
    spans, calendar = {}, None
    if "spans" in catalog.table_names(cursor, LEDGER_SCHEMA):
        spans = {id: Span(*rest) for id, *rest in cursor.sql(f"FROM {ledger}.spans").fetchall()}
        calendar = next(starmap(Calendar, cursor.sql(f"FROM {ledger}.calendar").fetchall()), None)
    for row in rows:  # Format version 1 has no deltas.
        row |= {"epsilon": Fraction(row["epsilon"]), "delta": Fraction(row.get("delta") or 0)}
    charges = tuple(Charge(span=spans.get(row["release_id"]), **row) for row in rows)
    limit, delta_limit = settings["epsilon_limit"], Fraction(settings.get("delta_limit") or 0)
    return Ledger(None if limit is None else Fraction(limit), charges, calendar, delta_limit)


def read_whole(cursor: Connection, stored: dict[str, str]) -> Ledger:
    """Read the ledger, and refuse one that has lost charges and so understates the total.

    `stored` gives the id of each release in the database, by name.
    """
    ledger = read(cursor)
    paid = {charge.release_id for charge in ledger.charges}
    if unpaid := [name for name, id in stored.items() if id not in paid]:
        raise DpsqlError(
            f"The ledger has no charge for {', '.join(unpaid)}, so the epsilon spent is unknown. "
            f"If this is an export, give the working database as --db. If {LEDGER_SCHEMA} was "
            "dropped or edited, restore it from a copy; or drop those releases, and subtract all "
            "that you have ever spent from a new limit."
        )
    return ledger


def pay(connection: Connection, charge: Charge) -> Ledger:
    """Check the limit and commit the charge. Return the ledger with that charge in it."""
    with _editing(connection) as (cursor, ledger):
        books = {"epsilon": (epsilons := read(cursor)), "delta": epsilons.deltas}
        for name, book in books.items():
            if not book.affords(getattr(charge, name), charge.span):
                raise BudgetError(f"This release needs {name} past the limit. Nothing was spent.")
        cursor.execute(
            f"INSERT INTO {ledger}.charges "
            f"SELECT coalesce(max(id), 0) + 1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM {ledger}.charges",
            [str(value) for value in (*astuple(charge)[:-2], charge.delta)],
        )
        if charge.span:
            row = [charge.release_id, *astuple(charge.span)]
            cursor.execute(f"INSERT INTO {ledger}.spans VALUES (?, ?, ?, ?, ?)", row)
        return read(cursor)


def set_limit(
    connection: Connection, limit: Fraction | None, calendar: Calendar | None, delta: Fraction
) -> None:
    with _editing(connection) as (cursor, ledger):
        texts = [None if limit is None else str(limit), str(delta)]
        cursor.execute(f"UPDATE {ledger}.settings SET epsilon_limit = ?, delta_limit = ?", texts)
        cursor.execute(f"DELETE FROM {ledger}.calendar")
        if calendar:
            cursor.execute(f"INSERT INTO {ledger}.calendar VALUES (?, ?)", astuple(calendar))


@contextmanager
def _editing(connection: Connection) -> Iterator[tuple[Connection, str]]:
    """Open a transaction on the ledger's own cursor, which no caller's rollback can undo."""
    with catalog.writing(connection) as cursor, catalog.transaction(cursor):
        read(cursor)  # This refuses a newer format.
        ledger = catalog.qualified(cursor, LEDGER_SCHEMA)
        if not catalog.has_schema(cursor, LEDGER_SCHEMA):
            cursor.execute(statement("privacy/create_ledger", ledger=ledger))
        if "spans" not in catalog.table_names(cursor, LEDGER_SCHEMA):
            cursor.execute(statement("privacy/period_tables", ledger=ledger))
        if catalog.scalar(cursor, f"SELECT format_version FROM {ledger}.settings") < 2:
            cursor.execute(statement("privacy/add_delta", ledger=ledger))
        yield cursor, ledger
