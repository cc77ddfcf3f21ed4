"""`--like`: the options that a release inherits from an earlier one."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.errors import UsageError
from dpsql.privacy import ledger
from dpsql.publish.options import parse_public
from dpsql.releases.kinds import part_of
from dpsql.releases.release import Release
from dpsql.runtime.arguments import Location
from dpsql.runtime.progress import logger
from dpsql.sources.finding import open_source
from dpsql.sources.source import Source

# A setting is an option with any value, such as "h3", or with one value, such as "protect=node".
_DK_METHODS = {"method=dk-grouped", "method=dk-pa"}
_NODE_UNITS = {"protect=node", "protect=src", "protect=dst"}
_WEIGHTS = {"weight", "count_rows"}

# No setting on the left can be used with one on the right, so the one that is typed wins.
_EXCLUSIVE = (
    ({"person"}, {"one_row_per_person", "protect"}),
    ({"one_row_per_person"}, {"protect"}),
    ({"h3"}, {"regions", "region_column", "within", "population"}),
    ({"region_column", "to_region_column"}, {"x", "y", "to_x", "to_y", "crs"}),
    ({"crs"}, {"coordinates=planar"}),
    ({"weight"}, {"count_rows"}),
    ({"directed"}, {"bipartite"}),
    (_DK_METHODS, {"directed", "bipartite", "public_nodes", *_WEIGHTS}),
)
# A typed setting on the left displaces inherited ones on the right, but not the other way round.
# In particular, only a typed unit replaces the inherited one: protection never weakens unasked.
_OVERRULING = (
    (_NODE_UNITS, {"public_nodes", "directed", *_DK_METHODS}),
    ({"protect=node"}, {"bipartite", *_WEIGHTS}),
    ({"protect=row"}, {"count=people"}),
    ({"method=refine", "method=adaptive-grid"}, {"sse_threshold", "density_threshold"}),
    # A release keeps its public lists, but not the other columns of the files they came from.
    ({"group", "node_id", "private_nodes"}, {"public_nodes"}),
    ({"key"}, {"regions"}),
)
# An inherited option on the left is dropped with any on the right, which gave it its meaning.
_DEPENDS_ON = {
    "max_points": {"person"},
    "per": {"person"},
    "bounds": {"h3", "crs", "coordinates"},
    "min_cell": {"crs", "coordinates"},
    "group": {"public_nodes"},
}


def options_like(
    connection: Connection, model: Release, kind: str, source: Location, typed: dict[str, Any]
) -> dict[str, Any]:
    """Return the options that `model` adds to the `typed` ones, which the user gave."""
    if model.kind != kind:
        raise UsageError(
            f"--like names a {model.kind} release, and this is a {kind} one. Name a {kind} "
            f"release, or use `dpsql release {model.kind}`."
        )
    inherited, dropped = inherited_options(model, typed)
    if dropped:
        logger.warning(
            f"Not taken from {model.name}, because of the options given: {', '.join(dropped)}."
        )
    if "period" in inherited:
        public = parse_public((inherited | typed).get("public"))
        main = part_of(kind, "Options").sources(source, public)[0]
        _check_period_fits(connection, model, main, typed)
    return inherited


def inherited_options(model: Release, typed: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Return the model's options that go with the typed ones, and the flags of those that clash."""
    stored = model.options
    offered = {name: value for name, value in stored.items() if name not in typed}
    changed = {name: value for name, value in typed.items() if not _repeats(value, stored, name)}
    chosen = {setting for item in changed.items() for setting in _settings(*item)}
    rules = (*_EXCLUSIVE, *((right, left) for left, right in _EXCLUSIVE), *_OVERRULING)
    displaced = {setting for left, right in rules if left & chosen for setting in right}
    if "protect" in stored and "protect" in changed:  # Each unit reads these in its own way.
        displaced |= {"public_nodes", "group"}
    dropped = {name for name, value in offered.items() if _settings(name, value) & displaced}
    dropped |= {name for name in offered if _DEPENDS_ON.get(name, set()) & dropped}
    kept = {name: value for name, value in offered.items() if name not in dropped}
    return kept, [f"--{name.replace('_', '-')}" for name in sorted(dropped)]


def _repeats(value: Any, stored: dict[str, Any], name: str) -> bool:
    return isinstance(value, str) and isinstance(stored.get(name), str) and value == stored[name]


def _settings(name: str, value: Any) -> set[str]:
    """Return the settings, as the tables above name them, that an option's value amounts to."""
    if value is None or value is False:
        return set()
    return {name, f"{name}={value}"} if isinstance(value, str) else {name}


def _check_period_fits(
    connection: Connection, model: Release, source: Location, typed: dict[str, Any]
) -> None:
    """Refuse to read new data for an inherited period, which it probably has no rows in.

    No row is read: the ledger says what the model was made from.
    """
    with catalog.own_cursor(connection) as cursor:
        charge = ledger.read(cursor).charge_for(model.about["release_id"])
    with open_source(connection, source, typed.get("from_url")) as found:
        difference = _difference(charge, found)
    if typed.get("layer") and not difference:
        difference = "it may have been made from another sheet or layer"
    if difference:
        period = ",".join(end.removesuffix(" 00:00:00") for end in model.options["period"])
        raise UsageError(
            f"--like {model.name} would read and charge its own period again, but {difference}. "
            f"Give these rows' period as --period FROM,TO. To keep the same one, give "
            f"--period {period.replace(' ', 'T')}."
        )


def _difference(charge: ledger.Charge, source: Path | Source) -> str | None:
    """Say how the source differs from the one that was charged, if it does."""
    file = charge.files.get("rows")
    if isinstance(source, Path):
        is_same = source.resolve() == file
    else:
        is_same = (source.label, source.file and source.file.resolve()) == (charge.source, file)
    if not is_same:
        return f"it was made from another source, {file or charge.source}"
    if isinstance(source, Path) and source.is_file():
        written = datetime.fromtimestamp(source.stat().st_mtime, UTC).replace(tzinfo=None)
        if written > charge.charged_at + timedelta(seconds=1):  # The ledger drops the fraction.
            return f"{source} has been rewritten since"
    return None
