"""What the custodian is told of the ledger: refusals, receipts and the names of periods."""

import shlex
from collections.abc import Iterator
from fractions import Fraction

from dpsql.errors import BudgetError
from dpsql.privacy.ledger import Ledger
from dpsql.privacy.periods import Calendar, Span, period_start
from dpsql.privacy.units import Person


def check_budget(
    ledger: Ledger, epsilon: Fraction, span: Span | None = None, delta: Fraction = Fraction(0)
) -> None:
    """Refuse, with advice, what the ledger itself would refuse to pay for."""
    calendar, where = ledger.calendar, ""
    if calendar and span and calendar.divides(span):
        where = f" for {periods_name(calendar, calendar.touched(span))}"
    elif calendar:
        where = f" in the fullest {calendar.unit}"
    for name, needed, book in (("epsilon", epsilon, ledger), ("delta", delta, ledger.deltas)):
        if not book.affords(needed, span):
            left = book.remaining(span) or Fraction(0)
            raise BudgetError(
                f"This release needs {name} {float(needed):g}, but only {float(left):g} of the "
                f"database's budget limit of {_limit(book)} remains{where}. Nothing was spent. "
                + " ".join(_advice(ledger, name, left, span))
            )


def _advice(ledger: Ledger, name: str, left: Fraction, span: Span | None) -> Iterator[str]:
    calendar, command = ledger.calendar, "dpsql budget --limit E"
    if name == "delta":
        command = f"dpsql budget --limit {ledger.limit} --delta D"
    elif ledger.delta_limit:  # Without this flag, the new limit would allow no delta.
        command += f" --delta {float(ledger.delta_limit)}"
    if calendar:  # Without these flags, the new limit would be on the total.
        command += f" --per {calendar.unit} --time {shlex.quote(calendar.time_column)}"
    if left:
        yield f"Ask for less with --{name}, or raise the limit with `{command}`."
    else:
        yield f"Raise the limit with `{command}`."
    if calendar and not calendar.divides(span):
        yield (
            f"This release counts against every {calendar.unit}. Only one for a --period of "
            f"--time {shlex.quote(calendar.time_column)} spares the others."
        )
    elif calendar and span:
        if any(charge.span and charge.span.clock != span.clock for charge in ledger.charges):
            yield "Releases that read the times in another way count against every period."
    elif span:
        yield (
            f"Add --per month --time {shlex.quote(span.time_column)} to that command for a "
            "limit on each month's rows."
        )


def receipt(ledger: Ledger) -> str:
    """Describe the latest charge and the total in sentences."""
    last, calendar = ledger.charges[-1], ledger.calendar
    limit = "no limit is set" if ledger.limit is None else f"the limit is {_limit(ledger)}"
    now, total = "now", "in total in this database"
    if calendar:
        total = f"in total over all {calendar.unit}s"
        if all(charge.protected_unit == Person.description for charge in ledger.charges):
            total = f"in total for a person with rows in every {calendar.unit}"
        now += f", in every {calendar.unit}"
        if last.span and calendar.divides(last.span):
            now = f"now, in {periods_name(calendar, calendar.touched(last.span))}"
    spent = (
        f"Epsilon spent: {float(last.epsilon):g} {now}, {float(ledger.spent):g} {total}; {limit}."
    )
    if last.delta:
        spent += f" Delta: {float(last.delta):g} now, {float(ledger.deltas.spent):g} in total."
    started = "A new ledger was started: it knows nothing of releases from other databases."
    return f"{spent} {started}" if len(ledger.charges) == 1 else spent


def _limit(ledger: Ledger) -> str:
    per = f" per {ledger.calendar.unit}" if ledger.calendar else ""
    return f"{float(ledger.limit or 0):g}{per}"


def periods_name(calendar: Calendar, periods: range) -> str:
    first, last = (_label(calendar.unit, periods[end]) for end in (0, -1))
    return first if len(periods) == 1 else f"{first} to {last}"


def _label(unit: str, number: int) -> str:
    start = period_start(unit, number)
    return {
        "year": f"{start.year}",
        "quarter": f"{start.year}-Q{number % 4 + 1}",
        "month": f"{start.year}-{start.month:02}",
        "week": f"the week of {start.date()}",
        "day": f"{start.date()}",
    }.get(unit, start.isoformat(" ", "minutes"))
