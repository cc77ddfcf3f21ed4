"""Refuse, before the charge, times that would be lost, misplaced or partly invented.

Like any error in a file, these refusals depend on exact values, and only the custodian sees them.
"""

import shlex
from dataclasses import replace

import duckdb

from dpsql.db.opening import scratch_database
from dpsql.db.statements import literal
from dpsql.errors import FileError, UsageError
from dpsql.privacy.snapshot import Snapshot
from dpsql.publish.time_formats import PARTS, directives, formats_for, parts_given
from dpsql.publish.times import TimeOptions
from dpsql.publish.unreadable import Unreadable, find_unreadable
from dpsql.runtime.progress import step
from dpsql.sources import times
from dpsql.sources.inputs import Input, Role
from dpsql.sources.source import Source
from dpsql.sources.times import Clock

_ZONE_EXAMPLE = "--time-zone America/New_York or --time-zone UTC"
_WAYS_WITHOUT = {
    "minute": "Count by --every hour or longer.",
    "hour": "Count by --every day or longer, with a --period of whole days.",
    "day": "Count by --every month or longer, with a --period of whole months.",
    "month": "Count by --every year, with a --period of whole years.",
    "year": "Give --time a column of dates, or count by --every hour-of-day with no --period.",
}


class NoZoneError(UsageError):
    """The times have offsets, and `--time-zone` was not given."""

    def __init__(self, column: str) -> None:
        super().__init__(
            f"Times in {column!r} have a time zone or an offset, so their hour and day depend on "
            f"the clock that they are read by. Name it, as with {_ZONE_EXAMPLE}."
        )


def zone_matters(source: Source, options: TimeOptions) -> bool:
    """Tell whether some zone on Earth would put any row in another cell, or outside the period."""
    if not set(options.units) <= {"year", "quarter", "month", "week"}:
        return True  # The world's zones span more than a day.
    sides = [f"date_trunc('{unit}', {{0}})" for unit in options.units]
    sides += [f"({{0}} < TIMESTAMP {literal(end)})" for end in options.period or ()]
    earliest, latest = "time - INTERVAL 12 HOUR", "time + INTERVAL 14 HOUR"
    moves = " OR ".join(f"{each.format(earliest)} <> {each.format(latest)}" for each in sides)
    time = source.inputs["time"]
    probe = source.probing({"time": time._replace(format=replace(time.clock, zone="UTC"))})
    with probe.local_snapshot() as snapshot:
        query = f"SELECT count(*) AS moved FROM {snapshot.rows} WHERE {moves}"
        return snapshot.fetch_figures(query)["moved"] > 0


def is_zoned_by_type_or_format(source: Source) -> bool:
    time = source.inputs["time"]
    kind = source.types[time.column]
    if times.is_temporal(kind):
        return times.is_zoned_type(kind)
    return any(map(times.is_zoned_format, time.clock.formats))


def check_times(source: Source, options: TimeOptions, allows_offsets: bool = False) -> None:
    """Refuse a time column that cannot be read, or that lacks a part which the options need."""
    column, clock = source.inputs["time"].column, source.inputs["time"].clock
    kind = source.types[column]
    if times.is_temporal(kind):
        if kind == "DATE" and clock.needs_hour:
            raise _lacking(column, "hour")
        if times.is_zoned_type(kind) and clock.zone is None:
            raise NoZoneError(column)
        return
    _check_syntax(clock)
    _check_parts(column, clock.formats, options)
    if clock.zone is None and any(map(times.is_zoned_format, clock.formats)):
        raise NoZoneError(column)
    probe = source.probing({"written": Input(column, Role.KEY)})
    with step("Checking the times"), probe.local_snapshot() as snapshot:
        _check_spellings(snapshot, column, clock, allows_offsets)
        if (found := _unreadable(snapshot, clock)) is None:
            return
        if clock.needs_hour and not _unreadable(snapshot, replace(clock, needs_hour=False)):
            raise found.refusal(source, column, "times of day", _WAYS_WITHOUT["hour"])
        advice = _format_advice(snapshot, column, found, options)
        raise found.refusal(source, column, "times", advice)


def _check_syntax(clock: Clock) -> None:
    if set(clock.formats) <= set(times.NAMED_FORMATS):
        return
    with scratch_database() as scratch:
        try:
            scratch.execute(f"SELECT {times.readings('t', clock)} FROM (SELECT '1' AS t)")
        except (duckdb.BinderException, duckdb.InvalidInputException) as error:
            cause = str(error).splitlines()[0]
            raise UsageError(f"--time-format cannot be used: {cause}") from None


