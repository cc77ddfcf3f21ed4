"""What leaves with a release: the tables and columns that dpsql wrote, and nothing added since."""

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, literal, statement
from dpsql.errors import DpsqlError, UsageError
from dpsql.releases.kinds import KINDS, part_of
from dpsql.releases.release import Release

ROWS_AT_ONCE = 2**16  # Rows are written in batches. Larger ones are quicker, and take more memory.
NO_SHAPES = (
    "This table was stored without its polygons. To add them, run `dpsql aggregate` again, "
    "which costs no budget."
)


class Outline(NamedTuple):
    """What is known of a release before it is paid for, so that `--out` can be checked."""

    name: str
    kind: str
    parameters: dict[str, Any]
    texts: list[str]  # These are its keys and ids, which not every destination can hold.
    table: str | None = None  # This is the table that `--table` names.


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class Table:
    name: str
    comment: str
    columns: list[Column]
    query: str


def object_names() -> list[str]:
    """List the tables and macros of all kinds, since a release may replace one of another kind."""
    return sorted({name for kind in KINDS for name in part_of(kind, "Release").objects})


def _tables(cursor: Connection, release: Release) -> dict[str, Table]:
    """Find the tables and columns that dpsql wrote, which it knows by their comments."""
    query = statement("export/commented_columns", in_schema=catalog.in_schema(release.name))
    found = {}
    for name, comment, fields in cursor.execute(query).fetchall():
        if release.owns(name, comment):
            columns = [Column(**field) for field in fields]
            listed = ", ".join(identifier(column.name) for column in columns)
            select = f"SELECT {listed} FROM {release.schema}.{identifier(name)}"
            found[name] = Table(name, comment, columns, select)
    for name in ("about", *release.needed):
        if name not in found:
            raise DpsqlError(
                f"{release.name}.{name} is missing or was not written by dpsql, so it may not be "
                "private. Make the release again."
            )
    return found


class Handout:
    """One release as it is exported: the queries that give its tables, and its `about`."""

    def __init__(self, cursor: Connection, release: Release, table: str | None) -> None:
        self.release, self.tables = release, _tables(cursor, release)
        self.lonlat = release.lonlat
        self.notes: tuple[str, ...] = ()  # These are shown to whoever exports.
        self._about: dict[str, Any] = dict(release.about)
        spending = self.tables.get("spending")
        self._spending = catalog.records(cursor, spending.query) if spending else []
        self._chosen = release.needed[0] if table is None else table.lower()
        if self._chosen not in self.tables:
            can_make = table == "regions" and release.kind == "points"
            hint = " `dpsql aggregate` makes regions." if can_make else ""
            raise UsageError(
                f"{release.name} has no table {table!r} to export. Give --table one of: "
                f"{', '.join(self.tables)}.{hint}"
            )
        coordinates = release.about["area_unit"] and ("lonlat" if self.lonlat else "planar")
        parameters = release.about["parameters"] | {"coordinates": coordinates}
        self.outline = Outline(release.name, release.kind, parameters, [], table and self._chosen)

    @property
    def table(self) -> Table:
        """The table to write to a format that holds only one."""
        return self.tables[self._chosen]

    def mark_rounded(self, note: str) -> None:
        """Say in the exported `about` that the counts were rounded, and how."""
        self.notes += (note,)
        about, table = self._about, self.tables["about"]
        about["parameters"] = about["parameters"] | {"rounded": True}
        about["notes"] = f"{about['notes']}\n{note}".lstrip()
        parameters, notes = literal(json.dumps(about["parameters"])), literal(about["notes"])
        query = (
            f"SELECT * REPLACE ({parameters} AS parameters, {notes} AS notes) FROM ({table.query})"
        )
        self.tables["about"] = replace(table, query=query)

    def about_json(self, indent: int | None = None) -> str:
        """Give the release's `about` and `spending` as JSON, for formats that hold one table."""
        about = {column.name: self._about[column.name] for column in self.tables["about"].columns}
        described = {"name": self.release.name, **about, "spending": self._spending}
        if "series" in self._about["parameters"]:  # A later export replaces only the same table.
            described["table"] = self._chosen
        return json.dumps(described, indent=indent, default=str)


def check_whole(outlines: list[Outline], target: str) -> None:
    """Refuse `--table` for a target that holds all of a release's tables."""
    if outlines[0].table is not None:
        raise UsageError(
            f"{target} takes all of a release's tables. Leave out --table, or export that one "
            "to a .csv or .parquet file."
        )
