"""How a row's time is read: as it is written, or on the clock of a named zone if it has its own.

Each expression depends on one value and on public options, and gives NULL instead of raising. So
adding a row moves no other, and no setting of the connection chooses the zone. Ranges are tested in
place of TRY(), which DuckDB 1.5 evaluates on the wrong rows within a CASE.
"""

import re
from dataclasses import dataclass

from dpsql.db.statements import literal, statement

NAMED_FORMATS = ("iso", "unix", "unix-ms", "excel")
_UNIX_TICKS = {"unix": 1, "unix-ms": 1000}  # A second has this many.
_SPELLED_OFFSET = re.compile(r"(?<!%)(Z|UTC|GMT|[-+][01]\d:?[0-5]\d)$")  # This stands for %z.


@dataclass(frozen=True)
class Clock:
    formats: tuple[str, ...] = ("iso",)
    zone: str | None = None  # Without one, a release refuses times whose zone could change a count.
    needs_hour: bool = False  # If true, an ISO date alone is unreadable.


def is_temporal(sql_type: str) -> bool:
    return re.fullmatch(r"DATE|TIMESTAMP[\w ]*", sql_type) is not None


def is_zoned_type(sql_type: str) -> bool:
    return sql_type in ("TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ_NS")


def is_zoned_format(format: str) -> bool:
    return format in _UNIX_TICKS or "%z" in _SPELLED_OFFSET.sub("%z", format).replace("%%", "")


def typed_time(name: str, sql_type: str, zone: str | None) -> str:
    microseconds = f"epoch_us({name})"
    if sql_type.endswith("_NS"):  # DuckDB 2.0 rounds these, which can reach the next period.
        ticks = f"epoch_ns({name})"
        microseconds = f"{ticks} // 1000 - ({ticks} % 1000 < 0)::INT"
    elif not is_zoned_type(sql_type):
        return f"TRY_CAST({name} AS TIMESTAMP)"
    time = _in_zone(microseconds, zone if is_zoned_type(sql_type) else None)
    in_range = f"{name} NOT IN ('infinity', '-infinity') AND abs({microseconds}) < 1e18"
    return f"CASE WHEN {in_range} THEN {time} END"


def parsed_time(text: str, clock: Clock) -> str:
    """Parse text as a time. It is NULL if two formats disagree, so their order is irrelevant."""
    if len(clock.formats) == 1:
        return readings(text, clock)
    times = readings(text, clock)
    return f"CASE WHEN least({times}) = greatest({times}) THEN least({times}) END"


def readings(text: str, clock: Clock) -> str:
    """List the time that each format gives, between commas."""
    return ", ".join(f"({_reading(text, each, clock)})" for each in clock.formats)


def is_plain_iso(text: str) -> str:
    """Test for the shape of 2024-01-31 08:00:00, in a third of the time that a pattern takes."""
    return f"({text} LIKE '____-__-_____:__:__' AND {text} >= '0')"


def iso_offset(text: str) -> str:
    """Find the offset that follows an ISO time of day, or else ''."""
    return rf"regexp_extract(upper(trim({text})), '[T ]\d[\d:.,]* ?(Z|UTC|[-+]\d\d(:?\d\d)?)$', 1)"


def _reading(text: str, format: str, clock: Clock) -> str:
    if format == "iso":
        return _iso(text, clock)
    untrimmed, text = text, f"trim({text})"
    if format == "excel":
        return statement("sources/excel_time", days=f"TRY_CAST({text} AS DOUBLE)")
    if format in _UNIX_TICKS:
        seconds = statement("sources/unix_seconds", text=text, ticks=_UNIX_TICKS[format])
        return _in_zone(f"({seconds}) * 1000000", clock.zone)
    format = re.sub("([.,:])%n", r"\1%f", format)
    if "%f" in format:  # Further digits would be rounded, or refused.
        text = rf"regexp_replace({text}, '([.,:]\d{{6}})\d+', '\1')"
    zone = clock.zone if is_zoned_format(format) else None
    if zone:
        text = f"regexp_replace({text}, '(Z|UTC|GMT)$', '+00')"
        format = _SPELLED_OFFSET.sub("%z", format)
    microseconds = statement(
        "sources/formatted_time", text=text, untrimmed=untrimmed, format=literal(format)
    )
    return _in_zone(microseconds, zone)


def _iso(text: str, clock: Clock) -> str:
    optional = "" if clock.needs_hour else "?"
    written = statement(
        "sources/iso_time", text=text, is_plain=is_plain_iso(text), optional=optional
    )
    if clock.zone is None:
        return written
    instant = statement("sources/iso_instant", text=text, written=written, offset=iso_offset(text))
    local = _in_zone(f"epoch_us({instant})", clock.zone)
    return f"coalesce({local}, ({written}))"


def _in_zone(microseconds: str, zone: str | None) -> str:
    if zone in (None, "UTC"):
        return f"make_timestamp({microseconds})"
    return f"timezone({literal(str(zone))}, make_timestamptz({microseconds}))"
