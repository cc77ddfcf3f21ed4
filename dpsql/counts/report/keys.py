"""How a report names the keys of a table of counts, and their values."""

import calendar
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from enum import StrEnum
from typing import Any

import h3

from dpsql.counts.stored_keys import key_names
from dpsql.counts.times import part_periods, unit_name
from dpsql.privacy.periods import CALENDAR, period_number, period_start
from dpsql.releases.release import Release
from dpsql.report.figures import clipped, distinct_labels
from dpsql.report.maps import position


class Role(StrEnum):
    ZONE = "zone"
    DESTINATION = "destination"
    LARGER_ZONE = "larger zone"
    CATEGORY = "category"
    PERIOD = "period"
    WEEKDAY = "weekday"
    HOUR_OF_DAY = "hour_of_day"


@dataclass(frozen=True)
class Key:
    """A column of `totals` that tells its rows apart."""

    column: str
    name: str
    role: Role
    unit: str = ""  # A period has a calendar unit.
    parts: dict[datetime, str] = field(default_factory=dict, compare=False)  # These are labels.
    resolution: int | None = None  # Hexagons have an H3 resolution.

    @property
    def is_time(self) -> bool:
        return self.role in (Role.PERIOD, Role.WEEKDAY, Role.HOUR_OF_DAY)

    @property
    def all_values(self) -> str:
        """These words stand for the total over this key."""
        if self.role is Role.CATEGORY:
            return f"any {self.name}"
        return "all hours" if self.role is Role.HOUR_OF_DAY else f"all {self.name}s"

    def labels(self, values: Sequence[Any]) -> list[str]:
        if self.role is Role.PERIOD:
            return [self.parts.get(start) or _period_label(self.unit, start) for start in values]
        if self.role is Role.WEEKDAY:
            return [calendar.day_name[day - 1] for day in values]
        if self.role is Role.HOUR_OF_DAY:
            return [f"{hour:02}:00" for hour in values]
        if self.resolution is not None and values:
            return _centres(values, self.resolution)
        return distinct_labels(values)


def own_keys(release: Release) -> list[Key]:
    """List the keys of `counts`."""
    return [_key(release, column) for column in key_names(release)]


def larger_zones(release: Release) -> list[Key]:
    columns = release.about["parameters"].get("within", ())
    return [Key(column, clipped(column), Role.LARGER_ZONE) for column in columns]


def _key(release: Release, column: str) -> Key:
    parameters = release.about["parameters"]
    options = parameters.get("options", {})
    if column in parameters["listed"] or column == parameters.get("unlisted_key"):
        return Key(column, clipped(column), Role.CATEGORY)
    if column == "region":
        name = "zone" if options.get("h3") is None else "hexagon"
        return Key(column, name, Role.ZONE, resolution=options.get("h3"))
    if column == "to_region":
        return Key(column, "destination", Role.DESTINATION, resolution=options.get("h3"))
    if column != "period":
        return Key(column, column.replace("_", " "), Role(column))
    (unit,) = set(options["every"]) & set(CALENDAR)
    spans = [each["period"] for each in parameters.get("series", [options])]
    parts = {
        start: f"{span_label(*part)} (part)"
        for span in spans
        for start, part in part_periods(unit, span).items()
    }
    return Key(column, unit_name(unit), Role.PERIOD, unit, parts)


def span_label(first: datetime, stop: datetime) -> str:
    """Name the days, or else the times, from `first` up to `stop`."""
    if first.time() == stop.time() == time.min:
        days = first.date(), stop.date() - timedelta(days=1)
        return " to ".join(dict.fromkeys(map(str, days)))
    end = stop.isoformat(" ", "minutes").removeprefix(f"{first.date()} ")
    return f"{first.isoformat(' ', 'minutes')} to {end}"


def _period_label(unit: str, start: datetime) -> str:
    match unit:
        case "year":
            return str(start.year)
        case "quarter":
            return f"Q{(start.month + 2) // 3} {start.year}"
        case "month":
            return f"{calendar.month_abbr[start.month]} {start.year}"
        case "day":
            return f"{start.date()} ({calendar.day_abbr[start.weekday()]})"
    return span_label(start, period_start(unit, period_number(unit, start) + 1))


def _centres(cells: Sequence[str], resolution: int) -> list[str]:
    """Name hexagons by their centres, to a quarter of their spacing or better."""
    spacing = 17 / math.sqrt(7) ** resolution  # This is in degrees.
    digits = max(math.ceil(-math.log10(spacing / 4)), 0)
    return [position(x, y, digits) for y, x in map(h3.cell_to_latlng, cells)]
