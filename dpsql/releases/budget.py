"""The ledger as `Database.budget` takes and gives it."""

from collections import defaultdict
from dataclasses import asdict
from fractions import Fraction
from typing import Any

from dpsql.errors import UsageError
from dpsql.privacy.ledger import Charge, Ledger
from dpsql.privacy.periods import CALENDAR_UNITS, Calendar
from dpsql.releases.budget_texts import periods_name
from dpsql.releases.records import Budget


def parse_calendar(unit: str | None, time_column: str | None) -> Calendar:
    if not (unit and time_column):
        raise UsageError("--per UNIT and --time COL go together.")
    if unit.lower() not in CALENDAR_UNITS:
        raise UsageError(f"--per takes {', '.join(CALENDAR_UNITS)}; not {unit!r}.")
    return Calendar(unit.lower(), time_column)


def budget_of(ledger: Ledger) -> Budget:
    calendar, deltas = ledger.calendar, ledger.deltas
    by_source: dict[tuple[str, str], list[Charge]] = defaultdict(list)
    for charge in ledger.charges:
        by_source[charge.source, charge.protected_unit].append(charge)
    return {
        "spent": float(ledger.spent),
        "limit": _number(ledger.limit),
        "remaining": _number(ledger.remaining()),
        "delta": float(deltas.spent),
        "delta_limit": _number(deltas.limit),
        "delta_remaining": _number(deltas.remaining()),
        "per": calendar.unit if calendar else None,
        "time": calendar.time_column if calendar else None,
        "periods": _periods(ledger),
        "sources": [
            {
                "source": source,
                "protected_unit": unit,
                "spent": float(sum(charge.epsilon for charge in charges)),
                "delta": float(sum(charge.delta for charge in charges)),
            }
            for (source, unit), charges in by_source.items()
        ],
        "charges": [
            asdict(charge) | {"epsilon": float(charge.epsilon), "delta": float(charge.delta)}
            for charge in ledger.charges
        ],
    }


def _number(exact: Fraction | None) -> float | None:
    return None if exact is None else float(exact)


def _periods(ledger: Ledger) -> list[dict[str, Any]]:
    """List the spending by period on the latest clock. The last row is for all others."""
    calendar = ledger.calendar
    if calendar is None:
        return []
    spans = [charge.span for charge in ledger.charges if calendar.divides(charge.span)]
    clock = spans[-1].clock if spans and spans[-1] else ""
    epsilon, runs = ledger.by_period(clock)
    delta, delta_runs = ledger.deltas.by_period(clock)

    def row(name: str, spent: Fraction, spent_delta: Fraction) -> dict[str, Any]:
        left = max(float((ledger.limit or 0) - spent), 0.0)
        return {
            "period": name,
            "spent": float(spent),
            "remaining": left,
            "delta": float(spent_delta),
        }

    rows = []
    for periods, more in runs:  # Every charge has an epsilon, so delta is even within each run.
        more_delta = sum(each for others, each in delta_runs if periods.start in others)
        rows.append(row(periods_name(calendar, periods), epsilon + more, delta + more_delta))
    return [*rows, row(f"{'any other' if runs else 'each'} {calendar.unit}", epsilon, delta)]
