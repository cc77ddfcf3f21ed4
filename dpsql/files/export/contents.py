"""What leaves with a release: the tables and columns that dpsql wrote, and nothing added since."""

import json
from dataclasses import dataclass

from dpsql import catalog, store
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError
from dpsql.release import Release
from dpsql.statements import identifier, statement

PLANAR = "planar points"  # a kind of its own here, since it has no place on the globe
MAIN_TABLE = {"graph": "edges", "points": "cells"}
OBJECT_NAMES = sorted({name for names in store.OBJECTS.values() for name in names})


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


def kind_of(release: Release) -> str:
    return PLANAR if release.about["parameters"].get("coordinates") == "planar" else release.kind


def tables(cursor: Connection, release: Release) -> dict[str, Table]:
    """dpsql comments on all that it writes, so a table or column without a comment is not ours."""
    query = statement("export/commented_columns", in_schema=catalog.in_schema(release.name))
    found = {}
    for name, comment, fields in cursor.execute(query).fetchall():
        if store.is_ours(release.kind, name, comment):
            columns = [Column(**field) for field in fields]
            listed = ", ".join(identifier(column.name) for column in columns)
            select = f"SELECT {listed} FROM {release.schema}.{identifier(name)}"
            found[name] = Table(name, comment, columns, select)
    for name in ("about", MAIN_TABLE[release.kind], *["nodes"] * (release.kind == "graph")):
        if name not in found:
            raise DpsqlError(
                f"{release.name}.{name} is missing or was not written by dpsql, so it may not be "
                "private. Make the release again."
            )
    return found


def main_table(cursor: Connection, release: Release) -> Table:
    return tables(cursor, release)[MAIN_TABLE[release.kind]]


def about_json(cursor: Connection, release: Release, indent: int | None = None) -> str:
    """The release's `about` and `spending`, for formats that hold a single table."""
    ours = tables(cursor, release)
    about = {column.name: release.about[column.name] for column in ours["about"].columns}
    spending = catalog.records(cursor, ours["spending"].query) if "spending" in ours else []
    described = {"name": release.name, **about, "spending": spending}
    return json.dumps(described, indent=indent, default=str)
