"""Calendar periods. Counts use them as keys, and a limit on epsilon can apply to each one."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import pairwise

# Each unit is a whole number of months, days, hours or minutes.
CALENDAR = {
    "year": (12, "month"),
    "quarter": (3, "month"),
    "month": (1, "month"),
    "week": (7, "day"),
    "day": (1, "day"),
    "hour": (1, "hour"),
    "30min": (30, "minute"),
    "15min": (15, "minute"),
}
CALENDAR_UNITS = tuple(CALENDAR)


def period_number(unit: str, time: datetime) -> int:
    """Number the period that holds a time. Weeks start on Monday, as `datetime.min` does."""
    length, step = CALENDAR[unit]
    if step == "month":
        return (12 * time.year + time.month - 1) // length
    return (time - datetime.min) // timedelta(**{f"{step}s": length})


def period_start(unit: str, number: int) -> datetime:
    length, step = CALENDAR[unit]
    if step == "month":
        return datetime(number * length // 12, number * length % 12 + 1, 1)
    return datetime.min + timedelta(**{f"{step}s": number * length})


def periods_between(unit: str, start: datetime, stop: datetime) -> range:
    """Return the numbers of the periods that overlap the times from `start` up to `stop`."""
    return range(period_number(unit, start), period_number(unit, stop - timedelta.resolution) + 1)


@dataclass(frozen=True)
class Span:
    """The only rows that a release read: those whose time is from `start` up to `stop`."""

    time_column: str
    clock: str  # It names how times were read. Another clock may put a row in another period.
    start: datetime
    stop: datetime


@dataclass(frozen=True)
class Calendar:
    """The periods of a limit. Releases that read disjoint periods compose in parallel."""

    unit: str
    time_column: str

    def divides(self, span: Span | None) -> bool:
        return span is not None and span.time_column.lower() == self.time_column.lower()

    def touched(self, span: Span) -> range:
        return periods_between(self.unit, span.start, span.stop)

    def runs(self, charges: Iterable[tuple[Span, Fraction]]) -> list[tuple[range, Fraction]]:
        """Return each run of periods that the same charges touch, with those charges' sum."""
        found = [(self.touched(span), epsilon) for span, epsilon in charges]
        rims = sorted({rim for periods, _ in found for rim in (periods.start, periods.stop)})
        sums = [
            (range(first, stop), sum((e for periods, e in found if first in periods), Fraction(0)))
            for first, stop in pairwise(rims)
        ]
        return [(periods, spent) for periods, spent in sums if spent]
