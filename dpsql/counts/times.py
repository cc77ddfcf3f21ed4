"""Times as keys: calendar periods, weekdays and hours."""

from datetime import datetime

import numpy as np
import pyarrow as pa

from dpsql.arrays import Ints
from dpsql.counts.layout import Key
from dpsql.db.arrow import arrow_array
from dpsql.db.statements import literal
from dpsql.errors import UsageError
from dpsql.privacy.periods import CALENDAR, period_number, period_start, periods_between

# Counts tend to repeat after these numbers of periods, so those periods predict each other.
_SEASONS = {
    "quarter": (4, 8),
    "month": (12, 24),
    "week": (52,),
    "day": (7, 14, 21),
    "hour": (24, 168),
    "30min": (48, 336),
    "15min": (96, 672),
}
_NUMPY_UNITS = {"month": "M", "day": "D", "hour": "h", "minute": "m"}
_MOST_PERIODS = 1_000_000  # This bounds the memory that the key takes.


def time_key(unit: str, period: list[str] | None) -> Key:
    """Return the public key for one unit of `--every`. Calendar periods come from `--period`."""
    if unit == "weekday":
        return Key("weekday", arrow_array(np.arange(1, 8)), "isodow(time) - 1", (_lags(7, 1),))
    if unit == "hour-of-day":
        return Key(
            "hour_of_day", arrow_array(np.arange(24)), "hour(time)", (_lags(24, 1), _lags(24, 2, 3))
        )
    assert period is not None
    numbers = periods_between(unit, *map(datetime.fromisoformat, period))
    if len(numbers) > _MOST_PERIODS:
        raise UsageError(f"--period has over {_MOST_PERIODS:,} {unit_name(unit)}s. Shorten it.")
    (length, step), first = CALENDAR[unit], period_start(unit, numbers[0])
    offsets = length * np.arange(len(numbers)).astype(f"timedelta64[{_NUMPY_UNITS[step]}]")
    starts = (np.array(first, f"datetime64[{_NUMPY_UNITS[step]}]") + offsets).astype(
        "datetime64[us]"
    )
    place = f"date_diff('{step}', TIMESTAMP {literal(str(first))}, time) // {length}"
    nearby = (_lags(len(starts), *lags) for lags in ((1,), (2, 3), _SEASONS.get(unit)) if lags)
    values = arrow_array(starts.astype(np.int64)).cast(pa.timestamp("us"))
    partial = np.isin(starts, np.array(list(part_periods(unit, period)), starts.dtype))
    return Key("period", values, place, tuple(nearby), partial=partial if partial.any() else None)


def unit_name(unit: str) -> str:
    return {"30min": "half hour", "15min": "quarter hour"}.get(unit, unit)


def part_periods(unit: str, period: list[str]) -> dict[datetime, tuple[datetime, datetime]]:
    """Find the units that `period` covers only in part. Return that part, by the unit's start."""
    start, stop = map(datetime.fromisoformat, period)
    numbers, parts = periods_between(unit, start, stop), {}
    for number in (numbers[0], numbers[-1]):
        whole_start = period_start(unit, number)
        if whole_start < start or period_number(unit, stop) == number:
            end = stop if number == numbers[-1] else period_start(unit, number + 1)
            parts[whole_start] = max(whole_start, start), end
    return parts


def _lags(size: int, *lags: int) -> Ints:
    """Return, for each position, those that lie these lags after and before it, or -1 for none."""
    places = np.arange(size)[:, None] + np.outer(lags, [1, -1]).ravel()
    return np.where((places >= 0) & (places < size), places, -1)
