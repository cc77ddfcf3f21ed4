"""The options of every kind that can read just the rows of a period."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

from dpsql.db.opening import scratch_database
from dpsql.errors import UsageError
from dpsql.privacy.periods import period_number, period_start
from dpsql.publish.options import Options, Question, option
from dpsql.publish.time_formats import PARTS, directives
from dpsql.runtime.arguments import check_text
from dpsql.sources.times import NAMED_FORMATS, Clock

# A unit of --every needs the parts of a time from the year down to this one.
_FINEST_PART = {
    "quarter": "month",
    "week": "day",
    "weekday": "day",
    "30min": "hour",
    "15min": "hour",
}


@dataclass(frozen=True, kw_only=True)
class TimeOptions(Options):
    question: ClassVar = Question.TIME

    time: str | None = option("The column of times.", "COL")
    period: Any = option("Read only rows from FROM up to, but not at, TO.", "FROM,TO")
    time_format: Any = option(
        "Such as %m/%d/%Y, or iso, unix, unix-ms or excel. May be repeated.",
        "FORMAT",
        multiple=True,
    )
    time_zone: str | None = option("The clock to count by, such as Europe/Oslo or UTC.", "NAME")

    def __post_init__(self) -> None:
        super().__post_init__()
        parsers = {"period": _parse_period, "time_format": _parse_formats, "time_zone": _parse_zone}
        for name, parse in parsers.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, parse(getattr(self, name)) or None)
            if getattr(self, name) and self.time is None:
                raise UsageError(f"--{name.replace('_', '-')} goes with --time COL.")

    @property
    def units(self) -> list[str]:
        """The units of --every, which are none in a kind without that option."""
        return getattr(self, "every", None) or []

    @property
    def parts_needed(self) -> set[str]:
        """The parts of a time that decide a row's cell, and whether it is in the period."""
        finest = [_FINEST_PART.get(unit, unit) for unit in self.units if unit != "hour-of-day"]
        for end in map(datetime.fromisoformat, self.period or ()):
            whole = (part for part in PARTS if period_start(part, period_number(part, end)) == end)
            finest.append(next(whole, "hour"))
        parts = {part for last in finest for part in PARTS[: PARTS.index(last) + 1]}
        if {"30min", "15min"} & set(self.units):
            parts.add("minute")
        return parts | {"hour"} if "hour-of-day" in self.units else parts

    @property
    def clock(self) -> Clock:
        formats = tuple(self.time_format or Clock.formats)
        return Clock(formats, self.time_zone, needs_hour="hour" in self.parts_needed)


def _parse_formats(given: Any) -> list[str]:
    formats = list(given) if isinstance(given, list | tuple) else [given]
    for format in formats:
        check_text("time_format", format)
        if "Z" in directives(format):
            raise UsageError(
                "--time-format cannot take %Z, since a name such as CST stands for several zones. "
                "Write the name itself in the format, or %z for an offset such as -0500."
            )
        if format not in NAMED_FORMATS and "%" not in format:
            raise UsageError(
                "--time-format takes a pattern such as '%m/%d/%Y %H:%M', or one of "
                f"{', '.join(NAMED_FORMATS)}."
            )
    return list(dict.fromkeys(formats))


def _parse_zone(given: str) -> str:
    """Return the zone's own spelling. Short names mislead: to DuckDB, BST is in Bangladesh."""
    with scratch_database() as scratch:
        known = scratch.execute("SELECT name FROM pg_timezone_names()").fetchall()
    for (name,) in known:
        if name.lower() == given.strip().lower() and ("/" in name or name == "UTC"):
            return str(name)
    raise UsageError(
        f"--time-zone takes UTC or a name from the tz database, such as America/New_York; not "
        f"{given!r}."
    )


def _parse_period(given: Any) -> list[str]:
    ends = given.split(",") if isinstance(given, str) else given
    try:
        start, stop = (datetime.fromisoformat(str(end).strip()) for end in ends)
        if start < stop and not (start.tzinfo or stop.tzinfo):
            return [str(start), str(stop)]
    except (ValueError, TypeError):
        pass
    raise UsageError(
        "--period takes a start and a later end, which is not included, without a time zone: "
        "2024-01-01,2025-01-01 is all of 2024."
    )
