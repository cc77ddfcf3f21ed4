"""The options of every kind that can read just the rows of a period."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from dpsql.errors import UsageError
from dpsql.publish.options import Options, option


@dataclass(frozen=True, kw_only=True)
class TimeOptions(Options):
    time: str | None = option("The column of times.", "COL")
    period: Any = option("Read only rows from FROM up to, but not at, TO.", "FROM,TO")
    time_format: str | None = option("How times are spelled, such as %m/%d/%Y.", "FORMAT")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.period is not None:
            object.__setattr__(self, "period", _parse_period(self.period))
        for flag, given in (("--period", self.period), ("--time-format", self.time_format)):
            if given and self.time is None:
                raise UsageError(f"{flag} goes with --time COL.")
        if self.time_format and ("%z" in self.time_format.lower() or "%" not in self.time_format):
            raise UsageError("--time-format is a pattern such as %m/%d/%Y %H:%M, without a zone.")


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
