"""The options of an append: those of its series, which it may repeat but not change."""

import json
import shlex
from dataclasses import fields
from typing import Any

from dpsql.counts.series.history import (
    calendar_unit,
    numbers_in,
    period_text,
    periods_of,
    stored_series,
)
from dpsql.db.catalog import Connection
from dpsql.errors import UsageError
from dpsql.privacy.periods import period_start
from dpsql.publish.options import Options
from dpsql.releases.release import Release

_MAY_CHANGE = ("period", "time_format")  # A new file may spell its times in a new way.


def with_series_options(
    connection: Connection, record: type[Options], typed: dict[str, Any]
) -> dict[str, Any]:
    """Add the series' options to those that were typed. The first append has none to add."""
    if not isinstance(typed.get("name"), str) or typed.get("period") is None:
        raise UsageError("--append needs the series' --name, and the new --period FROM,TO.")
    if (series := stored_series(connection, typed["name"])) is None:
        return typed
    _check_can_grow(series)
    defaults = {each.name: each.default for each in fields(record)}
    given = {name: value for name, value in typed.items() if value is not defaults.get(name)}
    stored = series.about["parameters"]["options"]
    fixed = [each.name for each in fields(record) if each.metadata.get("stored", True)]
    fixed = [name for name in fixed if name not in _MAY_CHANGE]
    if "time_zone" not in stored:  # No earlier time had an offset, so no figure depended on it.
        fixed.remove("time_zone")
    for name in fixed:
        if name in given and name not in stored and given[name] != defaults[name]:
            raise _differs(series, name, None)
    merged: dict[str, Any] = series.options | given | {"name": series.name}
    parsed = json.loads(json.dumps(record(**merged).stored(), default=lambda n: n.item()))
    for name in fixed:
        if parsed.get(name) != stored.get(name):
            raise _differs(series, name, stored.get(name))
    _check_period_is_new(series, parsed["period"])
    return merged


def _check_period_is_new(series: Release, period: list[str]) -> None:
    """Refuse a period that would give a second figure for any of the series' calendar units."""
    unit = calendar_unit(series.about["parameters"]["options"]["every"])
    assert unit is not None
    asked = numbers_in(unit, period)
    taken = [numbers_in(unit, each) for each in periods_of(series)]
    for earlier, numbers in zip(periods_of(series), taken, strict=True):
        if numbers.start < asked.stop and asked.start < numbers.stop:
            free = str(period_start(unit, max(each.stop for each in taken)))
            raise UsageError(
                f"{series.name} has figures for {period_text(earlier)} already, and they never "
                f"change. The new period overlaps those, or shares a row's {unit} with them. Give "
                f"a --period that starts at {free.removesuffix(' 00:00:00')} or later."
            )


def _check_can_grow(series: Release) -> None:
    parameters, cause = series.about["parameters"], None
    if series.kind != "counts" or not calendar_unit(parameters.get("options", {}).get("every")):
        cause = "is no table of counts by calendar period"
    elif series.about["format_version"] < 2:
        cause = "was made by a version whose margins held only on average"
    elif parameters.get("unlisted"):
        cause = "has keys that were found in its own rows"
    elif not {*series.needed, "spending", "measurements"} <= set(series.tables):
        cause = "has lost one of its tables"
    if cause:
        raise UsageError(
            f"{series.name} {cause}, so nothing can be appended to it. Start a series under "
            "another --name."
        )


def _differs(series: Release, name: str, stored: Any) -> UsageError:
    flag = f"--{name.replace('_', '-')}"
    values = stored if isinstance(stored, list) else [stored]
    has = f"has {flag} {shlex.quote(','.join(map(str, values)))}"
    if stored is None or stored is True:
        has = f"{'has' if stored else 'was made without'} {flag}"
    return UsageError(
        f"{series.name} {has}, and an append cannot change that. Leave out {flag}, or start "
        "another series under a new --name."
    )
