"""The persistent record of every epsilon spent in a database."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from fractions import Fraction
from pathlib import Path
from typing import Any

from dpsql.db import catalog
from dpsql.db.catalog import LEDGER_SCHEMA, Connection
from dpsql.db.statements import statement
from dpsql.errors import BudgetError, DpsqlError
from dpsql.version import FORMAT_VERSION, check_format


@dataclass(frozen=True)
class Charge:
    charged_at: datetime
    release: str
    release_id: str
    source: str
    source_columns: str  # JSON, by option: {"src": "caller", "dst": "callee"}
    source_files: str  # JSON, by role: {"rows": "/data/calls.csv", "nodes": "/data/staff.csv"}
    protected_unit: str
    method: str
    epsilon: Fraction

    @property
    def columns(self) -> dict[str, str]:
        return {name: column for name, column in json.loads(self.source_columns).items() if column}

    @property
    def files(self) -> dict[str, Path]:
        return {role: Path(path) for role, path in json.loads(self.source_files).items()}


@dataclass(frozen=True)
class Ledger:
    """The ledger as it stood when it was read."""

    limit: Fraction | None = None
    charges: tuple[Charge, ...] = ()

    @property
    def spent(self) -> Fraction:
        return sum((charge.epsilon for charge in self.charges), Fraction(0))

    @property
    def remaining(self) -> Fraction | None:
        return None if self.limit is None else max(self.limit - self.spent, Fraction(0))

    def check(self, epsilon: Fraction) -> None:
        if self.limit is not None and self.spent + epsilon > self.limit:
            raise BudgetError(
                f"This release needs epsilon {float(epsilon):g}, but only "
                f"{float(self.remaining or 0):g} of the database's budget limit of "
                f"{float(self.limit):g} remains. Nothing was spent. "
                "Ask for less, or raise the limit with `dpsql budget --limit`."
            )

    def charge_for(self, release_id: str) -> Charge:
        for charge in self.charges:
            if charge.release_id == release_id:
                return charge
        raise DpsqlError("This release was made in another database. Give that one as --db.")

    def receipt(self) -> tuple[str, ...]:
        """The latest charge and the total, in sentences."""
        limit = "no limit is set" if self.limit is None else f"the limit is {float(self.limit):g}"
        spent = (
            f"Epsilon spent: {float(self.charges[-1].epsilon):g} now, "
            f"{float(self.spent):g} in total in this database; {limit}."
        )
        started = "A new ledger was started: it knows nothing of releases from other databases."
        return spent, *[started] * (len(self.charges) == 1)

    def as_dict(self) -> dict[str, Any]:
        totals: dict[tuple[str, str], Fraction] = defaultdict(Fraction)
        for charge in self.charges:
            totals[charge.source, charge.protected_unit] += charge.epsilon
        return {
            "spent": float(self.spent),
            "limit": None if self.limit is None else float(self.limit),
            "remaining": None if self.remaining is None else float(self.remaining),
            "sources": [
                {"source": source, "protected_unit": unit, "spent": float(total)}
                for (source, unit), total in totals.items()
            ],
            "charges": [asdict(item) | {"epsilon": float(item.epsilon)} for item in self.charges],
        }


def read(cursor: Connection) -> Ledger:
    if not catalog.has_schema(cursor, LEDGER_SCHEMA):
        return Ledger()
    ledger = catalog.qualified(cursor, LEDGER_SCHEMA)
    check_format(catalog.scalar(cursor, f"SELECT format_version FROM {ledger}.settings"), "ledger")
    limit = catalog.scalar(cursor, f"SELECT epsilon_limit FROM {ledger}.settings")
    rows = catalog.records(cursor, f"SELECT * EXCLUDE (id) FROM {ledger}.charges ORDER BY id")
    charges = (Charge(epsilon=Fraction(row.pop("epsilon")), **row) for row in rows)
    return Ledger(None if limit is None else Fraction(limit), tuple(charges))


def read_whole(cursor: Connection, stored: dict[str, str]) -> Ledger:
    """For whatever rests on the total spent, which a ledger that lost charges would understate.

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
    """Check the limit and commit the charge. Returns the ledger with that charge in it."""
    with _editing(connection) as (cursor, ledger):
        read(cursor).check(charge.epsilon)
        cursor.execute(
            f"INSERT INTO {ledger}.charges "
            f"SELECT coalesce(max(id), 0) + 1, ?, ?, ?, ?, ?, ?, ?, ?, ? FROM {ledger}.charges",
            [str(value) for value in asdict(charge).values()],
        )
        return read(cursor)


def set_limit(connection: Connection, limit: Fraction | None) -> None:
    with _editing(connection) as (cursor, ledger):
        text = None if limit is None else str(limit)
        cursor.execute(f"UPDATE {ledger}.settings SET epsilon_limit = ?", [text])


@contextmanager
def _editing(connection: Connection) -> Iterator[tuple[Connection, str]]:
    """A transaction on the ledger's own cursor, which no caller's rollback can undo."""
    with catalog.writing(connection) as cursor, catalog.transaction(cursor):
        read(cursor)  # refuses a newer format
        ledger = catalog.qualified(cursor, LEDGER_SCHEMA)
        if not catalog.has_schema(cursor, LEDGER_SCHEMA):
            cursor.execute(
                statement("privacy/create_ledger", ledger=ledger, format_version=FORMAT_VERSION)
            )
        yield cursor, ledger
