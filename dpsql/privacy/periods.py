"""Calendar periods, to which a limit can apply one by one."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import pairwise

from dpsql.errors import UsageError

CALENDAR_UNITS = ("year", "quarter", "month", "week", "day", "hour")
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_LENGTHS = {"week": timedelta(weeks=1), "day": timedelta(days=1), "hour": timedelta(hours=1)}


@dataclass(frozen=True)
class Span:
    """The only rows that a release read: those whose time is from `start` up to `stop`."""

    time_column: str
    clock: str  # how the times were arrived at: by another one, a row may be in another period
    start: datetime
    stop: datetime


@dataclass(frozen=True)
class Calendar:
    unit: str
    time_column: str

    @classmethod
    def of(cls, unit: str | None, time_column: str | None) -> "Calendar":
        if not (unit and time_column):
            raise UsageError("--per UNIT and --time COL go together.")
        if unit.lower() not in CALENDAR_UNITS:
            raise UsageError(f"--per takes {', '.join(CALENDAR_UNITS)}; not {unit!r}.")
        return cls(unit.lower(), time_column)

    def divides(self, span: Span | None) -> bool:
        return span is not None and span.time_column.lower() == self.time_column.lower()

    def touched(self, span: Span) -> range:
        """The numbers of the periods that it meets."""
        return range(self._number(span.start), self._number(span.stop - timedelta.resolution) + 1)

    def runs(self, charges: Iterable[tuple[Span, Fraction]]) -> list[tuple[range, Fraction]]:
        """Periods in a row that the same charges touch, and the sum of those."""
        found = [(self.touched(span), epsilon) for span, epsilon in charges]
        rims = sorted({rim for periods, _ in found for rim in (periods.start, periods.stop)})
        sums = [
            (range(first, stop), sum((e for periods, e in found if first in periods), Fraction(0)))
            for first, stop in pairwise(rims)
        ]
        return [(periods, spent) for periods, spent in sums if spent]

    def name(self, periods: range) -> str:
        first, last = self._label(periods[0]), self._label(periods[-1])
        return first if len(periods) == 1 else f"{first} to {last}"

    def _number(self, time: datetime) -> int:
        if self.unit in _MONTHS:
            return (12 * time.year + time.month - 1) // _MONTHS[self.unit]
        return (time - datetime.min) // _LENGTHS[self.unit]  # which is on a Monday

    def _label(self, number: int) -> str:
        if self.unit in _LENGTHS:
            start = datetime.min + number * _LENGTHS[self.unit]
            day = start.isoformat(" ", "minutes") if self.unit == "hour" else str(start.date())
            return f"the week of {day}" if self.unit == "week" else day
        year, part = divmod(number, 12 // _MONTHS[self.unit])
        return (
            f"{year}"
            + {"year": "", "quarter": f"-Q{part + 1}", "month": f"-{part + 1:02}"}[self.unit]
        )
