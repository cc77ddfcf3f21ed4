"""What a source reads, and whether one row can change what it makes of others. No row is read."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from dpsql import catalog
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError
from dpsql.views.text_columns import check_plan
from dpsql.views.walk import Lineage, Walk, files_named

if TYPE_CHECKING:
    from dpsql.source import Source

__all__ = ["Lineage", "check_row_wise", "check_types", "files_in_views", "files_named", "lineage"]


def lineage(connection: Connection, source: Source) -> Lineage:
    if source.remote is not None:
        return source.remote.engine.lineage(source.remote)
    with catalog.ASKING:
        walk = Walk(connection, source.relation)
    return Lineage(frozenset(walk.tables), frozenset(walk.files), next(iter(walk.doubts), None))


def files_in_views(connection: Connection) -> set[Path]:
    with catalog.ASKING:
        walk = Walk(connection)
        for relation in walk.relations:
            if relation.is_view:
                walk.read(relation)
    return walk.files


def check_row_wise(connection: Connection, source: Source) -> None:
    """Each row must come from one stored row alone, and each of those give one row at most."""
    if doubt := lineage(connection, source).doubt:
        raise DpsqlError(
            f"One row behind {source.name} could change many of its rows, which the noise would "
            f"not hide: {doubt}. Release a table, or a view that only filters rows and computes "
            "columns from each. If you can vouch for this one, as for a join to a public list, "
            "give --trust-view."
        )


def check_types(connection: Connection, source: Source) -> None:
    """Refuse a view that takes for numbers a column in which `load` found text."""
    if source.remote is None:
        with catalog.ASKING:
            if typed := Walk(connection, source.relation).typed_text:
                check_plan(connection, source.relation, source.name, typed)
