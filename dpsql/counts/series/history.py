"""The record of a series' appends."""

from datetime import datetime
from itertools import accumulate
from typing import Any, NotRequired, TypedDict

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.privacy.periods import CALENDAR, periods_between
from dpsql.releases import store
from dpsql.releases.release import Release, open_release


class Append(TypedDict):
    """One charge, and what was particular to the periods that it paid for."""

    period: list[str]
    epsilon: float
    created_at: str
    release_id: str
    warnings: list[str]
    time_format: list[str] | None
    count: float
    rows_left_out: int
    # Without reliable figures of their own, these periods may have too many unseen people.
    doubtful: bool
    contribution_bound: NotRequired[int]
    unseen_people: NotRequired[int]


def stored_series(connection: Connection, name: str) -> Release | None:
    with catalog.own_cursor(connection) as cursor:
        is_stored = store.stored_name(cursor, name) is not None
    return open_release(connection, name) if is_stored else None


def periods_of(release: Release) -> list[list[str]]:
    """List the period of each append. A release that has had none has one period of its own."""
    parameters = release.about["parameters"]
    return [each["period"] for each in parameters.get("series", [parameters["options"]])]


def later_starts(release: Release) -> list[int]:
    """Give the position among the periods at which each append but the first begins."""
    parameters = release.about["parameters"]
    unit = calendar_unit(parameters.get("options", {}).get("every"))
    earlier = parameters.get("series", [])[:-1]
    return list(accumulate(len(numbers_in(str(unit), each["period"])) for each in earlier))


def numbers_in(unit: str, period: list[str]) -> range:
    """Number the calendar units that a period touches."""
    return periods_between(unit, *map(datetime.fromisoformat, period))


def calendar_unit(every: list[str] | None) -> str | None:
    return next((unit for unit in every or () if unit in CALENDAR), None)


def append_of(about: Any, count: float, has_reliable_total: bool) -> Append:
    """Describe a single release, given its `about` with parsed parameters, as one append."""
    parameters = about["parameters"]
    append: Append = {
        "period": parameters["options"]["period"],
        "epsilon": about["epsilon"],
        "created_at": str(about["created_at"]),
        "release_id": about["release_id"],
        "warnings": parameters["warnings"],
        "time_format": parameters["options"].get("time_format"),
        "count": count,
        "rows_left_out": parameters["rows_left_out"],
        "doubtful": bool(parameters.get("unseen_people")) and not has_reliable_total,
    }
    if "contribution_bound" in parameters:
        append["contribution_bound"] = parameters["contribution_bound"]
        append["unseen_people"] = parameters["unseen_people"]
    return append


def period_text(period: list[str]) -> str:
    start, stop = (end.removesuffix(" 00:00:00") for end in period)
    return f"{start} up to {stop}"