def _check_parts(column: str, formats: tuple[str, ...], options: TimeOptions) -> None:
    """Refuse a format that does not read a needed part, since strptime would invent that part."""
    for format in formats:
        used, given = directives(format), parts_given(format)
        if options.units == ["week"] and used & set("VW"):  # These weeks start on Monday too.
            given |= {"month", "day"}
        needed = options.parts_needed
        # A zone's offset changes with the date.
        if times.is_zoned_format(format) and set(PARTS) - given:
            raise UsageError(
                f"--time-format {shlex.quote(format)} has a zone, so it needs a whole date and an "
                "hour. Give --time a column that has them."
            )
        if "hour" in needed - given and "I" in used:
            raise UsageError("In --time-format, %I needs %p for AM or PM. For 0 to 23, write %H.")
        for part in (*PARTS, "minute"):
            if part in needed - given:
                raise _lacking(column, part)


def _check_spellings(snapshot: Snapshot, column: str, clock: Clock, allows_offsets: bool) -> None:
    """Refuse offsets with no zone to go to, formats that disagree, and serial days with no hour."""
    conditions = {}
    if "iso" in clock.formats and clock.zone is None and not allows_offsets:
        # Most values end in :MM:SS or are dates, which spares them the search for an offset.
        plain = r"regexp_full_match(written, '\d{4}-\d\d-\d\d([T ][\d:.]*)?')"
        offset, iso = times.iso_offset("written"), times.parsed_time("written", Clock())
        zoned = f"{offset} <> '' AND {iso} IS NOT NULL"
        is_plain = times.is_plain_iso("written")
        conditions["zoned"] = f"CASE WHEN {is_plain} THEN false WHEN NOT {plain} THEN {zoned} END"
    if len(clock.formats) > 1:
        each = times.readings("written", _in_utc(clock))
        conditions["ambiguous"] = f"least({each}) <> greatest({each})"
    if "excel" in clock.formats and clock.needs_hour:
        serial = f"{times.parsed_time('written', Clock(('excel',)))} IS NOT NULL"
        conditions |= {"serials": serial, "fractions": f"{serial} AND contains(written, '.')"}
    if not conditions:
        return
    counts = ", ".join(f"count(*) FILTER ({test}) AS {name}" for name, test in conditions.items())
    found = snapshot.fetch_figures(f"SELECT {counts} FROM {snapshot.rows}")
    if found.get("zoned"):
        raise NoZoneError(column)
    if found.get("ambiguous"):
        raise FileError(
            f"Two of the formats give different times for {found['ambiguous']:,} of the values in "
            f"{column!r}, as day-first and month-first do for 1/2/2024. Give only the "
            "--time-format that is right. If the source has both spellings, rewrite one of them."
        )
    if found.get("serials") and not found["fractions"]:
        raise _lacking(column, "hour")


def _unreadable(snapshot: Snapshot, clock: Clock) -> Unreadable | None:
    parsed = times.parsed_time("written", _in_utc(clock))
    return find_unreadable(snapshot, f"(SELECT written, {parsed} AS parsed FROM {snapshot.rows})")


def _in_utc(clock: Clock) -> Clock:
    """Switch to UTC, which is the quickest. The zone does not change which values can be read."""
    return replace(clock, zone="UTC" if any(map(times.is_zoned_format, clock.formats)) else None)


def _format_advice(snapshot: Snapshot, column: str, found: Unreadable, options: TimeOptions) -> str:
    """Offer only formats that have been seen to read the column."""
    guesses = [formats for shape in found.shapes if (formats := formats_for(shape))]
    guessed = {format for formats in guesses for format in formats}
    kept = [format for format in options.clock.formats if found.readable and format not in guessed]
    month_first, day_first = (
        tuple(dict.fromkeys([*kept, *(formats[order] for formats in guesses)])) for order in (0, -1)
    )
    working = [
        formats
        for formats in dict.fromkeys([month_first, day_first])
        if guesses and not _unreadable(snapshot, Clock(formats))
    ]
    fix = "Correct --time-format" if options.time_format else "Say how with --time-format"
    if not working:
        return (
            f"{fix}, once for each spelling: '%m/%d/%Y %I:%M %p' reads 3/14/2020 5:06 PM, and "
            "'%d/%m/%Y %H:%M' reads 14/3/2020 17:06. It also takes iso, unix, unix-ms and excel."
        )
    _check_parts(column, working[0], options)
    flags = [" ".join(f"--time-format {shlex.quote(each)}" for each in one) for one in working]
    advice = f"{fix}: give {flags[0]}"
    if month_first != day_first:
        advice += f" if the {'month' if working[0] == month_first else 'day'} comes first"
    if len(working) > 1:
        advice += f", or {flags[1]} if the day does"
    if options.time_zone is None and any(map(times.is_zoned_format, working[0])):
        advice += f". Name the clock to count by too, as with {_ZONE_EXAMPLE}"
    return f"{advice}."


def _lacking(column: str, part: str) -> UsageError:
    name = "time of day" if part == "hour" else part
    return UsageError(
        f"As they are read, times in {column!r} have no {name}, which --every or --period needs. "
        + _WAYS_WITHOUT[part]
    )
