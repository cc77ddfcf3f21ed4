"""What leaves with a release: the tables and columns that dpsql wrote, and nothing added since."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from dpsql.db import catalog
from dpsql.db.catalog import Connection
from dpsql.db.statements import identifier, statement
from dpsql.errors import DpsqlError
from dpsql.releases.kinds import KINDS, part_of
from dpsql.releases.release import Release


class Outline(NamedTuple):
    """What is known of a release before it is paid for, so that `--out` can be checked."""

    name: str
    kind: str
    parameters: dict[str, Any]
    texts: list[str]  # that not every destination can hold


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
    """Of every kind, since a release may take the place of one of another kind."""
    return sorted({name for kind in KINDS for name in part_of(kind, "Release").objects})


def tables(cursor: Connection, release: Release) -> dict[str, Table]:
    """dpsql comments on all that it writes, so a table or column without a comment is not ours."""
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


def main_table(cursor: Connection, release: Release) -> Table:
    return tables(cursor, release)[release.needed[0]]


def about_json(cursor: Connection, release: Release, indent: int | None = None) -> str:
    """The release's `about` and `spending`, for formats that hold a single table."""
    ours = tables(cursor, release)
    about = {column.name: release.about[column.name] for column in ours["about"].columns}
    spending = catalog.records(cursor, ours["spending"].query) if "spending" in ours else []
    described = {"name": release.name, **about, "spending": spending}
    return json.dumps(described, indent=indent, default=str)
