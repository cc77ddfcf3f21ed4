"""What a source reads, and whether one row can change what it makes of others. No row is read."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from dpsql import catalog
from dpsql.catalog import Connection
from dpsql.errors import DpsqlError
from dpsql.statements import identifier, statement
from dpsql.views.text_columns import loaded_columns
from dpsql.views.walk import Lineage, Walk, files_named

if TYPE_CHECKING:
    from dpsql.source import Source

__all__ = ["Lineage", "files_in_views", "files_named", "lineage", "vetted"]


def lineage(connection: Connection, source: Source) -> Lineage:
    if source.remote is not None:
        return source.remote.engine.lineage(source.remote)
    with catalog.ASKING:
        walk = Walk(connection, source.relation)
    doubt = next(iter(walk.doubts), None)
    return Lineage(frozenset(walk.tables), frozenset(walk.files), doubt, walk.origins)


def files_in_views(connection: Connection) -> set[Path]:
    with catalog.ASKING:
        walk = Walk(connection)
        for relation in walk.relations:
            if relation.is_view:
                walk.read(relation)
    return walk.files


def vetted(connection: Connection, source: Source, trusted: bool = False) -> Source:
    """The source with what lies behind it, if it can be released on this database's ledger.

    Each row must come from one stored row alone, and each of those give one row at most.
    """
    found = lineage(connection, source)
    if source.remote is None:
        with catalog.ASKING:
            source = _with_local_tables(connection, source, found, trusted)
    if found.doubt and not trusted:
        raise DpsqlError(
            f"One row behind {source.name} could change many of its rows, which the noise would "
            f"not hide: {found.doubt}. Release a table, or a view that only filters rows and "
            "computes columns from each. If you can vouch for this one, as for a join to a public "
            "list, give --trust-view."
        )
    return source


def _with_local_tables(
    connection: Connection, source: Source, found: Lineage, trusted: bool
) -> Source:
    others = connection.execute(statement("views/other_databases")).fetchall()
    for database, _, table in found.tables:
        if (database,) in others:
            raise DpsqlError(
                f"{table} is in the database {database}, but would be charged to this one's "
                "ledger. Connect to that database itself, as with --db, and release it there."
            )
    typed = {table for table, origin in found.origins.items() if origin.typed_text}
    loaded = loaded_columns(connection, source.relation, source.name, typed) if typed else []
    if trusted:  # the view may have settled what the tables leave open
        return source
    hidden = (connection.sql(f"FROM {identifier(*table)}").columns for table in found.tables)
    return replace(
        source,
        origins=tuple(found.origins.values()),
        hidden_columns=tuple(chain(*hidden)),
        loaded_as=dict(zip(source.types, loaded, strict=False)),
    )
